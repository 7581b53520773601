package io.github.verbs4j.internal.provider.mlx5;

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

    /** How many blocks are brought into the cache at once. */
    private static final int PREFETCHED = 16;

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

    /** What {@link #prefetch} has read, since the JIT drops loads whose results go nowhere. */
    @SuppressWarnings("UnusedVariable")
    private int prefetched;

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
        if (count == 1 && (last ^ end) >= PREFETCHED && ids.length > PREFETCHED) {
            prefetch(wqeAt(end & -PREFETCHED));
        }
        return 0;
    }

    /**
     * A thread that serves many connections finds each ring's next block cold, and the doorbell's fence waits for that
     * miss. Java has no prefetch instruction, but loads that are made together also wait together.
     */
    private void prefetch(long first) {
        int all = 0;
        for (int block = 0; block < PREFETCHED; block++) {
            all ^= Memory.getInt(first, (long) block * Wqe.BLOCK);
        }
        prefetched = all;
    }

    /**
     * Requests in a row tend to differ only in their ranges, so their control segment is worked out once. This method
     * is too long for C2 to inline, and should stay so: inlined, its stores would lie more than 15 calls deep.
     */
    @Override
    public int post(Requests requests, long firstId) {
        long[] words = requests.words;
        int before = written;
        int end = requests.count * Requests.SEND_WORDS;
        int at = 0;
        try {
            while (at != end) {
                int request = at / Requests.SEND_WORDS;
                long header = words[at + Requests.HEADER];
                long id = Requests.sendId(firstId + request * RequestId.NEXT_TICKET, header);
                boolean simple = RequestId.opcode(header) <= Opcode.READ && !requests.scattered;
                int next = at;
                if (simple && segments.isConnected && !nextWaitsForUmr()) {
                    next = Requests.isInline(header)
                            ? writeAlikeInline(words, at, end, id)
                            : writeAlikeByPointer(words, at, end, id);
                }
                if (next != at) {
                    at = next;
                } else if (simple) {
                    write(
                            id,
                            header,
                            words[at + Requests.ADDRESS],
                            words[at + Requests.RANGE],
                            words[at + Requests.REMOTE_ADDRESS],
                            words[at + Requests.REMOTE_KEY]);
                    at += Requests.SEND_WORDS;
                } else if (segments.supports(requests, request)) {
                    last = written;
                    written = encodeFromList(written, id, requests, request);
                    at += Requests.SEND_WORDS;
                } else {
                    break;
                }
            }
            if (at != 0) {
                int _ = submit(at / Requests.SEND_WORDS);
            }
        } finally {
            // A UMR is posted alone, so no request of its own list has to wait for it.
            int opcode = (int) (words[Requests.HEADER] & RequestId.KIND) >>> 1;
            if (submitted != before && (opcode == Opcode.BIND || opcode == Opcode.INVALIDATE)) {
                afterUmr = submitted;
            }
        }
        return at == end ? 0 : Errno.EOPNOTSUPP.value();
    }

    // These two write a list's requests from `start` on, for as long as they have bytes, the first one's header and its
    // size, and do not pass the ring's end. They return the place of the first that they have not written. One loop for
    // both would have too many values for the registers.

    private int writeAlikeByPointer(long[] words, int start, int end, long firstId) {
        long header = words[start + Requests.HEADER];
        boolean remote = Opcode.isRdma(RequestId.opcode(header));
        long control = Wqe.controlWord(RequestId.opcode(header), number, Wqe.sizeOf(remote, Wqe.SEGMENT));
        long flags = Wqe.flagsWord(header, Wqe.flags(header));
        long[] slots = ids;
        int position = written;
        int at = start;
        for (long id = firstId; at != end; at += Requests.SEND_WORDS, id += RequestId.NEXT_TICKET) {
            long remoteKey = words[at + Requests.REMOTE_KEY];
            long address = words[at + Requests.ADDRESS];
            long range = words[at + Requests.RANGE];
            if (words[at + Requests.HEADER] != header || Requests.upper(range) == 0) {
                break;
            }
            int slot = position & (slots.length - 1);
            long wqe = buffer + (long) slot * Wqe.BLOCK;
            slots[slot] = id;
            Wqe.setControl(wqe, control, position++, flags);
            Wqe.setRanges(wqe, remote, false, address, range, words[at + Requests.REMOTE_ADDRESS], remoteKey);
        }
        if (at != start) {
            noteWritten(position - 1, position, false);
        }
        return at;
    }

    private int writeAlikeInline(long[] words, int start, int end, long firstId) {
        long header = words[start + Requests.HEADER];
        long range = words[start + Requests.RANGE];
        boolean remote = Opcode.isRdma(RequestId.opcode(header));
        int size = Wqe.sizeOf(remote, Wqe.inlineSize(Requests.upper(range)));
        int blocks = Wqe.blocks(size);
        long control = Wqe.controlWord(RequestId.opcode(header), number, size);
        long flags = Wqe.flagsWord(header, Wqe.flags(header));
        long[] slots = ids;
        int position = written;
        int at = start;
        int stop = Requests.upper(range) == 0 ? start : end;
        for (long id = firstId; at != stop; at += Requests.SEND_WORDS, id += RequestId.NEXT_TICKET) {
            long remoteKey = words[at + Requests.REMOTE_KEY];
            long address = words[at + Requests.ADDRESS];
            int slot = position & (slots.length - 1);
            if (words[at + Requests.HEADER] != header
                    || words[at + Requests.RANGE] != range
                    || slot + blocks > slots.length) {
                break;
            }
            long wqe = buffer + (long) slot * Wqe.BLOCK;
            slots[slot] = id;
            Wqe.setControl(wqe, control, position, flags);
            Wqe.setRanges(wqe, remote, true, address, range, words[at + Requests.REMOTE_ADDRESS], remoteKey);
            position += blocks;
        }
        if (at != start) {
            noteWritten(position - blocks, position, true);
        }
        return at;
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
