package io.github.verbs4j.rss;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.Destination;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ReceiveBatch;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.address.Gid;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.RouteHeader;
import io.github.verbs4j.address.Transport;
import java.lang.foreign.MemorySegment;
import java.util.Optional;
import java.util.Set;

/** The receive buffers behind one receive queue, by slot number, and what is known of the packet in each. */
final class Buffers {
    static final int MAX_SLOTS = 1 << 22;

    private static final int CACHE_LINE = 64;

    final MemoryRegion region;
    final MemorySegment memory;
    final Set<PacketField> fields;

    /** The bytes before a packet's payload. */
    final int header;

    final long[] timestamps;

    /** For frames, the VLAN tag and above it the checksum's verdict. For datagrams, see {@link #source}. */
    final long[] details;

    private final int[] sizes;
    private final long[] starts;
    private final int[] strides;

    // The first piece's, which most buffers have alone.
    private final int firstSize;
    private final long firstStride;

    private final boolean datagrams;
    private final boolean detailed;

    /** {@code sizes} are those of the scatter entries that are really posted. */
    Buffers(Plan plan, ResourceGroup resources, long slots, int[] sizes) {
        this.sizes = sizes;
        int count = RssQueueOptions.check(
                "The number of buffers in a group", (int) Math.min(slots, Integer.MAX_VALUE), 1, MAX_SLOTS);
        fields = plan.fields();
        datagrams = plan.traffic() == RssTraffic.DATAGRAMS;
        detailed = datagrams || !fields.isEmpty();
        header = datagrams ? RouteHeader.BYTES : 0;
        starts = new long[sizes.length];
        strides = new int[sizes.length];
        long size = 0;
        for (int piece = 0; piece < sizes.length; piece++) {
            // An odd number of lines spreads the buffers' first lines over all the cache's sets.
            strides[piece] = (Math.ceilDiv(sizes[piece], CACHE_LINE) | 1) * CACHE_LINE;
            starts[piece] = size;
            size += (long) strides[piece] * count;
        }
        firstSize = sizes[0];
        firstStride = strides[0];
        region = resources.adopt(plan.domain().allocate(size, Access.LOCAL_WRITE));
        memory = region.segment();

        timestamps = new long[fields.contains(PacketField.TIMESTAMP) ? count : 0];
        details = new long[detailed ? count : 0];
    }

    boolean isScattered() {
        return sizes.length > 1;
    }

    long start(int slot) {
        return slot * firstStride;
    }

    long start(int slot, int piece) {
        return starts[piece] + (long) slot * strides[piece];
    }

    /** The lower half of the id is the slot. */
    void addReceive(ReceiveBatch batch, long id) {
        int slot = (int) id;
        batch.receive(id, region, start(slot), firstSize);
        for (int piece = 1; piece < sizes.length; piece++) {
            batch.and(region, start(slot, piece), sizes[piece]);
        }
    }

    /** Keeps what a completion tells of its packet, and returns the payload's length. */
    int record(int slot, Completion received) {

        if (detailed) {
            recordDetails(slot, received);
        }
        return received.byteCount() - header;
    }

    private void recordDetails(int slot, Completion received) {
        if (timestamps.length > 0) {
            timestamps[slot] = received.timestamp();
        }
        details[slot] = datagrams
                ? (received.hasRouteHeader() ? Long.MIN_VALUE : 0)
                        | ((long) received.sourceLid() << Integer.SIZE)
                        | received.sourceQueuePair()
                : (fields.contains(PacketField.VLAN) ? received.vlanTag() : 0)
                        | (received.isChecksumValid() ? Long.MIN_VALUE : 0);
    }

    private long datagramDetails(int slot) {
        if (!datagrams) {
            throw new IllegalStateException("An Ethernet frame has its addresses in its headers");
        }
        return details[slot];
    }

    int sourceQueuePair(int slot) {
        return (int) datagramDetails(slot) & Destination.MULTICAST;
    }

    Optional<Gid> destination(int slot) {
        return datagramDetails(slot) < 0 ? Optional.of(RouteHeader.destination(memory, start(slot))) : Optional.empty();
    }

    /**
     * The sender of a datagram. Its detail is the queue pair number, above that the LID, and in the sign whether it has
     * a route header.
     */
    QueuePairAddress source(int slot, int queueKey, boolean infiniBand) {
        QueuePairAddress.Builder source =
                QueuePairAddress.builder(sourceQueuePair(slot)).queueKey(queueKey);
        if (details[slot] < 0) {
            source.gid(RouteHeader.source(memory, start(slot)));
        }
        return infiniBand
                ? source.lid((char) (details[slot] >>> Integer.SIZE)).build()
                : source.transport(RouteHeader.isRoceV2(memory, start(slot)) ? Transport.ROCE_V2 : Transport.ROCE_V1)
                        .build();
    }
}
