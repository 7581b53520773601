package io.github.verbs4j.internal.path.mlx5;

import static io.github.verbs4j.bindings.generated.Constants.IBV_QPT_RC;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPT_UC;

import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_mw;
import io.github.verbs4j.bindings.generated.mlx5dv_qp;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.Requests;
import io.github.verbs4j.internal.support.Errno;
import java.lang.foreign.MemorySegment;

/**
 * A send queue: a ring of 64-byte blocks. A request takes whole blocks, and is a control segment followed by what
 * {@link SendSegments} lays out. The usual requests of a connection are written here, without that detour.
 */
final class SendRing extends Ring {
    static final int BLOCK = 64;

    /** The bit of a byte count that says that the data follows it. */
    static final int INLINE_DATA = 1 << 31;

    /** The device's opcode for each {@link Opcode}. Binding and invalidating are both UMR, which rewrites a key. */
    private static final byte[] OPCODES = {0x08, 0x09, 0x0a, 0x0b, 0x10, 0x11, 0x12, 0x25, 0x25, 0x01};

    /** The control segment's flags, a byte for each combination of FENCE, SIGNALED and SOLICITED. */
    private static final long FLAG_BYTES = 0x8a0a_8202_8808_8000L;

    private static final int FLAG_BITS = Requests.FENCE | Requests.SIGNALED | Requests.SOLICITED;

    /** The flag that makes a request wait for the UMR before it. */
    private static final int SMALL_FENCE = 0x20;

    private final long buffer;
    private final long record;
    private final long register;
    private final int number;
    private final SendSegments segments;
    private final boolean connected;

    /** The id of the request that starts at each block. */
    private final long[] ids;

    /** How many blocks have been posted. */
    private int posted;

    private boolean afterUmr;

    /** While a list is being written: the block after the last request, and the first block of that request. */
    private int written;

    private int lastStart;

    /** {@code description} is the {@code mlx5dv_qp}. */
    SendRing(RingTable table, long key, NativeQueue queue, MemorySegment description, Card card) {
        super(table, key);
        buffer = mlx5dv_qp.sq.buf(mlx5dv_qp.sq(description)).address();
        ids = new long[mlx5dv_qp.sq.wqe_cnt(mlx5dv_qp.sq(description))];
        // The receive queue's record comes first.
        record = mlx5dv_qp.dbrec(description).address() + Integer.BYTES;
        register = mlx5dv_qp.bf.reg(mlx5dv_qp.bf(description)).address();
        number = queue.queuePairNumber();
        segments = new SendSegments(card, queue, buffer, ids.length * BLOCK);
        connected = queue.queuePairType() == IBV_QPT_RC() || queue.queuePairType() == IBV_QPT_UC();
    }

    @Override
    public int postOne(long id, long header, long address, long range, long remoteAddress, long remoteKey) {
        int opcode = RequestId.opcode(header);
        int length = Requests.upper(range);
        int position = posted;
        int slot = position & (ids.length - 1);
        boolean inline = (Requests.flags(header) & Requests.INLINE) != 0;
        int lead = Opcode.isRdma(opcode) ? 2 * SEGMENT : SEGMENT;
        int size = lead + (inline ? inlineSize(length) : SEGMENT);
        if (!connected
                || afterUmr
                || opcode > Opcode.READ
                || length == 0
                || (inline && size > (ids.length - slot) * BLOCK)) {
            return DECLINED;
        }
        long entry = buffer + (long) slot * BLOCK;
        long control = control(position, usualOpcode(opcode), size);
        Memory.putLong(entry, 0, control);
        Memory.putLong(entry, Long.BYTES, flagsWord(header));
        if (Opcode.isRdma(opcode)) {
            writeRemote(entry, SEGMENT, remoteAddress, remoteKey);
        }
        if (inline) {
            writeInline(entry + lead, address, length);
        } else {
            writeData(entry, lead, address, range);
        }
        ids[slot] = id;
        int next = position + blocks(size);
        Doorbells.announce(record, next & 0xffff);
        posted = next;
        accepted = 1;
        Doorbells.ring(register, control);
        return 0;
    }

