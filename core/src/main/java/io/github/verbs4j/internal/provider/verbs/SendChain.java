package io.github.verbs4j.internal.provider.verbs;

import static io.github.verbs4j.bindings.generated.Constants.IBV_QPT_RC;

import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_mw_bind_info;
import io.github.verbs4j.bindings.generated.ibv_send_wr;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.Provider;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.Requests;
import java.lang.foreign.MemorySegment;

/** Posts sends, writes, reads, atomics and binds as {@code ibv_send_wr}. */
sealed class SendChain extends Chain permits XrcChain, FunctionChain {
    /**
     * A word after each work request: the header that its opcode and flags were written for, with one scatter entry. A
     * batch tends to be filled as it was last time, and then those need not be written again.
     */
    private static final long WRITTEN_FOR = ibv_send_wr.sizeof();

    /** Equals no header, as does the 0 of fresh memory: a header is either signalled or marked as unsignalled. */
    private static final long NO_HEADER = 0;

    private static final long SIZE = WRITTEN_FOR + Long.BYTES;
    private static final long FLAGS = ibv_send_wr.send_flags$offset();
    private static final long RDMA = ibv_send_wr.wr$offset() + ibv_send_wr.wr.rdma$offset();
    private static final long ATOMIC = ibv_send_wr.wr$offset() + ibv_send_wr.wr.atomic$offset();
    private static final long TSO = ibv_send_wr.tso$offset();
    private static final long BIND = ibv_send_wr.bind_mw$offset();

    private final Provider provider;
    private final boolean addsFlags;
    private final boolean reliable;

    SendChain(NativeQueue target, MemorySegment function, Provider provider) {
        super(target, function, SIZE);
        this.provider = provider;
        addsFlags = provider.flagsForOutgoing(Integer.MAX_VALUE) != 0;
        reliable = target.queuePairType() == IBV_QPT_RC();
    }

    /** Only a reliable connection has reads to wait for. */
    @Override
    public final boolean canFence(int opcode) {
        return !reliable || provider.canFence(Opcode.fetches(opcode));
    }

    @Override
    public int post(Requests requests, long firstId) {
        long[] words = requests.words;
        long step = stride;
        long request = first - step;
        long id = firstId;
        for (int at = 0, end = requests.count * Requests.SEND_WORDS; at < end; at += Requests.SEND_WORDS) {
            long header = words[at + Requests.HEADER];
            long range = words[at + Requests.RANGE];
            request += step;
            setRanges(
                    request,
                    Requests.sendId(id, header),
                    words[at + Requests.ADDRESS],
                    range,
                    words[at + Requests.REMOTE_ADDRESS],
                    words[at + Requests.REMOTE_KEY]);
            if (needsHeader(request, header, range)) {
                setHeader(request, header, range, requests.scattered);
                setRare(request, words, at, RequestId.opcode(header));
            }
            id += RequestId.NEXT_TICKET;
        }
        if (requests.scattered) {
            // Their counts of scatter entries are about to change.
            for (long changed = first; changed <= request; changed += step) {
                Memory.putLong(changed, WRITTEN_FOR, NO_HEADER);
            }
        }
        return submit(requests, request);
    }

    @Override
    public final void write(long id, long header, long address, long range, long remoteAddress, long remoteKey) {
        int index = written;
        long request = first + index * stride;
        setRanges(request, id, address, range, remoteAddress, remoteKey);
        if (needsHeader(request, header, range)) {
            setHeader(request, header, range, false);
        }
        written = index + 1;
    }

    @Override
    public final void writeConsecutive(
            long firstId, long header, long address, long range, long remoteAddress, long remoteKey, int count) {
        long step = stride;
        long request = first + written * step;
        long distance = remoteAddress - address;
        long local = address;
        for (long id = firstId, end = id + count * RequestId.NEXT_TICKET; id != end; id += RequestId.NEXT_TICKET) {
            setRanges(request, id, local, range, local + distance, remoteKey);
            if (needsHeader(request, header, range)) {
                setHeader(request, header, range, false);
            }
            local += Requests.upper(range);
            request += step;
        }
        written += count;
    }

