package io.github.verbs4j.rss.internal;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionField;
import io.github.verbs4j.Destination;
import io.github.verbs4j.LinkLayer;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.PreparedReceives.Piece;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.address.Gid;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.RouteHeader;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.rss.frame.FrameView;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The memory of one ring's receive buffers, and what the completion told of the packet in each. */
public final class Buffers {
    /** More than the longest jumbo frame of any adapter with raw packet queue pairs. */
    public static final int LONGEST_FRAME = 10 << 10;

    /** The most buffers behind one receive queue of the device. */
    public static final int MAX_COUNT = 1 << 22;

    private static final int CACHE_LINE = 64;

    public final MemoryRegion region;
    public final MemorySegment memory;

    /** The bytes before a packet's payload. */
    public final int header;

    /** Whether a buffer has several pieces. */
    public final boolean isScattered;

    public final long[] timestamps;
    public final long[] arrivals;

    final int count;

    /** Whether a completion tells more of its packet than the length. */
    final boolean detailed;

    /** The scatter entries of each receive. */
    final List<Piece> pieces = new ArrayList<>();

    /** The size of a buffer's first piece, which most have alone. */
    final int firstSize;

    /**
     * For frames, the VLAN tag, and in the sign the verdict on the checksums. For datagrams, the sender's queue pair
     * number, above that its LID, and in the sign whether there is a route header.
     */
    private final long[] details;

    private final GroupSettings settings;
    private final long firstStride;
    private final boolean stripsVlan;
    private final @Nullable HostClock clock;

    /** The host's time for the packets of this burst, or 0 until one needs it. */
    private long now;

    /**
     * {@code sizes} are those of a buffer's pieces. With {@code overflows}, every receive has one more scatter entry,
     * in memory that they all share, so that no frame is too long for the device's queue.
     */
    Buffers(GroupSettings settings, ResourceGroup resources, int count, List<Integer> sizes, boolean overflows) {
        this.settings = settings;
        this.count = count;
        Set<CompletionField> fields = settings.fields();
        detailed = settings.datagrams() || settings.checksums() || settings.hostClock() || !fields.isEmpty();
        stripsVlan = fields.contains(CompletionField.VLAN);
        header = settings.datagrams() ? RouteHeader.BYTES : 0;
        long end = 0;
        for (int size : sizes) {
            // An odd number of lines spreads the buffers' first lines over all the cache's sets.
            int stride = (Math.ceilDiv(size, CACHE_LINE) | 1) * CACHE_LINE;
            pieces.add(new Piece(end, stride, size));
            end += (long) stride * count;
        }
        if (overflows) {
            pieces.add(new Piece(end, 0, LONGEST_FRAME));
            end += LONGEST_FRAME;
        }
        isScattered = sizes.size() > 1;
        firstSize = sizes.getFirst();
        firstStride = pieces.getFirst().stride();
        region = resources.adopt(settings.domain().allocate(end, Access.LOCAL_WRITE));
        memory = region.segment();

        clock = settings.hostClock() ? new HostClock() : null;
        timestamps = new long[fields.contains(CompletionField.TIMESTAMP) ? count : 0];
        arrivals = new long[settings.hostClock() || fields.contains(CompletionField.WALL_CLOCK) ? count : 0];
        details = new long[detailed ? count : 0];
    }

    public long start(int buffer) {
        return buffer * firstStride;
    }

    public long start(int buffer, int piece) {
        return pieces.get(piece).offset() + (long) buffer * pieces.get(piece).stride();
    }

    void beginBurst() {
        now = 0;
    }

    /** Keeps what a completion tells of its packet, and returns the index of its buffer. */
    int record(Completion received) {
        int buffer = (int) received.id();
        if (detailed) {
            recordDetails(buffer, received);
        }
        return buffer;
    }

    private void recordDetails(int buffer, Completion received) {
        if (timestamps.length > 0) {
            timestamps[buffer] = received.timestamp();
        }
        if (clock != null) {
            now = now == 0 ? clock.nanos() : now;
            arrivals[buffer] = now;
        } else if (arrivals.length > 0) {
            arrivals[buffer] = received.wallClockNanos();
        }
        details[buffer] = header != 0
                ? (received.hasRouteHeader() ? Long.MIN_VALUE : 0)
                        | ((long) received.sourceLid() << Integer.SIZE)
                        | received.sourceQueuePair()
                : (stripsVlan ? received.vlanTag() : 0) | (received.isChecksumValid() ? Long.MIN_VALUE : 0);
    }

    public boolean isChecksumValid(int buffer) {
        return details[buffer] < 0;
    }

    public int vlanTag(int buffer) {
        return (char) details[buffer];
    }

    /** The id in a frame's first VLAN tag, whether or not the adapter took that out; or {@link FrameView#ABSENT}. */
    int vlanId(int buffer, FrameView frame) {
        return stripsVlan && vlanTag(buffer) != 0 ? vlanTag(buffer) & 0xfff : frame.vlanId();
    }

    public boolean hasRouteHeader(int buffer) {
        return datagramDetails(buffer) < 0;
    }

    private long datagramDetails(int buffer) {
        if (header == 0) {
            throw new IllegalStateException("An Ethernet frame has its addresses in its headers");
        }
        return details[buffer];
    }

    public int sourceQueuePair(int buffer) {
        return (int) datagramDetails(buffer) & Destination.MULTICAST;
    }

    public Optional<Gid> destination(int buffer) {
        return hasRouteHeader(buffer) ? Optional.of(RouteHeader.destination(memory, start(buffer))) : Optional.empty();
    }

    /** The sender of a datagram. */
    public QueuePairAddress source(int buffer) {
        QueuePairAddress.Builder source =
                QueuePairAddress.builder(sourceQueuePair(buffer)).queueKey(settings.queueKey());
        if (details[buffer] < 0) {
            source.gid(RouteHeader.source(memory, start(buffer)));
        }
        return settings.linkLayer() == LinkLayer.INFINIBAND
                ? source.lid((char) (details[buffer] >>> Integer.SIZE)).build()
                : source.transport(RouteHeader.isRoceV2(memory, start(buffer)) ? Transport.ROCE_V2 : Transport.ROCE_V1)
                        .build();
    }
}
