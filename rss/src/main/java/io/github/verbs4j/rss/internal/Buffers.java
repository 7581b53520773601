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
import io.github.verbs4j.rss.frame.FrameView;
import java.lang.foreign.MemorySegment;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The receive buffers behind one receive queue, by slot number, and what is known of the packet in each. */
final class Buffers {
    /** More than the longest jumbo frame of any adapter with raw packet queue pairs. */
    static final int LONGEST_FRAME = 10 << 10;

    private static final int CACHE_LINE = 64;

    final MemoryRegion region;
    final MemorySegment memory;
    final GroupSettings settings;
    final int count;

    /** The bytes before a packet's payload. */
    final int header;

    /** The size of a buffer's first piece, which most have alone. */
    final int firstSize;

    final long[] timestamps;
    final long[] arrivals;

    /** For frames, the VLAN tag and above it the checksum's verdict. For datagrams, see {@link #source}. */
    final long[] details;

    private final int[] sizes;
    private final long[] starts;
    private final int[] strides;
    private final long firstStride;

    /** Where the rest of any frame goes that is too long for its buffer; negative if there is no such place. */
    private final long overflow;

    private final boolean datagrams;
    private final boolean detailed;
    private final boolean stripsVlan;
    private final @Nullable HostClock clock;

    /** The host's time for the packets of this burst, or 0 until one needs it. */
    private long now;

    /**
     * {@code sizes} are those of a buffer's scatter entries. With {@code overflows}, every receive has one more, in
     * memory that they all share, so that no frame is too long for the device's queue.
     */
    Buffers(GroupSettings settings, ResourceGroup resources, int count, int[] sizes, boolean overflows) {
        this.settings = settings;
        this.count = count;
        this.sizes = sizes;
        Set<PacketField> fields = settings.fields();
        datagrams = settings.traffic() == RssTraffic.DATAGRAMS;
        detailed = datagrams || !fields.isEmpty();
        stripsVlan = fields.contains(PacketField.VLAN);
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
        overflow = overflows ? size : -1;
        region =
                resources.adopt(settings.domain().allocate(size + (overflows ? LONGEST_FRAME : 0), Access.LOCAL_WRITE));
        memory = region.segment();

        boolean timed = fields.contains(PacketField.ARRIVAL_TIME);
        clock = timed && settings.timeSource() == TimeSource.HOST ? new HostClock() : null;
        timestamps = new long[fields.contains(PacketField.TIMESTAMP) ? count : 0];
        arrivals = new long[timed ? count : 0];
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

    /** Adds a receive for each of a run of a {@link SlotQueue}'s entries that is not blank. Its id is the slot. */
    void addReceives(ReceiveBatch batch, long[] entries, int from, int number) {
        if (sizes.length == 1 && overflow < 0) {
            addPlainReceives(batch, entries, from, number);
            return;
        }
        for (int i = 0; i < number; i++) {
            int slot = Slots.slot(entries[(from + i) & (entries.length - 1)]);
            if (slot >= 0) {
                batch.receive(slot, region, start(slot), firstSize);
                addFurtherPieces(batch, slot);
            }
        }
    }

    /** Its fields are read once, since each receive has a barrier that would have them read again. */
    private void addPlainReceives(ReceiveBatch batch, long[] entries, int from, int number) {
        MemoryRegion buffers = region;
        long stride = firstStride;
        int size = firstSize;
        for (int i = 0; i < number; i++) {
            int slot = Slots.slot(entries[(from + i) & (entries.length - 1)]);
            if (slot >= 0) {
                batch.receive(slot, buffers, slot * stride, size);
            }
        }
    }

    private void addFurtherPieces(ReceiveBatch batch, int slot) {
        for (int piece = 1; piece < sizes.length; piece++) {
            batch.and(region, start(slot, piece), sizes[piece]);
        }
        if (overflow >= 0) {
            batch.and(region, overflow, LONGEST_FRAME);
        }
    }

    void beginBurst() {
        now = 0;
    }

    /** Keeps what a completion tells of its packet, and returns the packet's {@linkplain Slots entry}. */
    long record(Completion received) {
        int slot = (int) received.id();
        if (detailed) {
            recordDetails(slot, received);
        }
        return Slots.entry(slot, received.byteCount() - header);
    }

    private void recordDetails(int slot, Completion received) {
        if (timestamps.length > 0) {
            timestamps[slot] = received.timestamp();
        }
        if (clock != null) {
            now = now == 0 ? clock.nanos() : now;
            arrivals[slot] = now;
        } else if (arrivals.length > 0) {
            arrivals[slot] = received.wallClockNanos();
        }
        details[slot] = datagrams
                ? (received.hasRouteHeader() ? Long.MIN_VALUE : 0)
                        | ((long) received.sourceLid() << Integer.SIZE)
                        | received.sourceQueuePair()
                : (stripsVlan ? received.vlanTag() : 0) | (received.isChecksumValid() ? Long.MIN_VALUE : 0);
    }

    /** The id in a frame's first VLAN tag, whether or not the adapter took that out; or {@link FrameView#ABSENT}. */
    int vlanId(int slot, FrameView frame) {
        return stripsVlan && (char) details[slot] != 0 ? (int) details[slot] & 0xfff : frame.vlanId();
    }

    boolean hasRouteHeader(int slot) {
        return datagramDetails(slot) < 0;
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
        return hasRouteHeader(slot) ? Optional.of(RouteHeader.destination(memory, start(slot))) : Optional.empty();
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