    @Override
    public final void signalLast(long id) {
        long request = first + (written - 1) * stride;
        Memory.putLong(request, WRITTEN_FOR, NO_HEADER);
        Memory.putInt(request, FLAGS, Memory.getInt(request, FLAGS) | Requests.SIGNALED);
        Memory.putLong(request, ID, id);
    }

    @Override
    public int submit(int count) {
        return submit(count, first + (count - 1) * stride);
    }

    private static boolean needsHeader(long request, long header, long range) {
        return Memory.getLong(request, WRITTEN_FOR) != header || Requests.upper(range) == 0;
    }

    /** A datagram's handle, number and key lie where a write's address and key do. */
    private static void setRanges(long request, long id, long address, long range, long remoteAddress, long remoteKey) {
        Memory.putLong(request, ID, id);
        Memory.putLong(request, RDMA + ibv_send_wr.wr.rdma.remote_addr$offset(), remoteAddress);
        Memory.putLong(request, RDMA + ibv_send_wr.wr.rdma.rkey$offset(), remoteKey);
        writeEntry(request, SIZE, address, range);
    }

    /** Neighbouring fields go as one word: {@code opcode} follows {@code num_sge}, and {@code imm_data} the flags. */
    private void setHeader(long request, long header, long range, boolean scattered) {
        int opcode = RequestId.opcode(header);
        int entries = Requests.upper(range) == 0 ? 0 : 1;
        int flags = Requests.flags(header);
        if (addsFlags && !Opcode.fetches(opcode)) {
            flags |= provider.flagsForOutgoing(scattered ? Integer.MAX_VALUE : Requests.upper(range));
        }
        Memory.putLong(request, WRITTEN_FOR, NO_HEADER);
        Memory.putLong(request, ENTRY_COUNT, Requests.pair(opcode, entries));
        Memory.putLong(request, FLAGS, Requests.pair(Requests.upper(header), flags));
        // Added flags depend on the length as well, so with those a header is written each time.
        if (entries == 1 && opcode <= Opcode.READ && !addsFlags) {
            Memory.putLong(request, WRITTEN_FOR, header);
        }
    }

    private static void setRare(long request, long[] words, int at, int opcode) {
        long remoteKey = words[at + Requests.REMOTE_KEY];
        if (opcode == Opcode.BIND) {
            long range = BIND + ibv_send_wr.bind_mw.bind_info$offset();
            Memory.putLong(request, BIND + ibv_send_wr.bind_mw.mw$offset(), words[at + Requests.REMOTE_ADDRESS]);
            Memory.putInt(request, BIND + ibv_send_wr.bind_mw.rkey$offset(), Requests.upper(remoteKey));
            Memory.putLong(request, range + ibv_mw_bind_info.mr$offset(), words[at + Requests.SWAP]);
            Memory.putLong(request, range + ibv_mw_bind_info.addr$offset(), words[at + Requests.ADDRESS]);
            Memory.putLong(request, range + ibv_mw_bind_info.length$offset(), words[at + Requests.OPERAND]);
            Memory.putInt(request, range + ibv_mw_bind_info.mw_access_flags$offset(), (int) remoteKey);
        } else if (opcode == Opcode.COMPARE_AND_SWAP || opcode == Opcode.FETCH_AND_ADD) {
            Memory.putLong(request, ATOMIC + ibv_send_wr.wr.atomic.compare_add$offset(), words[at + Requests.OPERAND]);
            Memory.putLong(request, ATOMIC + ibv_send_wr.wr.atomic.swap$offset(), words[at + Requests.SWAP]);
            Memory.putInt(request, ATOMIC + ibv_send_wr.wr.atomic.rkey$offset(), (int) remoteKey);
        } else if (opcode == Opcode.SEND_SEGMENTED) {
            Memory.putLong(request, TSO + ibv_send_wr.tso.hdr$offset(), words[at + Requests.REMOTE_ADDRESS]);
            // mss follows hdr_sz, and each has 16 bits.
            Memory.putInt(
                    request,
                    TSO + ibv_send_wr.tso.hdr_sz$offset(),
                    Requests.upper(remoteKey) << Short.SIZE | (int) remoteKey);
        }
    }
}
