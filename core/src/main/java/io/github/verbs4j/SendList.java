package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_ACCESS_REMOTE_READ;
import static io.github.verbs4j.bindings.generated.Constants.IBV_SEND_INLINE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_SEND_SIGNALED;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_mw_bind_info;
import io.github.verbs4j.bindings.generated.ibv_send_wr;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.support.Ranges;
import java.lang.ref.Reference;

/** A chain of {@code ibv_send_wr}. Each method appends one request, and writes every field that its opcode reads. */
final class SendList extends RequestList {
    private static final long FLAGS = REQUEST + ibv_send_wr.send_flags$offset();
    private static final long RDMA = REQUEST + ibv_send_wr.wr$offset() + ibv_send_wr.wr.rdma$offset();
    private static final long ATOMIC = REQUEST + ibv_send_wr.wr$offset() + ibv_send_wr.wr.atomic$offset();
    private static final long DATAGRAM = REQUEST + ibv_send_wr.wr$offset() + ibv_send_wr.wr.ud$offset();
    private static final long BIND = REQUEST + ibv_send_wr.bind_mw$offset();

    /** The room in the peer's buffer, should a scatter list grow. It is kept in a field that only atomics have. */
    private static final long REMOTE_ROOM = ATOMIC + ibv_send_wr.wr.atomic.swap$offset();

    private static final long ENTRIES = REQUEST + ibv_send_wr.sizeof();

    private final int maxMessage;
    private final int maxInline;

    /** The flag that every send and write must have and no read may, if the driver has such a rule. */
    private final int orderingFlag;

    SendList(ProtectionDomain domain, QueueLimits limits, int capacity, boolean guarded) {
        super(domain, limits, capacity, guarded, ENTRIES);
        maxMessage = limits.message();
        maxInline = Math.min(limits.inline(), maxMessage);
        orderingFlag = Quirks.of(domain.context()).orderingFlag();
    }

    /** {@code immediate} is as it goes on the wire. */
    void addSend(long id, Opcode opcode, MemoryRegion region, long offset, int length, int immediate, SendFlags flags) {
        long item = begin(id);
        appendData(item, opcode, region, offset, length, flags, immediate);
        Reference.reachabilityFence(this);
    }

    void addRdma(
            long id,
            Opcode opcode,
            MemoryRegion region,
            long offset,
            int length,
            RemoteBuffer remote,
            long remoteOffset,
            int immediate,
            SendFlags flags) {
        long item = begin(id);
        Memory.putLong(item, RDMA + ibv_send_wr.wr.rdma.remote_addr$offset(), locate(remote, remoteOffset, length));
        Memory.putInt(item, RDMA + ibv_send_wr.wr.rdma.rkey$offset(), remote.key());
        Memory.putLong(item, REMOTE_ROOM, remote.size() - remoteOffset);
        appendData(item, opcode, region, offset, length, flags, immediate);
        Reference.reachabilityFence(this);
    }

    void addAtomic(
            long id,
            Opcode opcode,
            MemoryRegion result,
            long offset,
            RemoteBuffer remote,
            long remoteOffset,
            long operand,
            long swap,
            SendFlags flags) {
        long target = locate(remote, remoteOffset, Long.BYTES);
        if (target % Long.BYTES != 0) {
            throw new IllegalArgumentException("An atomic needs an address aligned to 8 bytes, unlike offset "
                    + remoteOffset + " of the " + remote);
        }
        if (!domain.context().attributes().supportsAtomics()) {
            throw Errors.lacks(domain.context(), "atomics", "ibv_post_send");
        }
        long item = begin(id);
        Memory.putLong(item, ATOMIC + ibv_send_wr.wr.atomic.remote_addr$offset(), target);
        Memory.putLong(item, ATOMIC + ibv_send_wr.wr.atomic.compare_add$offset(), operand);
        Memory.putLong(item, ATOMIC + ibv_send_wr.wr.atomic.swap$offset(), swap);
        Memory.putInt(item, ATOMIC + ibv_send_wr.wr.atomic.rkey$offset(), remote.key());
        appendData(item, opcode, result, offset, Long.BYTES, flags, 0);
        Reference.reachabilityFence(this);
    }

    void addDatagram(
            long id,
            Opcode opcode,
            MemoryRegion region,
            long offset,
            int length,
            Destination to,
            int immediate,
            SendFlags flags) {
        AddressHandle handle = to.handle();
        handle.loan.requireLentTo(domain);
        long item = begin(id);
        Memory.putLong(item, DATAGRAM + ibv_send_wr.wr.ud.ah$offset(), handle.handle);
        Memory.putInt(item, DATAGRAM + ibv_send_wr.wr.ud.remote_qpn$offset(), to.queuePairNumber());
        Memory.putInt(item, DATAGRAM + ibv_send_wr.wr.ud.remote_qkey$offset(), to.queueKey());
        appendData(item, opcode, region, offset, length, flags, immediate);
        name(handle.loan);
        Reference.reachabilityFence(this);
    }

