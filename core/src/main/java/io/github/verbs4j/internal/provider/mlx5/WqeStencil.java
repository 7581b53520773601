package io.github.verbs4j.internal.provider.mlx5;

import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.Requests;
import io.github.verbs4j.internal.path.Stencil;

/**
 * Writes a connection's WQEs that are all of one size. A request's place in the ring then follows from its position in
 * the ledger, so nothing is counted here, and its control segment needs only that place added.
 */
final class WqeStencil extends Stencil {
    private final SendRing ring;
    private final boolean remote;
    private final boolean inline;

    // Copies of the ring's, which spare a request the fetch of another object.
    private final long buffer;
    private final long[] ids;
    private final int mask;

    // Of the present run.
    private long start;
    private int blocks;

    /** The block at which a request at position 0 would have been. */
    private int origin;

    private long control;
    private final long flags;

    WqeStencil(SendRing ring, long header, long remoteKey) {
        super(ring, header, remoteKey);
        this.ring = ring;
        buffer = ring.buffer;
        ids = ring.ids;
        mask = ids.length - 1;
        remote = Opcode.isRdma(RequestId.opcode(header));
        inline = Requests.isInline(header);
        flags = Wqe.flagsWord(header, Wqe.flags(header));
    }

    @Override
    public void begin(long position, int tag, int length) {
        int payload = inline ? Wqe.inlineSize(length) : Wqe.SEGMENT;
        int size = Wqe.sizeOf(remote, payload);
        // A request with no bytes has no data segment.
        leastLength = inline ? Math.max(1, payload - Integer.BYTES - Wqe.SEGMENT + 1) : 1;
        moreLength = (inline ? payload - Integer.BYTES : Integer.MAX_VALUE) - leastLength;
        control = Wqe.controlWord(RequestId.opcode(header), ring.number, size);
        blocks = Wqe.blocks(size);
        origin = ring.written - (int) position * blocks;
        start = position;
        int beforeRingsEnd = (ids.length - (ring.written & (ids.length - 1))) / blocks;
        long most = ring.nextWaitsForUmr() ? 0 : blocks == 1 ? Long.MAX_VALUE : position + beforeRingsEnd;
        super.begin(position, tag, length);
        end = most;
    }

    @Override
    public void write(long position, long address, long range, long remoteAddress, int immediate) {
        int block = origin + (int) position * blocks;
        int slot = block & mask;
        long wqe = buffer + (long) slot * Wqe.BLOCK;
        Wqe.setControl(wqe, control, block, flags | Requests.pair(immediate, 0));
        Wqe.setRanges(wqe, remote, inline, address, range, remoteAddress, remoteKey);
        ids[slot] = idAt(position);
    }

    @Override
    public void writeConsecutive(long position, long address, long range, long remoteAddress, int count) {
        int first = origin + (int) position * blocks;
        int step = blocks;
        int end = first + count * step;
        long[] slots = ids;
        long id = idAt(position);
        // Two short loops keep their values in registers, where one long one would not.
        for (int block = first; block != end; block += step, id += RequestId.NEXT_TICKET) {
            slots[block & (slots.length - 1)] = id;
        }
        long base = buffer;
        int slotMask = mask;
        long local = address;
        long distance = remoteAddress - address;
        for (int block = first; block != end; block += step, local += Requests.upper(range)) {
            long wqe = base + (long) (block & slotMask) * Wqe.BLOCK;
            Wqe.setControl(wqe, control, block, flags);
            Wqe.setRanges(wqe, remote, inline, local, range, local + distance, remoteKey);
        }
    }

    @Override
    public void catchUp(long position) {
        if (position != start) {
            int next = origin + (int) position * blocks;
            ring.noteWritten(next - blocks, next, inline);
        }
    }
}
