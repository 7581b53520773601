package io.github.verbs4j.internal.path.mlx5;

import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.mlx5dv_qp;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.Requests;
import io.github.verbs4j.internal.support.Errno;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A send queue: a ring of 64-byte blocks, of which each request's {@link Wqe} takes a whole number. The device reads no
 * further than its doorbell record says, so requests are written in place, and {@link #written} and {@link #submitted}
 * count blocks.
 */
final class SendRing extends Ring {
    private static final int NOWHERE = -1;

    private final long buffer;
    private final long doorbellRecord;
    private final long register;
    private final @Nullable BlueFlame blueFlame;
    private final int number;
    private final SendSegments segments;

    /** The id of the request that starts at each block. */
    private final long[] ids;

    // Positions: of the last request, of the last one with inline data, and of the one that follows the last UMR.
    private int last;
    private int lastInline = NOWHERE;
    private int afterUmr = NOWHERE;

    /** {@code description} is the {@code mlx5dv_qp}. */
    SendRing(RingTable table, long key, NativeQueue queue, MemorySegment description, Card card) {
        super(table, key);
        buffer = mlx5dv_qp.sq.buf(mlx5dv_qp.sq(description)).address();
        ids = new long[mlx5dv_qp.sq.wqe_cnt(mlx5dv_qp.sq(description))];
        // The receive queue's record comes first.
        doorbellRecord = mlx5dv_qp.dbrec(description).address() + Integer.BYTES;
        register = mlx5dv_qp.bf.reg(mlx5dv_qp.bf(description)).address();
        int halfSize = queue.ownRegister() ? mlx5dv_qp.bf.size(mlx5dv_qp.bf(description)) : 0;
        blueFlame = halfSize == 0 ? null : new BlueFlame(register, halfSize, buffer, ids.length * Wqe.BLOCK);
        number = queue.queuePairNumber();
        segments = new SendSegments(card, queue, buffer, ids.length * Wqe.BLOCK);
    }

    @Override
    public void write(long id, long header, long address, long range, long remoteAddress, long remoteKey) {
        int position = written;
        int next = encode(position, id, header, address, range, remoteAddress, remoteKey);
        last = position;
        written = next;
    }

    /** Writes a send, a write or a read that has one scatter entry, and returns the position after it. */
    private int encode(
            int position, long id, long header, long address, long range, long remoteAddress, long remoteKey) {
        int opcode = RequestId.opcode(header);
        int slot = position & (ids.length - 1);
        long wqe = buffer + (long) slot * Wqe.BLOCK;
        int size;
        if (Opcode.isRdma(opcode)) {
            Wqe.setRemoteAddress(wqe, Wqe.SEGMENT, remoteAddress, remoteKey);
            size = writePayload(position, wqe, 2 * Wqe.SEGMENT, header, address, range);
        } else if (segments.isConnected) {
            size = writePayload(position, wqe, Wqe.SEGMENT, header, address, range);
        } else {
            int lead = Wqe.SEGMENT + segments.writeDestination(wqe + Wqe.SEGMENT, address, remoteAddress, remoteKey);
            int copied = segments.bytesInDestination();
            size = writePayload(position, wqe, lead, header, address + copied, range - Requests.pair(copied, 0));
        }
        return finish(position, wqe, id, header, size);
    }

    /** Writes the data, or where it is, after {@code lead} bytes of the WQE. Returns the WQE's size. */
    private int writePayload(int position, long wqe, int lead, long header, long address, long range) {
        int length = Requests.upper(range);
        if (length == 0) {
            // To the device, a length of 0 would mean 2 GiB.
            return lead;
        }
        if (!Requests.isInline(header)) {
            Wqe.setData(lead < Wqe.BLOCK ? wqe + lead : segments.wrap(wqe + lead), 0, address, range);
            return lead + Wqe.SEGMENT;
        }
        lastInline = position;
        long segment = lead < Wqe.BLOCK ? wqe + lead : segments.wrap(wqe + lead);
        segments.copy(address, segment + Integer.BYTES, length);
        return lead + Wqe.setInlineCount(segment, length);
    }

    /** Writes the control segment, and returns the position after the request. */
    private int finish(int position, long wqe, long id, long header, int size) {
        int opcode = RequestId.opcode(header);
        int flags = Wqe.flags(header);
        if (position == afterUmr && (Requests.flags(header) & Requests.FENCE) == 0) {
            flags |= Wqe.SMALL_FENCE;
        }
        int immediate =
                opcode < Opcode.INVALIDATE ? Requests.upper(header) : Integer.reverseBytes(Requests.upper(header));
        Wqe.setControl(wqe, position, opcode, number, size, flags, immediate);
        ids[position & (ids.length - 1)] = id;
        return position + Wqe.blocks(size);
    }

    @Override
    public void signalLast(long id) {
        Wqe.setSignalled(wqeAt(last));
        ids[last & (ids.length - 1)] = id;
    }

    @Override
    public int submit(int count) {
        int end = written;
        long wqe = wqeAt(last);
        Doorbells.announce(doorbellRecord, end & 0xffff);
        submitted = end;
        accepted = count;
        if (blueFlame == null) {
            Doorbells.ring(register, Memory.getLong(wqe, 0));
        } else {
            blueFlame.ring(wqe, count, lastInline == last);
        }
        return 0;
    }

    @Override
    public int post(Requests requests, long firstId) {
        long[] words = requests.words;
        int position = written;
        int start = position;
        int request = 0;
        for (int count = requests.count; request < count; request++) {
            int at = request * Requests.SEND_WORDS;
            long header = words[at + Requests.HEADER];
            long id = Requests.sendId(firstId + request * RequestId.NEXT_TICKET, header);
            if (RequestId.opcode(header) <= Opcode.READ && !requests.scattered) {
                start = position;
                position = encode(
                        start,
                        id,
                        header,
                        words[at + Requests.ADDRESS],
                        words[at + Requests.RANGE],
                        words[at + Requests.REMOTE_ADDRESS],
                        words[at + Requests.REMOTE_KEY]);
            } else if (segments.supports(requests, request)) {
                start = position;
                position = encodeFromList(start, id, requests, request);
            } else {
                break;
            }
        }
        if (request > 0) {
            submitList(start, position, request);
        }
        return request == requests.count ? 0 : Errno.EOPNOTSUPP.value();
    }

    /** As {@link #encode}, for a request that has more words: an atomic, one that affects a key, or a scattered one. */
    private int encodeFromList(int position, long id, Requests requests, int request) {
        long header = requests.words[request * Requests.SEND_WORDS + Requests.HEADER];
        long wqe = wqeAt(position);
        lastInline = Requests.isInline(header) ? position : lastInline;
        int size = (int) (segments.write(requests, request, wqe + Wqe.SEGMENT) - wqe);
        return finish(position, wqe, id, segments.withKey(header, requests, request), size);
    }

    private void submitList(int start, int end, int count) {
        int opcode = RequestId.opcode(ids[start & (ids.length - 1)]);
        last = start;
        written = end;
        try {
            int _ = submit(count);
        } finally {
            // A UMR is posted alone, so no request of its own list has to wait for it.
            if ((opcode == Opcode.BIND || opcode == Opcode.INVALIDATE) && accepted != 0) {
                afterUmr = end;
            }
        }
    }

    private long wqeAt(int position) {
        return buffer + (long) (position & (ids.length - 1)) * Wqe.BLOCK;
    }

    /** As in libmlx5, the fence that a UMR asks for outlasts a reset. */
    @Override
    public void reset() {
        afterUmr = afterUmr == submitted ? 0 : NOWHERE;
        lastInline = NOWHERE;
        written = 0;
        submitted = 0;
    }

    @Override
    long take(int counter) {
        return ids[counter & (ids.length - 1)];
    }

    @Override
    int scatter(int counter, long data, int length) {
        int start = (counter & (ids.length - 1)) * Wqe.BLOCK;
        // The data segments follow the remote address, and an atomic's operands.
        int first = RequestId.opcode(take(counter)) == Opcode.READ ? 2 * Wqe.SEGMENT : 3 * Wqe.SEGMENT;
        int end = Math.max(first, Wqe.size(buffer + start));
        return scatter(buffer, ids.length * Wqe.BLOCK - 1, start + first, start + end, data, length);
    }
}
