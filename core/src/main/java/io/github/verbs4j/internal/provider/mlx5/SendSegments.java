package io.github.verbs4j.internal.provider.mlx5;

import static io.github.verbs4j.bindings.generated.Constants.IBV_QPT_RC;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPT_UC;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPT_UD;

import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.Mlx5;
import io.github.verbs4j.bindings.generated.ibv_mw;
import io.github.verbs4j.bindings.generated.mlx5dv_ah;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.Requests;
import java.lang.foreign.MemorySegment;

/**
 * Lays out the less usual parts of a send {@link Wqe}. The addresses that it is given and returns may run on past the
 * ring's end, and {@linkplain #wrap wrap} as they are used. Only inline data can straddle that end.
 */
final class SendSegments {
    private static final int SEGMENT = Wqe.SEGMENT;

    // struct mlx5_wqe_av, and the bit of its queue pair's number that says that it has all its 48 bytes.
    private static final int VECTOR_SIZE = 48;
    private static final long VECTOR_QUEUE_PAIR = 8;
    private static final int FULL_VECTOR = 1 << 31;

    /** Whether it has one peer, so that a send needs no segment that says where it goes. */
    final boolean isConnected;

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
        isConnected = type == IBV_QPT_RC() || type == IBV_QPT_UC();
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

    /** Writes the segments that follow a request's control segment, from {@code start} on, and returns their end. */
    long write(Requests requests, int request, long start) {
        long[] words = requests.words;
        int at = request * Requests.SEND_WORDS;
        long header = words[at + Requests.HEADER];
        long remoteAddress = words[at + Requests.REMOTE_ADDRESS];
        int opcode = RequestId.opcode(header);
        if (opcode == Opcode.BIND || opcode == Opcode.INVALIDATE) {
            return writeWindow(words, at, opcode, start);
        }
        long end = start;
        if (!isConnected) {
            end += writeDestination(end, words[at + Requests.ADDRESS], remoteAddress, words[at + Requests.REMOTE_KEY]);
        } else if (!Opcode.isSend(opcode)) {
            Wqe.setRemoteAddress(end, 0, remoteAddress, words[at + Requests.REMOTE_KEY]);
            end += SEGMENT;
            if (!Opcode.isRdma(opcode)) {
                Wqe.setAtomic(end, opcode, words[at + Requests.OPERAND], words[at + Requests.SWAP]);
                end += SEGMENT;
            }
        }
        long address = words[at + Requests.ADDRESS] + bytesInDestination();
        long range = words[at + Requests.RANGE] - Requests.pair(bytesInDestination(), 0);
        return Requests.isInline(header)
                ? writeInline(requests, request, address, Requests.upper(range), end)
                : writeList(requests, request, address, range, end);
    }

    /** A header whose upper half is what the control segment ends with. For a bind that is the window's former key. */
    long withKey(long header, Requests requests, int request) {
        if (RequestId.opcode(header) != Opcode.BIND) {
            return header;
        }
        long window = requests.words[request * Requests.SEND_WORDS + Requests.REMOTE_ADDRESS];
        return Requests.pair(Memory.getInt(window + ibv_mw.rkey$offset()), (int) header);
    }

    /** Writes a datagram's address vector, or the Ethernet segment of the frame at {@code data}. Returns its size. */
    int writeDestination(long segment, long data, long addressHandle, long keyAndNumber) {
        if (type == IBV_QPT_UD()) {
            writeVector(segment, addressHandle, keyAndNumber);
            return VECTOR_SIZE;
        }
        if (frameBytesToCopy < 0) {
            frameBytesToCopy = EthernetSegment.bytesToCopy(card, queuePair, buffer);
        }
        return EthernetSegment.write(segment, data, frameBytesToCopy);
    }

    /** How many of a message's first bytes {@link #writeDestination} has taken. */
    int bytesInDestination() {
        return Math.max(frameBytesToCopy, 0);
    }

    long wrap(long address) {
        return buffer + ((address - buffer) & (ringSize - 1));
    }

    /** Copies inline data to an address that is within the ring, or at its end. */
    void copy(long from, long to, int length) {
        int room = (int) Math.min(length, buffer + ringSize - to);
        Memory.copy(from, to, room);
        Memory.copy(from + room, buffer, length - room);
    }

    private long writeWindow(long[] words, int at, int opcode, long start) {
        long key = start + WindowSegments.CONTROL_SIZE;
        if (opcode == Opcode.INVALIDATE) {
            WindowSegments.writeInvalidate(start, wrap(key));
            return key + Wqe.BLOCK;
        }
        WindowSegments.writeBind(start, wrap(key), wrap(key + Wqe.BLOCK), words, at, number);
        return key + 2 * Wqe.BLOCK;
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

    private long writeList(Requests requests, int request, long address, long range, long start) {
        long end = start;
        // To the device, a length of 0 means 2 GiB.
        if (Requests.upper(range) != 0) {
            Wqe.setData(wrap(end), 0, address, range);
            end += SEGMENT;
        }
        for (int extra = 0; extra < requests.extraCount(request); extra++) {
            Wqe.setData(wrap(end), 0, requests.extraAddress(request, extra), requests.extraRange(request, extra));
            end += SEGMENT;
        }
        return end;
    }

    private long writeInline(Requests requests, int request, long address, int length, long start) {
        long data = start + Integer.BYTES;
        copy(address, wrap(data), length);
        int total = length;
        for (int extra = 0; extra < requests.extraCount(request); extra++) {
            int part = Requests.upper(requests.extraRange(request, extra));
            copy(requests.extraAddress(request, extra), wrap(data + total), part);
            total += part;
        }
        if (total == 0) {
            return start;
        }
        Wqe.setInlineCount(wrap(start), total);
        return start + Wqe.inlineSize(total);
    }
}