    /** Requests in a row tend to differ only in their ranges, so each run of them is decoded once. */
    @Override
    public int post(Requests requests, long firstId) {
        if (!connected || afterUmr || requests.scattered) {
            return postAny(requests, firstId);
        }
        long[] words = requests.words;
        int end = requests.count * Requests.SEND_WORDS;
        written = posted;
        for (int at = 0; at != end; ) {
            long header = words[at + Requests.HEADER];
            if (RequestId.opcode(header) > Opcode.READ) {
                return postAny(requests, firstId);
            }
            long id = Requests.sendId(firstId + at * (RequestId.NEXT_TICKET / Requests.SEND_WORDS), header);
            int next = (Requests.flags(header) & Requests.INLINE) == 0
                    ? writeRun(words, at, end, id)
                    : writeInlineRun(words, at, end, id);
            if (next == at) {
                return postAny(requests, firstId);
            }
            at = next;
        }
        Doorbells.announce(record, written & 0xffff);
        posted = written;
        accepted = requests.count;
        Doorbells.ring(register, Memory.getLong(buffer + (long) (lastStart & (ids.length - 1)) * BLOCK, 0));
        return 0;
    }

    /** Writes requests of one block each from {@code start} on, and returns the place of the first that differs. */
    private int writeRun(long[] words, int start, int end, long firstId) {
        long header = words[start + Requests.HEADER];
        boolean remote = Opcode.isRdma(RequestId.opcode(header));
        long template = control(0, usualOpcode(RequestId.opcode(header)), remote ? 3 * SEGMENT : 2 * SEGMENT);
        long flags = flagsWord(header);
        long[] slots = ids;
        long id = firstId;
        int position = written;
        int at = start;
        do {
            long remoteKey = words[at + Requests.REMOTE_KEY];
            long address = words[at + Requests.ADDRESS];
            long range = words[at + Requests.RANGE];
            if ((words[at + Requests.HEADER] ^ header) != 0 || Requests.upper(range) == 0) {
                break;
            }
            int slot = position & (slots.length - 1);
            long entry = buffer + (long) slot * BLOCK;
            slots[slot] = id;
            Memory.putLong(entry, 0, template | counterBits(position));
            Memory.putLong(entry, Long.BYTES, flags);
            if (remote) {
                writeRemote(entry, SEGMENT, words[at + Requests.REMOTE_ADDRESS], remoteKey);
                writeData(entry, 2 * SEGMENT, address, range);
            } else {
                writeData(entry, SEGMENT, address, range);
            }
            position++;
            id += RequestId.NEXT_TICKET;
            at += Requests.SEND_WORDS;
        } while (at != end);
        written = position;
        lastStart = position - 1;
        return at;
    }

    /** As {@link #writeRun}, for inline requests of one length. It stops at one that would pass the ring's end. */
    private int writeInlineRun(long[] words, int start, int end, long firstId) {
        long header = words[start + Requests.HEADER];
        int length = Requests.upper(words[start + Requests.RANGE]);
        int lead = Opcode.isRdma(RequestId.opcode(header)) ? 2 * SEGMENT : SEGMENT;
        int size = lead + inlineSize(length);
        int blocks = blocks(size);
        long template = control(0, usualOpcode(RequestId.opcode(header)), size);
        long flags = flagsWord(header);
        long[] slots = ids;
        long id = firstId;
        int position = written;
        int at = start;
        do {
            long remoteKey = words[at + Requests.REMOTE_KEY];
            long address = words[at + Requests.ADDRESS];
            int slot = position & (slots.length - 1);
            if ((words[at + Requests.HEADER] ^ header) != 0
                    || Requests.upper(words[at + Requests.RANGE]) != length
                    || length == 0
                    || slot + blocks > slots.length) {
                break;
            }
            long entry = buffer + (long) slot * BLOCK;
            slots[slot] = id;
            Memory.putLong(entry, 0, template | counterBits(position));
            Memory.putLong(entry, Long.BYTES, flags);
            if (lead != SEGMENT) {
                writeRemote(entry, SEGMENT, words[at + Requests.REMOTE_ADDRESS], remoteKey);
            }
            writeInline(entry + lead, address, length);
            position += blocks;
            id += RequestId.NEXT_TICKET;
            at += Requests.SEND_WORDS;
        } while (at != end);
        written = position;
        lastStart = position - blocks;
        return at;
    }

    private static void writeInline(long segment, long address, int length) {
        Memory.putInt(segment, 0, Integer.reverseBytes(INLINE_DATA | length));
        Memory.copy(address, segment + Integer.BYTES, length);
    }

    private static int inlineSize(int length) {
        return (Integer.BYTES + length + SEGMENT - 1) & -SEGMENT;
    }

