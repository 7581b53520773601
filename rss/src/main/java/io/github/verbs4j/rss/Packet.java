package io.github.verbs4j.rss;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.github.verbs4j.Context;
import io.github.verbs4j.LinkLayer;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.address.Gid;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.error.ResourceClosedException;
import java.lang.foreign.MemorySegment;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * A received frame or datagram, in place. A queue reuses one object for all of them, so it is valid only in the handler
 * that it is given to, and throws {@link IllegalStateException} outside it.
 */
public final class Packet {
    static final int NONE = -1;

    private final RssQueue queue;
    private final Delivery delivery;
    private final Buffers buffers;
    private final Plan plan;
    private final int[] sizes;

    /** How far each piece is from the start of the packet. */
    private final int[] positions;

    int slot = NONE;
    int length;

    Packet(RssQueue queue, Delivery delivery, Feed feed, int[] sizes) {
        this.delivery = delivery;
        this.queue = queue;
        this.sizes = sizes;
        buffers = feed.buffers;
        plan = feed.plan;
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
        slot();
        return length;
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
        return buffers.start(slot()) + buffers.header;
    }

    /** How many pieces its queue's buffers have. */
    public int pieceCount() {
        return sizes.length;
    }

    /** Where a piece starts in {@link #memory}. */
    public long offset(int piece) {
        return buffers.isScattered() ? buffers.start(slot(), piece) : offset() + positions[piece];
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
        int held = slot();
        delivery.withhold(held);
        return queue.retain(held);
    }

    /** When it arrived, by {@link Context#readClock}. Needs {@link PacketField#TIMESTAMP}. */
    public long timestamp() {
        return buffers.timestamps[slotFor(PacketField.TIMESTAMP)];
    }

    /** Whether the device found its IPv4 and TCP or UDP checksums right. Needs {@link PacketField#CHECKSUM}. */
    public boolean isChecksumValid() {
        return buffers.details[slotFor(PacketField.CHECKSUM)] < 0;
    }

    /** The 16 bits of the VLAN tag that was taken out of it, or 0. Needs {@link PacketField#VLAN}. */
    public int vlanTag() {
        return (char) buffers.details[slotFor(PacketField.VLAN)];
    }

    /** The number of the queue pair that sent a datagram. */
    public int sourceQueuePair() {
        return buffers.sourceQueuePair(slot());
    }

    /**
     * The sender of a datagram, with the group's Q_Key, for {@link RssGroup#createDestination(QueuePairAddress)}. This
     * allocates.
     */
    public QueuePairAddress source() {
        return buffers.source(slot(), plan.queueKey(), plan.linkLayer() == LinkLayer.INFINIBAND);
    }

    /**
     * The local address or multicast group that a datagram was sent to. Nothing within an InfiniBand subnet, where a
     * datagram may have no route header. This allocates.
     */
    public Optional<Gid> destination() {
        return buffers.destination(slot());
    }

    private int slotFor(PacketField field) {
        if (!buffers.fields.contains(field)) {
            throw new IllegalStateException("The group was not created with PacketField." + field);
        }
        return slot();
    }

    private int slot() {
        int current = slot;
        if (current == NONE) {
            throw new IllegalStateException(
                    "A packet is valid only in its handler. Retain it, and keep its offset and length.");
        }
        return current;
    }
}
