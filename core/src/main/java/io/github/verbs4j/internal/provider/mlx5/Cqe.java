package io.github.verbs4j.internal.provider.mlx5;

import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_BAD_RESP_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_GENERAL_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_GRH;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_LOC_ACCESS_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_LOC_LEN_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_LOC_PROT_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_LOC_QP_OP_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_MW_BIND_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_RECV_RDMA_WITH_IMM;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_REM_ABORT_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_REM_ACCESS_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_REM_INV_REQ_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_REM_OP_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_RETRY_EXC_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_RNR_RETRY_EXC_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_WITH_IMM;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_WITH_INV;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_WR_FLUSH_ERR;

import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.internal.path.Completions;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.Requests;
import io.github.verbs4j.internal.support.Ranges;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * Reads a {@code struct mlx5_cqe64} into the words of {@link Completions}, all but the id. Its last word, swapped to
 * the host's order, is its trailer: from the top a send's opcode (8 bits), the queue pair's number or a flow tag (24),
 * the request's counter (16), a signature (8), the entry's own opcode (4), its format (2), and its owner in the lowest
 * bit.
 */
final class Cqe {
    static final int SIZE = 64;

    // Its opcodes.
    static final int SENT = 0;
    static final int WRITTEN = 1;
    static final int RECEIVED = 2;
    static final int RECEIVED_IMMEDIATE = 3;
    static final int RECEIVED_INVALIDATE = 4;
    static final int SEND_FAILED = 13;
    static final int RECEIVE_FAILED = 14;
    static final int UNWRITTEN = 15;

    /** The formats in which the data is in the entry: in its first 32 bytes, or in the 64 before it. */
    private static final int DATA_WITHIN = 4;

    private static final int DATA_BEFORE = 8;

    /** The bits of a trailer that say whose the entry is, what it tells and whether data is in it. */
    private static final int FORM = 0xfd;

    // Where its words are.
    /** Ends with the sender's LID. */
    private static final long LID = 16;

    /** The route header's flag and the service level, the sender's queue pair, the checks of a frame, and its VLAN. */
    private static final long SOURCE = 24;

    /** The user index, and then immediate data, an invalidated key or a P_Key's index. */
    private static final long QUEUE = 32;

    private static final long IMMEDIATE = 36;
    private static final long BYTE_COUNT = 44;

    /** In a failure, it ends with the vendor's error and the syndrome. */
    private static final long TIMESTAMP = 48;

    private static final long TRAILER = 56;

    /** In {@link #LID}, as it lies in memory: the sender's LID and the destination's path bits. */
    private static final long LID_BITS = 0xffff_0000_0000_7f00L;

    /** In {@link #SOURCE}: both checksums are right, and the frame is IPv4. */
    private static final int CHECKS = 0x060c_0000;

    private static final int CHECKS_PASSED = 0x0608_0000;

    /** The vendor's error and the syndrome of a receive whose buffer had to be paged in. */
    private static final int PAGE_FAULT = 0x93_22;

    private static final int WITH_ROUTE_HEADER = IBV_WC_GRH();
    private static final int WITH_IMMEDIATE = IBV_WC_WITH_IMM();

    private Cqe() {}

    static long trailer(long entry) {
        return Long.reverseBytes(Memory.getLong(entry, TRAILER));
    }

    static int opcode(long trailer) {
        return ((int) trailer >>> 4) & 0xf;
    }

    static int counter(long trailer) {
        return (int) trailer >>> Short.SIZE;
    }

    static int userIndex(long entry) {
        return Integer.reverseBytes(Memory.getInt(entry, QUEUE)) & Ranges.MAX_24_BITS;
    }

    private static int number(long trailer) {
        return Requests.upper(trailer) & Ranges.MAX_24_BITS;
    }

    private static int byteCount(long entry) {
        return Integer.reverseBytes(Memory.getInt(entry, BYTE_COUNT));
    }