    private static int blocks(int size) {
        return (size + BLOCK - 1) >>> Integer.numberOfTrailingZeros(BLOCK);
    }

    /** As {@link #OPCODES}, up to a read, in a form that the JIT can fold. */
    private static int usualOpcode(int opcode) {
        return opcode == Opcode.READ ? 0x10 : 0x08 + opcode;
    }

    /** The second word of a control segment, for a request that affects no key. */
    private static long flagsWord(long header) {
        return Requests.pair(Requests.upper(header), flagByte(header) << 24);
    }

    /** A position as it stands in the first word of a control segment. */
    private static long counterBits(int position) {
        return Integer.reverseBytes((position & 0xffff) << 8);
    }

    /** Writes any requests, from the first. The device has seen nothing of what {@link #post} had written. */
    private int postAny(Requests requests, long firstId) {
        int position = posted;
        boolean fenced = afterUmr;
        long control = 0;
        int request = 0;
        for (; request < requests.count && segments.supports(requests, request); request++) {
            long header = requests.words[request * Requests.SEND_WORDS + Requests.HEADER];
            int opcode = RequestId.opcode(header);
            int slot = position & (ids.length - 1);
            int size = segments.write(requests, request, slot * BLOCK + SEGMENT) - slot * BLOCK;
            int flags = flagByte(header) | (fenced && (Requests.flags(header) & Requests.FENCE) == 0 ? SMALL_FENCE : 0);
            long entry = buffer + (long) slot * BLOCK;
            control = control(position, OPCODES[opcode], size);
            Memory.putLong(entry, 0, control);
            Memory.putLong(entry, Long.BYTES, Requests.pair(immediate(requests, request, header), flags << 24));
            ids[slot] = Requests.sendId(firstId + request * RequestId.NEXT_TICKET, header);
            position += blocks(size);
            fenced = opcode == Opcode.BIND || opcode == Opcode.INVALIDATE;
        }
        if (request > 0) {
            Doorbells.announce(record, position & 0xffff);
            posted = position;
            afterUmr = fenced;
            accepted = request;
            Doorbells.ring(register, control);
        }
        return request == requests.count ? 0 : Errno.EOPNOTSUPP.value();
    }

    /** The first word of a control segment, which is also what rings the doorbell. */
    private long control(int position, int opcode, int size) {
        return Long.reverseBytes(Requests.pair(((position & 0xffff) << 8) | opcode, (number << 8) | (size >>> 4)));
    }

    private static int flagByte(long header) {
        return (int) (FLAG_BYTES >>> ((Requests.flags(header) & FLAG_BITS) * Byte.SIZE)) & 0xff;
    }

    /** The last field of a control segment, in the order of the wire: immediate data, or the key that is affected. */
    private static int immediate(Requests requests, int request, long header) {
        return switch (RequestId.opcode(header)) {
            case Opcode.SEND_INVALIDATE, Opcode.INVALIDATE -> Integer.reverseBytes(Requests.upper(header));
            case Opcode.BIND -> {
                long window = requests.words[request * Requests.SEND_WORDS + Requests.REMOTE_ADDRESS];
                yield Integer.reverseBytes(Memory.getInt(window + ibv_mw.rkey$offset()));
            }
            default -> Requests.upper(header);
        };
    }

    /** Writes a {@code struct mlx5_wqe_raddr_seg}. */
    static void writeRemote(long block, int offset, long address, long key) {
        Memory.putLong(block, offset, Long.reverseBytes(address));
        Memory.putLong(block, offset + Long.BYTES, Integer.toUnsignedLong(Integer.reverseBytes((int) key)));
    }

    @Override
    public void reset() {
        posted = 0;
    }

    @Override
    long take(int counter) {
        return ids[counter & (ids.length - 1)];
    }

    @Override
    int scatter(int counter, long data, int length) {
        int start = (counter & (ids.length - 1)) * BLOCK;
        int size = (Integer.reverseBytes(Memory.getInt(buffer + start, Integer.BYTES)) & 0x3f) * SEGMENT;
        // The data segments follow the remote address, and an atomic's operands.
        int first = RequestId.opcode(take(counter)) == Opcode.READ ? 2 * SEGMENT : 3 * SEGMENT;
        return scatter(buffer, ids.length * BLOCK - 1, start + first, start + Math.max(first, size), data, length);
    }
}
