package io.github.verbs4j.rss;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.github.verbs4j.Context;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.address.Gid;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.rss.frame.FrameView;
import io.github.verbs4j.rss.internal.Buffers;
import io.github.verbs4j.rss.internal.PacketRef;
import io.github.verbs4j.rss.internal.Steering;
import io.github.verbs4j.rss.internal.SteeringRule;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * A received frame or datagram, in place. A queue reuses one object for all of them, so it is valid only in the handler
 * that it is given to, and throws {@link IllegalStateException} outside it. {@link #keep} gives one that lasts.
 */
public final class Packet {
    private final RssQueue queue;
    private final Buffers buffers;
    private final PacketRef ref;
    private final FrameView frame = new FrameView();
    private final int[] sizes;
    private final int firstSize;

    /** How far each piece is from the start of the packet. */
    private final int[] positions;

    Packet(RssQueue queue, Buffers buffers, PacketRef ref) {
        this.queue = queue;
        this.buffers = buffers;
        this.ref = ref;
        sizes = queue.group.settings.queues().get(queue.index()).pieces().stream()
                .mapToInt(Integer::intValue)
                .toArray();
        firstSize = sizes[0];
        positions = IntStream.range(0, sizes.length)
                .map(piece -> IntStream.of(sizes).limit(piece).sum())
                .toArray();
    }

    /** The queue that got it. */
    public RssQueue queue() {
        return queue;
    }

    /** Its size: a whole frame without its checksum, or a datagram's payload. */
    public int length() {
        buffer();
        return ref.length;
    }

    /**
     * Reads a frame's headers, which must be in its first piece. Each call reads them anew, into the one view that this
     * object has, and allocates nothing.
     */
    public FrameView frame() {
        int buffer = buffer();
        if (buffers.header != 0) {
            throw new IllegalStateException("A UD datagram has no Ethernet headers. See source() and destination().");
        }
        return frame.wrap(buffers.memory, buffers.start(buffer), Math.min(ref.length, firstSize));
    }

    /** The oldest filter now in force that matches it. This allocates nothing, but tries the filters in turn. */
    public Optional<RssFilter> filter() {
        int buffer = buffer();
        SteeringRule rule =
                buffers.header == 0 ? queue.group.routing.steering().filterOf(frame(), buffers, buffer) : null;
        return rule == null ? Optional.empty() : ((RssFilter) rule.owner).found;
    }

    /** The membership now in force that takes it. This allocates nothing, and costs the same among many. */
    public Optional<RssMembership> membership() {
        int buffer = buffer();
        Steering steering = queue.group.routing.steering();
        SteeringRule join = buffers.header == 0
                ? steering.joinOf(frame(), buffers, buffer)
                : buffers.hasRouteHeader(buffer) ? steering.joinOf(buffers.memory, buffers.start(buffer)) : null;
        return join == null ? Optional.empty() : ((RssMembership) join.owner).found;
    }

    /** The memory of all the queue's buffers. It is the same for every packet, and is revoked when the group closes. */
    public MemorySegment memory() {
        return buffers.memory;
    }

    /** The region of that memory, for sending a retained packet on without a copy. */
    public MemoryRegion region() {
        return buffers.region;
    }

    /** Where its first piece starts in {@link #memory}. With one piece, that is all of it. */
    public long offset() {
        return buffers.start(buffer()) + buffers.header;
    }

    /** How many pieces its queue's buffers have. */
    public int pieceCount() {
        return sizes.length;
    }

    /** Where a piece starts in {@link #memory}. */
    public long offset(int piece) {
        return buffers.isScattered
                ? buffers.start(buffer(), Objects.checkIndex(piece, sizes.length))
                : offset() + positions[piece];
    }

    /** How many of its bytes are in a piece, which for a short packet may be none. */
    public int length(int piece) {
        return Math.clamp(length() - positions[piece], 0, sizes[piece]);
    }

    /**
     * Its first piece, in place, which with one piece is all of it. The slice is an object that the JIT may not remove;
     * {@link #memory} and {@link #offset()} allocate nothing.
     */
    public MemorySegment payload() {
        return buffers.memory.asSlice(offset(), length(0));
    }

    /**
     * A copy of its bytes.
     *
     * @throws ResourceClosedException if the group has been closed meanwhile
     */
    public byte[] toBytes() {
        byte[] bytes = new byte[length()];
        try {
            for (int piece = 0; piece < sizes.length && length(piece) > 0; piece++) {
                MemorySegment.copy(buffers.memory, JAVA_BYTE, offset(piece), bytes, positions[piece], length(piece));
            }
        } catch (IllegalStateException revoked) {
            throw new ResourceClosedException(queue);
        }
        return bytes;
    }

    /**
     * Keeps its bytes where they are after the handler returns. Until it is released, it counts against its own queue's
     * depth.
     *
     * @return the ticket for {@link RssQueue#release}
     */
    public long retain() {
        requireLent();
        return queue.poller.retain();
    }

    /**
     * As {@link #retain}, but gives a packet that any one thread at a time can use until it calls {@link #release}. A
     * queue has as many of these as its depth, made as they are first needed and then used again.
     */
    public Packet keep() {
        requireLent();
        return queue.keep();
    }

    /** Gives back a packet that came from {@link #keep}, from any thread. Do not use it afterwards. */
    public void release() {
        if (ref.ticket == 0) {
            throw new IllegalStateException("Only a packet from keep() is released. This one is lent to its handler.");
        }
        queue.release(ref.ticket);
    }

    private void requireLent() {
        buffer();
        if (ref.ticket != 0) {
            throw new IllegalStateException("This packet is retained already");
        }
    }

    /** When it arrived, in nanoseconds since 1970 by {@link #timeSource}. Needs {@link PacketField#ARRIVAL_TIME}. */
    public long arrivalNanos() {
        return buffers.arrivals[bufferFor(PacketField.ARRIVAL_TIME)];
    }

    /** Whose clock {@link #arrivalNanos} is from. Needs {@link PacketField#ARRIVAL_TIME}. */
    public TimeSource timeSource() {
        bufferFor(PacketField.ARRIVAL_TIME);
        return queue.group.timeSource();
    }

    /** When it arrived, by {@link Context#readClock}. Needs {@link PacketField#TIMESTAMP}. */
    public long timestamp() {
        return buffers.timestamps[bufferFor(PacketField.TIMESTAMP)];
    }

    /** Whether the device found its IPv4 and TCP or UDP checksums right. Needs {@link PacketField#CHECKSUM}. */
    public boolean isChecksumValid() {
        return buffers.isChecksumValid(bufferFor(PacketField.CHECKSUM));
    }

    /** The 16 bits of the VLAN tag that was taken out of it, or 0. Needs {@link PacketField#VLAN}. */
    public int vlanTag() {
        return buffers.vlanTag(bufferFor(PacketField.VLAN));
    }

    /** The number of the queue pair that sent a datagram. */
    public int sourceQueuePair() {
        return buffers.sourceQueuePair(buffer());
    }

    /**
     * The sender of a datagram, with the group's Q_Key, for {@link RssGroup#createDestination(QueuePairAddress)}. This
     * allocates.
     */
    public QueuePairAddress source() {
        return buffers.source(buffer());
    }

    /**
     * The local address or multicast group that a datagram was sent to. Nothing within an InfiniBand subnet, where a
     * datagram may have no route header. This allocates.
     */
    public Optional<Gid> destination() {
        return buffers.destination(buffer());
    }

    private int bufferFor(PacketField field) {
        if (!queue.group.tells(field)) {
            throw new IllegalStateException("The group was not created with PacketField." + field);
        }
        return buffer();
    }

    /** The index of its buffer. It throws if the packet is not valid. */
    private int buffer() {
        int buffer = ref.buffer;
        if (buffer < 0) {
            throw invalid();
        }
        return buffer;
    }

    private IllegalStateException invalid() {
        return new IllegalStateException(
                ref.ticket == 0
                        ? "A packet is valid only in its handler. Call keep() there for one that lasts."
                        : "This packet has been released");
    }
}