    /** For a request of a send queue that succeeded, and has this {@link Opcode}. */
    static void readSent(long entry, long trailer, Ring ring, int opcode, long[] words, int at) {
        int length = !Opcode.fetches(opcode) ? 0 : opcode == Opcode.READ ? byteCount(entry) : Long.BYTES;
        boolean immediate = opcode == Opcode.SEND_IMMEDIATE || opcode == Opcode.WRITE_IMMEDIATE;
        words[at + Completions.SOURCE] = 0;
        words[at + Completions.STATUS] = deliverData(entry, trailer, ring, length);
        words[at + Completions.BYTES] = Requests.pair(length, 0);
        words[at + Completions.IMMEDIATE] = 0;
        words[at + Completions.FLAGS] = Requests.pair(immediate ? WITH_IMMEDIATE : 0, 0);
    }

    static int form(long trailer) {
        return (int) trailer & FORM;
    }

    /**
     * Reads the entries that follow the receive at {@code first}, which is in {@code words} at {@code start}, for as
     * long as they differ from it only in their lengths. Those of one connection or one kind of frame do.
     *
     * @param most how many entries may follow before the end of the ring
     * @return how many did
     */
    static int readLike(long first, int spacing, int most, long[] words, int start) {
        int ending = Memory.getInt(first, TRAILER + Integer.BYTES);
        int queue = Memory.getInt(first, QUEUE);
        long source = Memory.getLong(first, SOURCE);
        long lids = Memory.getLong(first, LID);
        long flagsWord = words[start + Completions.FLAGS];
        long sourceWord = words[start + Completions.SOURCE];
        long id = words[start + Completions.ID];
        long entry = first;
        int at = start;
        for (int end = start + most * Completions.PLAIN_WORDS; at != end; ) {
            entry += spacing;
            if (((Memory.getInt(entry, TRAILER + Integer.BYTES) ^ ending) & (FORM << 24)) != 0) {
                break;
            }
            // udma_from_device_barrier, cq.c:557.
            VarHandle.loadLoadFence();
            if (Memory.getInt(entry, QUEUE) != queue
                    || Memory.getLong(entry, SOURCE) != source
                    || ((Memory.getLong(entry, LID) ^ lids) & LID_BITS) != 0) {
                break;
            }
            at += Completions.PLAIN_WORDS;
            id += RequestId.NEXT_TICKET;
            words[at + Completions.SOURCE] = sourceWord;
            words[at + Completions.ID] = id;
            words[at + Completions.STATUS] = Completions.SUCCESS;
            // Swapping a long puts the count in its upper half.
            words[at + Completions.BYTES] = Long.reverseBytes(Integer.toUnsignedLong(Memory.getInt(entry, BYTE_COUNT)));
            words[at + Completions.FLAGS] = flagsWord;
        }
        return (at - start) / Completions.PLAIN_WORDS;
    }

    static void readReceived(long entry, long trailer, Ring ring, long[] words, int at) {
        long source = Long.reverseBytes(Memory.getLong(entry, SOURCE));
        long lids = Long.reverseBytes(Memory.getLong(entry, LID));
        int levelAndPathBits = ((int) (source >>> 56) & 0xf) | ((int) (lids >>> 40) & 0x7f00);
        int length = byteCount(entry);
        int flags = ((source >>> 60) & 3) != 0 ? WITH_ROUTE_HEADER : 0;
        flags |= ((int) source & CHECKS) == CHECKS_PASSED ? ring.checksumFlag : 0;
        words[at + Completions.SOURCE] = Requests.pair(levelAndPathBits, (int) lids << Short.SIZE);
        words[at + Completions.STATUS] = deliverData(entry, trailer, ring, length);
        words[at + Completions.BYTES] = Requests.pair(length, 0);
        words[at + Completions.IMMEDIATE] = Requests.pair(number(trailer), 0);
        words[at + Completions.FLAGS] = Requests.pair(flags, Requests.upper(source) & Ranges.MAX_24_BITS);
        if (opcode(trailer) != RECEIVED) {
            addImmediate(Memory.getInt(entry, IMMEDIATE), opcode(trailer), words, at);
        }
    }

