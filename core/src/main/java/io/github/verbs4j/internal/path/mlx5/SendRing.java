package io.github.verbs4j.internal.path.mlx5;

import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.mlx5dv_qp;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.Requests;
import io.github.verbs4j.internal.path.Stencil;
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

    final long buffer;
    final int number;

    /** The id of the request that starts at each block. */
    final long[] ids;

    private final long doorbellRecord;
    private final long register;
    private final @Nullable BlueFlame blueFlame;
    private final SendSegments segments;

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

    @Override
    public Stencil stencil(long header, long remoteKey) {
        return new WqeStencil(this, header, remoteKey);
    }

    /** Requests have been written up to {@code end}, with the last at {@code start}. */
    void noteWritten(int start, int end, boolean inline) {
        last = start;
        lastInline = inline ? start : NOWHERE;
        written = end;
    }

    boolean nextWaitsForUmr() {
        return written == afterUmr;
    }

    /**
     * Writes a send, a write or a read that has one scatter entry, and returns the position after it. It is kept flat,
     * since the JIT inlines only 15 calls deep.
     */
    private int encode(
            int position, long id, long header, long address, long range, long remoteAddress, long remoteKey) {
        int slot = position & (ids.length - 1);
        ids[slot] = id;
        long wqe = buffer + (long) slot * Wqe.BLOCK;
        long data = address;
        long rest = range;
        long payload = wqe + Wqe.SEGMENT;
        int size = Wqe.SEGMENT;
        if (Opcode.isRdma(RequestId.opcode(header))) {
            Wqe.setRemoteAddress(wqe, Wqe.SEGMENT, remoteAddress, remoteKey);
            payload += Wqe.SEGMENT;
            size += Wqe.SEGMENT;
        } else if (!segments.isConnected) {
            size += segments.writeDestination(payload, address, remoteAddress, remoteKey);
            payload = segments.wrap(wqe + size);
            data += segments.bytesInDestination();
            rest -= Requests.pair(segments.bytesInDestination(), 0);
        }
        // With no bytes there is no data segment: to the device, a length of 0 would mean 2 GiB.
        int length = Requests.upper(rest);
        if (length != 0 && !Requests.isInline(header)) {
            Wqe.setData(payload, 0, data, rest);
            size += Wqe.SEGMENT;
        } else if (length != 0) {
            lastInline = position;
            Wqe.setInlineCount(payload, length);
            size += Wqe.inlineSize(length);
            if (size <= (ids.length - slot) * Wqe.BLOCK) {
                Memory.copy(data, payload + Integer.BYTES, length);
            } else {
                segments.copy(data, payload + Integer.BYTES, length);
            }
        }
        Wqe.setControl(wqe, Wqe.controlWord(RequestId.opcode(header), number, size), position, flags(position, header));
        return position + Wqe.blocks(size);
    }

    private long flags(int position, long header) {
        boolean waitsForUmr = position == afterUmr && (Requests.flags(header) & Requests.FENCE) == 0;
        return Wqe.flagsWord(header, waitsForUmr ? Wqe.flags(header) | Wqe.SMALL_FENCE : Wqe.flags(header));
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
        int before = written;
        int request = 0;
        try {
            while (request < requests.count) {
                int at = request * Requests.SEND_WORDS;
                long header = words[at + Requests.HEADER];
                long id = Requests.sendId(firstId + request * RequestId.NEXT_TICKET, header);
                if (RequestId.opcode(header) <= Opcode.READ && !requests.scattered) {
                    request += writeAlike(words, at, requests.count * Requests.SEND_WORDS, id);
                } else if (segments.supports(requests, request)) {
                    last = written;
                    written = encodeFromList(written, id, requests, request++);
                } else {
                    break;
                }
            }
            if (request > 0) {
                int _ = submit(request);
            }
        } finally {
            // A UMR is posted alone, so no request of its own list has to wait for it.
            int opcode = (int) (words[Requests.HEADER] & RequestId.KIND) >>> 1;
            if (submitted != before && (opcode == Opcode.BIND || opcode == Opcode.INVALIDATE)) {
                afterUmr = submitted;
            }
        }
        return request == requests.count ? 0 : Errno.EOPNOTSUPP.value();
    }

    /**
     * Writes the request at {@code start} of a list, and those after it that have its header and size. They get a copy
     * of its control segment. Returns how many it wrote.
     */
    private int writeAlike(long[] words, int start, int end, long firstId) {
        long header = words[start + Requests.HEADER];
        long firstRange = words[start + Requests.RANGE];
        write(
                firstId,
                header,
                words[start + Requests.ADDRESS],
                firstRange,
                words[start + Requests.REMOTE_ADDRESS],
                words[start + Requests.REMOTE_KEY]);
        int at = start + Requests.SEND_WORDS;
        if (at == end || !segments.isConnected || Requests.upper(firstRange) == 0) {
            return 1;
        }
        boolean remote = Opcode.isRdma(RequestId.opcode(header));
        boolean inline = Requests.isInline(header);
        long control = Wqe.controlWordOf(wqeAt(last));
        long flags = Wqe.flagsWord(header, Wqe.flags(header));
        long[] slots = ids;
        int blocks = written - last;
        int position = written;
        for (long id = firstId + RequestId.NEXT_TICKET; at != end; at += Requests.SEND_WORDS) {
            long remoteKey = words[at + Requests.REMOTE_KEY];
            long address = words[at + Requests.ADDRESS];
            long range = words[at + Requests.RANGE];
            int slot = position & (slots.length - 1);
            if (words[at + Requests.HEADER] != header
                    || (inline ? range != firstRange || slot + blocks > slots.length : Requests.upper(range) == 0)) {
                break;
            }
            long wqe = buffer + (long) slot * Wqe.BLOCK;
            slots[slot] = id;
            Wqe.setControl(wqe, control, position, flags);
            Wqe.setRanges(wqe, remote, inline, address, range, words[at + Requests.REMOTE_ADDRESS], remoteKey);
            position += blocks;
            id += RequestId.NEXT_TICKET;
        }
        noteWritten(position - blocks, position, inline);
        return (at - start) / Requests.SEND_WORDS;
    }

    /** As {@link #encode}, for a request that has more words: an atomic, one that affects a key, or a scattered one. */
    private int encodeFromList(int position, long id, Requests requests, int request) {
        long header = requests.words[request * Requests.SEND_WORDS + Requests.HEADER];
        long wqe = wqeAt(position);
        ids[position & (ids.length - 1)] = id;
        lastInline = Requests.isInline(header) ? position : lastInline;
        int size = (int) (segments.write(requests, request, wqe + Wqe.SEGMENT) - wqe);
        long control = Wqe.controlWord(RequestId.opcode(header), number, size);
        Wqe.setControl(wqe, control, position, flags(position, segments.withKey(header, requests, request)));
        return position + Wqe.blocks(size);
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
