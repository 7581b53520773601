package io.github.verbs4j.internal.path.mlx5;

import static io.github.verbs4j.bindings.generated.Constants.IBV_QPT_RAW_PACKET;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPT_UD;

import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.Mlx5;
import io.github.verbs4j.bindings.generated.mlx5dv_ah;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.Requests;
import java.lang.foreign.MemorySegment;

/**
 * Lays out what follows the control segment of any request on a send queue. Places are offsets in bytes, which run on
 * past the ring's end and wrap as they are used. Only inline data can straddle that end.
 */
final class SendSegments {
    private static final int SEGMENT = Ring.SEGMENT;

    // struct mlx5_wqe_av, and the bit of its queue pair's number that says that it has all its 48 bytes.
    private static final int VECTOR_SIZE = 48;
    private static final long VECTOR_QUEUE_PAIR = 8;
    private static final int FULL_VECTOR = 1 << 31;

    private final Card card;
    private final long buffer;
    private final int ringSize;
    private final long queuePair;
    private final int type;
    private final int number;

    /** How far into an {@code ibv_ah} its address vector lies; 0 until the first datagram. */
    private long vectorOffset;

    /** How many of a frame's bytes go in its {@link EthernetSegment}; -1 until the first frame. */
    private int frameBytesToCopy = -1;

    SendSegments(Card card, NativeQueue queue, long buffer, int ringSize) {
        this.card = card;
        this.buffer = buffer;
        this.ringSize = ringSize;
        queuePair = queue.handle();
        type = queue.queuePairType();
        number = queue.queuePairNumber();
    }

    /** Whether the device can carry a request out. */
    boolean supports(Requests requests, int request) {
        int at = request * Requests.SEND_WORDS;
        return switch (RequestId.opcode(requests.words[at + Requests.HEADER])) {
            case Opcode.COMPARE_AND_SWAP, Opcode.FETCH_AND_ADD -> card.atomics();
            case Opcode.BIND -> requests.words[at + Requests.OPERAND] <= WindowSegments.MAX_LENGTH;
            default -> true;
        };
    }

    /** Writes a request's segments from {@code start} on, and returns where they end. */
    int write(Requests requests, int request, int start) {
        long[] words = requests.words;
        int at = request * Requests.SEND_WORDS;
        long header = words[at + Requests.HEADER];
        int opcode = RequestId.opcode(header);
        if (opcode == Opcode.BIND || opcode == Opcode.INVALIDATE) {
            return writeWindow(words, at, opcode, start);
        }
        int end = start;
        int skipped = 0;
        if (type == IBV_QPT_UD()) {
            writeVector(address(end), words[at + Requests.REMOTE_ADDRESS], words[at + Requests.REMOTE_KEY]);
            end += VECTOR_SIZE;
        } else if (type == IBV_QPT_RAW_PACKET()) {
            if (frameBytesToCopy < 0) {
                frameBytesToCopy = EthernetSegment.bytesToCopy(card, queuePair, buffer);
            }
            skipped = frameBytesToCopy;
            end += EthernetSegment.write(address(end), words[at + Requests.ADDRESS], skipped);
        } else if (!Opcode.isSend(opcode)) {
            SendRing.writeRemote(address(end), 0, words[at + Requests.REMOTE_ADDRESS], words[at + Requests.REMOTE_KEY]);
            end += SEGMENT;
            if (!Opcode.isRdma(opcode)) {
                writeOperands(address(end), opcode, words[at + Requests.OPERAND], words[at + Requests.SWAP]);
                end += SEGMENT;
            }
        }
        long address = words[at + Requests.ADDRESS] + skipped;
        long range = words[at + Requests.RANGE] - Requests.pair(skipped, 0);
        return (Requests.flags(header) & Requests.INLINE) == 0
                ? writeList(requests, request, address, range, end)
                : writeInline(requests, request, address, Requests.upper(range), end);
    }

    private long address(int offset) {
        return buffer + (offset & (ringSize - 1));
    }

    private int writeWindow(long[] words, int at, int opcode, int start) {
        int key = start + WindowSegments.CONTROL_SIZE;
        if (opcode == Opcode.INVALIDATE) {
            WindowSegments.writeInvalidate(address(start), address(key));
            return key + SendRing.BLOCK;
        }
        WindowSegments.writeBind(address(start), address(key), address(key + SendRing.BLOCK), words, at, number);
        return key + 2 * SendRing.BLOCK;
    }

    private void writeVector(long segment, long addressHandle, long keyAndNumber) {
        if (vectorOffset == 0) {
            MemorySegment description = card.describe(Mlx5.Kind.ADDRESS_HANDLE, addressHandle, mlx5dv_ah.layout());
            vectorOffset = mlx5dv_ah.av(description).address() - addressHandle;
        }
        Memory.copy(addressHandle + vectorOffset, segment, VECTOR_SIZE);
        Memory.putInt(segment, 0, Integer.reverseBytes(Requests.upper(keyAndNumber)));
        Memory.putInt(segment, VECTOR_QUEUE_PAIR, Integer.reverseBytes((int) keyAndNumber | FULL_VECTOR));
    }

    /** Writes a {@code struct mlx5_wqe_atomic_seg}. */
    private static void writeOperands(long segment, int opcode, long operand, long swap) {
        if (opcode == Opcode.FETCH_AND_ADD) {
            Memory.putLong(segment, 0, Long.reverseBytes(operand));
        } else {
            Memory.putLong(segment, 0, Long.reverseBytes(swap));
            Memory.putLong(segment, Long.BYTES, Long.reverseBytes(operand));
        }
    }

    private int writeList(Requests requests, int request, long address, long range, int start) {
        int end = start;
        // To the device, a length of 0 means 2 GiB.
        if (Requests.upper(range) != 0) {
            Ring.writeData(address(end), 0, address, range);
            end += SEGMENT;
        }
        for (int extra = 0; extra < requests.extraCount(request); extra++) {
            Ring.writeData(address(end), 0, requests.extraAddress(request, extra), requests.extraRange(request, extra));
            end += SEGMENT;
        }
        return end;
    }

    private int writeInline(Requests requests, int request, long address, int length, int start) {
        int data = start + Integer.BYTES;
        int end = copy(address, length, data);
        for (int extra = 0; extra < requests.extraCount(request); extra++) {
            end = copy(requests.extraAddress(request, extra), Requests.upper(requests.extraRange(request, extra)), end);
        }
        if (end == data) {
            return start;
        }
        Memory.putInt(address(start), 0, Integer.reverseBytes(SendRing.INLINE_DATA | (end - data)));
        return (end + SEGMENT - 1) & -SEGMENT;
    }

    private int copy(long from, int length, int offset) {
        int beforeEnd = Math.min(length, ringSize - (offset & (ringSize - 1)));
        Memory.copy(from, address(offset), beforeEnd);
        if (beforeEnd < length) {
            Memory.copy(from + beforeEnd, buffer, length - beforeEnd);
        }
        return offset + length;
    }
}