    private static void addImmediate(int value, int opcode, long[] words, int at) {
        boolean invalidates = opcode == RECEIVED_INVALIDATE;
        words[at + Completions.IMMEDIATE] |= Requests.pair(0, invalidates ? Integer.reverseBytes(value) : value);
        words[at + Completions.FLAGS] |= Requests.pair(invalidates ? IBV_WC_WITH_INV() : WITH_IMMEDIATE, 0);
        if (opcode == WRITTEN) {
            words[at + Completions.STATUS] |= Requests.pair(IBV_WC_RECV_RDMA_WITH_IMM(), 0);
        }
    }

    /** The device puts a few bytes in the entry, and not in the request's buffers. Returns an {@code ibv_wc_status}. */
    private static int deliverData(long entry, long trailer, Ring ring, int length) {
        if ((trailer & (DATA_WITHIN | DATA_BEFORE)) == 0) {
            return Completions.SUCCESS;
        }
        boolean within = (trailer & DATA_WITHIN) != 0;
        if (Integer.toUnsignedLong(length) > (within ? SIZE / 2 : SIZE)) {
            return Ring.TOO_LONG;
        }
        return ring.scatter(counter(trailer), within ? entry : entry - SIZE, length);
    }

    static boolean isPageFault(long entry, long trailer) {
        return opcode(trailer) == RECEIVE_FAILED && (char) timestamp(entry) == PAGE_FAULT;
    }

    static void readFailed(long entry, long trailer, long[] words, int at) {
        int error = (int) timestamp(entry);
        words[at + Completions.STATUS] = status(error & 0xff);
        words[at + Completions.BYTES] = (error >>> Byte.SIZE) & 0xffL;
        words[at + Completions.IMMEDIATE] = Requests.pair(number(trailer), 0);
    }

    private static int status(int syndrome) {
        return switch (syndrome) {
            case 0x01 -> IBV_WC_LOC_LEN_ERR();
            case 0x02 -> IBV_WC_LOC_QP_OP_ERR();
            case 0x04 -> IBV_WC_LOC_PROT_ERR();
            case 0x05 -> IBV_WC_WR_FLUSH_ERR();
            case 0x06 -> IBV_WC_MW_BIND_ERR();
            case 0x10 -> IBV_WC_BAD_RESP_ERR();
            case 0x11 -> IBV_WC_LOC_ACCESS_ERR();
            case 0x12 -> IBV_WC_REM_INV_REQ_ERR();
            case 0x13 -> IBV_WC_REM_ACCESS_ERR();
            case 0x14 -> IBV_WC_REM_OP_ERR();
            case 0x15 -> IBV_WC_RETRY_EXC_ERR();
            case 0x16 -> IBV_WC_RNR_RETRY_EXC_ERR();
            case 0x22 -> IBV_WC_REM_ABORT_ERR();
            default -> IBV_WC_GENERAL_ERR();
        };
    }

    /** With no {@code clock}, the timestamp is by the real-time clock, or the time of day is not asked for. */
    static void readOptional(long entry, long trailer, @Nullable WallClock clock, long[] words, int at) {
        long timestamp = timestamp(entry);
        words[at + Completions.TIMESTAMP] = timestamp;
        words[at + Completions.WALL_CLOCK] = clock == null ? timestamp : clock.nanosAt(timestamp);
        words[at + Completions.VLAN] = Long.reverseBytes(Memory.getLong(entry, SOURCE)) & 0xffff;
        words[at + Completions.FLOW_TAG] = number(trailer);
    }

    private static long timestamp(long entry) {
        return Long.reverseBytes(Memory.getLong(entry, TIMESTAMP));
    }
}
