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

    SendChain(NativeQueue target, MemorySegment function, int orderingFlag) {
        super(target, function, SIZE);
        this.orderingFlag = orderingFlag;
    }

    @Override
    public int post(Requests requests, long firstId) {
        long[] words = requests.words;
        int end = requests.count * Requests.SEND_WORDS;
        long request = first - stride;
        long id = firstId;
        int at = 0;
        do {
            request += stride;
            write(request, words, at, id);
            id += RequestId.NEXT_TICKET;
            at += Requests.SEND_WORDS;
        } while (at != end);
        return submit(requests, request);
    }

    /**
     * Stores are much of a request's cost, so neighbouring fields go as one word: {@code opcode} follows
     * {@code num_sge}, and {@code imm_data} follows {@code send_flags}. A datagram's handle, number and key lie where a
     * write's address and key do.
     */
    private void write(long request, long[] words, int at, long id) {
        long remoteKey = words[at + Requests.REMOTE_KEY];
        int entries = writeEntry(request, SIZE, words[at + Requests.ADDRESS], words[at + Requests.RANGE]);
        long header = words[at + Requests.HEADER];
        int opcode = RequestId.opcode(header);
        int flags = Requests.flags(header);
        if (orderingFlag != 0) {
            flags = Opcode.fetches(opcode) ? flags & ~orderingFlag : flags | orderingFlag;
        }
        Memory.putLong(request, ID, Requests.sendId(id, header));
        Memory.putLong(request, ENTRY_COUNT, Requests.pair(opcode, entries));
        Memory.putLong(request, FLAGS, Requests.pair(Requests.upper(header), flags));
        Memory.putLong(request, RDMA + ibv_send_wr.wr.rdma.remote_addr$offset(), words[at + Requests.REMOTE_ADDRESS]);
        Memory.putLong(request, RDMA + ibv_send_wr.wr.rdma.rkey$offset(), remoteKey);
        if (opcode > Opcode.READ) {
            writeRare(request, words, at, opcode);
        }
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