    /** Returns the window as its peer will see it. */
    RemoteBuffer addBind(long id, MemoryWindow window, MemoryRegion region, long offset, long length, int rights) {
        window.loan.requireLentTo(domain);
        long address = region.locate(offset, length, (rights & ~IBV_ACCESS_REMOTE_READ()) != 0);
        if (length == 0 || !region.access().contains(Access.WINDOW_BIND)) {
            throw new IllegalArgumentException(
                    "A window needs at least 1 byte of a region that has Access.WINDOW_BIND");
        }
        int key = window.nextKey();
        long item = addLocal(id, Opcode.BIND, region.loan, 0);
        long range = BIND + ibv_send_wr.bind_mw.bind_info$offset();
        Memory.putLong(item, BIND + ibv_send_wr.bind_mw.mw$offset(), window.handle);
        Memory.putInt(item, BIND + ibv_send_wr.bind_mw.rkey$offset(), key);
        Memory.putLong(item, range + ibv_mw_bind_info.mr$offset(), region.handle);
        Memory.putLong(item, range + ibv_mw_bind_info.addr$offset(), address);
        Memory.putLong(item, range + ibv_mw_bind_info.length$offset(), length);
        Memory.putInt(item, range + ibv_mw_bind_info.mw_access_flags$offset(), rights);
        Reference.reachabilityFence(this);
        return new RemoteBuffer(address, length, key);
    }

    void addInvalidate(long id, MemoryWindow window) {
        addLocal(id, Opcode.INVALIDATE, window.loan, window.key());
        Reference.reachabilityFence(this);
    }

    private long addLocal(long id, Opcode opcode, Loan loan, int key) {
        long item = begin(id);
        describe(item, opcode, 0, SendFlags.NONE, key);
        append(item, opcode.kind(), loan);
        return item;
    }

    private void appendData(
            long item, Opcode opcode, MemoryRegion region, long offset, int length, SendFlags flags, int immediate) {
        writeEntry(item, ENTRIES, region, region.locate(offset, length, opcode.fetches()), length);
        boolean inline = (SendBits.bits(flags) & SendBits.INLINED) != 0;
        if (inline ? opcode.fetches() || length > maxInline : length > maxMessage) {
            throw refusal(opcode, length, inline);
        }
        describe(item, opcode, entryCount(length), flags, immediate);
        append(item, RequestId.kind(opcode.kind(), flags), region.loan);
    }

    private IllegalArgumentException refusal(Opcode opcode, int length, boolean inline) {
        return inline && opcode.fetches()
                ? new IllegalArgumentException("A read or an atomic has no data to send inline")
                : limits.tooLong(length);
    }

    /** In C, {@code opcode} follows {@code num_sge}, and {@code imm_data} follows {@code send_flags}. */
    private void describe(long item, Opcode opcode, int entries, SendFlags flags, int immediate) {
        Memory.putLong(item, REQUEST + SCATTER_COUNT, pair(entries, opcode.code()));
        int code = SendBits.code(flags);
        Memory.putLong(item, FLAGS, pair(opcode.fetches() ? code & ~orderingFlag : code | orderingFlag, immediate));
    }

    private static long locate(RemoteBuffer remote, long offset, long length) {
        if (Ranges.isOutside(offset, length, remote.size())) {
            throw outside(remote, offset, length);
        }
        return remote.address() + offset;
    }

    private static IndexOutOfBoundsException outside(RemoteBuffer remote, long offset, long length) {
        return new IndexOutOfBoundsException(length + " bytes at offset " + offset + " are outside the " + remote);
    }

    @Override
    void checkExtension(long item, Operation operation, long total) {
        boolean rdma = operation == Operation.WRITE || operation == Operation.READ;
        if (!rdma && operation != Operation.SEND) {
            throw new IllegalArgumentException(operation + " takes no scatter list");
        }
        long remoteRoom = Memory.getLong(item, REMOTE_ROOM);
        if (rdma && total > remoteRoom) {
            throw new IndexOutOfBoundsException(
                    total + " bytes do not fit in the " + remoteRoom + " that are left of the remote buffer");
        }
        limits.checkSend(total, (Memory.getInt(item, FLAGS) & IBV_SEND_INLINE()) != 0);
    }

    /** How many requests in a row are unsignalled after these, if {@code before} were. */
    int unsignalledRun(int before) {
        int run = 0;
        while (run < count && !RequestId.isReported(note(item(count - 1 - run)))) {
            run++;
        }
        return run == count ? before + run : run;
    }

    /** Asks for a completion of the last request, which the caller will not see unless it fails. */
    void signalLast() {
        Memory.putInt(item(count - 1), FLAGS, Memory.getInt(item(count - 1), FLAGS) | IBV_SEND_SIGNALED());
    }
}
