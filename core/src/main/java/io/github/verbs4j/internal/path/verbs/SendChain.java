package io.github.verbs4j.internal.path.verbs;

import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_mw_bind_info;
import io.github.verbs4j.bindings.generated.ibv_send_wr;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.Requests;
import java.lang.foreign.MemorySegment;

/** Posts sends, writes, reads, atomics and binds as {@code ibv_send_wr}. */
final class SendChain extends Chain {
    private static final long SIZE = ibv_send_wr.sizeof();
    private static final long FLAGS = ibv_send_wr.send_flags$offset();
    private static final long RDMA = ibv_send_wr.wr$offset() + ibv_send_wr.wr.rdma$offset();
    private static final long ATOMIC = ibv_send_wr.wr$offset() + ibv_send_wr.wr.atomic$offset();
    private static final long BIND = ibv_send_wr.bind_mw$offset();

    /** The flag that every send and write must have and no read may, if the driver has such a rule. */
    private final int orderingFlag;

    private final boolean datagrams;

    SendChain(NativeQueue target, MemorySegment function, int orderingFlag) {
        super(target, function, SIZE);
        this.orderingFlag = orderingFlag;
        datagrams = target.limits().datagrams();
    }

    @Override
    public int post(Requests requests, long firstId) {
        long[] words = requests.words;
        int end = requests.count * Requests.SEND_WORDS;
        int at = 0;
        do {
            at = writeRun(words, at, end, firstId);
        } while (at != end);
        return submit(requests, first + (requests.count - 1) * stride);
    }

    @Override
    public int postOne(long id, long header, long address, long range, long remoteAddress, long remoteKey) {
        long request = first;
        writeHeader(request, id, opcodeWord(header), flagsWord(header));
        writeRemote(request, remoteAddress, remoteKey);
        writeEntry(request, SIZE, address, range);
        if (Requests.upper(range) == 0) {
            Memory.putInt(request, ENTRY_COUNT, 0);
        }
        return submitFirst(id);
    }

    /** Writes the requests from {@code start} on that have the same header, and returns the place after them. */
    private int writeRun(long[] words, int start, int end, long firstId) {
        long header = words[start + Requests.HEADER];
        long opcode = opcodeWord(header);
        long flags = flagsWord(header);
        long index = (long) start / Requests.SEND_WORDS;
        long request = first + index * stride;
        long id = Requests.sendId(firstId + index * RequestId.NEXT_TICKET, header);
        boolean remote = datagrams || !Opcode.isSend(RequestId.opcode(header));
        long step = stride;
        int at = start;
        do {
            if (remote) {
                long remoteKey = words[at + Requests.REMOTE_KEY];
                writeRemote(request, words[at + Requests.REMOTE_ADDRESS], remoteKey);
            }
            long range = words[at + Requests.RANGE];
            writeHeader(request, id, opcode, flags);
            if (writeEntry(request, SIZE, words[at + Requests.ADDRESS], range) == 0) {
                Memory.putInt(request, ENTRY_COUNT, 0);
            }
            if (Requests.upper(opcode) > Opcode.READ) {
                writeRare(request, words, at, Requests.upper(opcode));
            }
            request += step;
            id += RequestId.NEXT_TICKET;
            at += Requests.SEND_WORDS;
        } while (at != end && words[at + Requests.HEADER] == header);
        return at;
    }

    // Stores are much of a request's cost, so neighbouring fields go as one word.

    /** {@code opcode}, and below it a {@code num_sge} of 1. */
    private static long opcodeWord(long header) {
        return Requests.pair(RequestId.opcode(header), 1);
    }

    /** {@code imm_data}, and below it {@code send_flags}. */
    private long flagsWord(long header) {
        int flags = Requests.flags(header);
        return Requests.pair(
                Requests.upper(header),
                Opcode.fetches(RequestId.opcode(header)) ? flags & ~orderingFlag : flags | orderingFlag);
    }

    private static void writeHeader(long request, long id, long opcodeWord, long flagsWord) {
        Memory.putLong(request, ID, id);
        Memory.putLong(request, ENTRY_COUNT, opcodeWord);
        Memory.putLong(request, FLAGS, flagsWord);
    }

    /** A datagram's handle, number and key lie where a write's address and key do. */
    private static void writeRemote(long request, long remoteAddress, long remoteKey) {
        Memory.putLong(request, RDMA + ibv_send_wr.wr.rdma.remote_addr$offset(), remoteAddress);
        Memory.putLong(request, RDMA + ibv_send_wr.wr.rdma.rkey$offset(), remoteKey);
    }

    private static void writeRare(long request, long[] words, int at, int opcode) {
        long remoteKey = words[at + Requests.REMOTE_KEY];
        if (opcode == Opcode.BIND) {
            long range = BIND + ibv_send_wr.bind_mw.bind_info$offset();
            Memory.putLong(request, BIND + ibv_send_wr.bind_mw.mw$offset(), words[at + Requests.REMOTE_ADDRESS]);
            Memory.putInt(request, BIND + ibv_send_wr.bind_mw.rkey$offset(), Requests.upper(remoteKey));
            Memory.putLong(request, range + ibv_mw_bind_info.mr$offset(), words[at + Requests.SWAP]);
            Memory.putLong(request, range + ibv_mw_bind_info.addr$offset(), words[at + Requests.ADDRESS]);
            Memory.putLong(request, range + ibv_mw_bind_info.length$offset(), words[at + Requests.OPERAND]);
            Memory.putInt(request, range + ibv_mw_bind_info.mw_access_flags$offset(), (int) remoteKey);
        } else if (Opcode.fetches(opcode)) {
            Memory.putLong(request, ATOMIC + ibv_send_wr.wr.atomic.compare_add$offset(), words[at + Requests.OPERAND]);
            Memory.putLong(request, ATOMIC + ibv_send_wr.wr.atomic.swap$offset(), words[at + Requests.SWAP]);
            Memory.putInt(request, ATOMIC + ibv_send_wr.wr.atomic.rkey$offset(), (int) remoteKey);
        }
    }
}
