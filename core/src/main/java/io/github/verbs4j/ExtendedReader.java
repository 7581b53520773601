package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_SUCCESS;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_WITH_IMM;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_WITH_INV;

import io.github.verbs4j.bindings.FastPath;
import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_cq_ex;
import io.github.verbs4j.bindings.generated.ibv_poll_cq_attr;
import io.github.verbs4j.bindings.generated.ibv_wc;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.support.Errno;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Set;

/**
 * Polls an {@code ibv_cq_ex} that has optional fields, and copies each completion out, so that no handler runs under
 * the provider's lock.
 *
 * <p>An extended queue with no optional field is polled with {@code ibv_poll_cq} instead. That is one native call in
 * place of several for each completion, and it avoids the phantom completions that this loop gets from rxe in rdma-core
 * 44. rxe has no optional field, so it never comes here.
 */
final class ExtendedReader {
    static final long STRIDE = ibv_wc.sizeof() + (long) CompletionField.values().length * Long.BYTES;

    private static final long POLL_ATTRIBUTES =
            ibv_poll_cq_attr.allocate(Arena.global()).address();

    private final long cq;
    private final MemorySegment start;
    private final MemorySegment next;
    private final MemorySegment end;
    private final MemorySegment vendorError;
    private final MemorySegment queuePair;
    private final MemorySegment opcode;
    private final MemorySegment byteCount;
    private final MemorySegment flags;
    private final MemorySegment immediate;
    private final MemorySegment sourceQueuePair;
    private final MemorySegment sourceLid;
    private final MemorySegment serviceLevel;
    private final MemorySegment[] optionalReaders;
    private final long[] optionalOffsets;

    /** Throws if the provider left out a reader that it was asked for, which to call would crash. */
    ExtendedReader(Context context, long cq, Set<CompletionField> fields) {
        this.cq = cq;
        start = function(context, ibv_cq_ex.start_poll$offset());
        next = function(context, ibv_cq_ex.next_poll$offset());
        end = function(context, ibv_cq_ex.end_poll$offset());
        vendorError = function(context, ibv_cq_ex.read_vendor_err$offset());
        queuePair = function(context, ibv_cq_ex.read_qp_num$offset());
        opcode = function(context, ibv_cq_ex.read_opcode$offset());
        byteCount = function(context, ibv_cq_ex.read_byte_len$offset());
        flags = function(context, ibv_cq_ex.read_wc_flags$offset());
        immediate = function(context, ibv_cq_ex.read_imm_data$offset());
        sourceQueuePair = function(context, ibv_cq_ex.read_src_qp$offset());
        sourceLid = function(context, ibv_cq_ex.read_slid$offset());
        serviceLevel = function(context, ibv_cq_ex.read_sl$offset());
        optionalReaders =
                fields.stream().map(field -> function(context, slot(field))).toArray(MemorySegment[]::new);
        optionalOffsets = fields.stream().mapToLong(ExtendedReader::offset).toArray();
    }

    private MemorySegment function(Context context, long slot) {
        MemorySegment function = InlineVerbs.function(cq + slot);
        if (function.address() == 0) {
            throw Errors.lacks(context, "all of these completion fields", "ibv_create_cq_ex");
        }
        return function;
    }

    private static long slot(CompletionField field) {
        return switch (field) {
            case TIMESTAMP -> ibv_cq_ex.read_completion_ts$offset();
            case WALL_CLOCK -> ibv_cq_ex.read_completion_wallclock_ns$offset();
            case VLAN -> ibv_cq_ex.read_cvlan$offset();
            case FLOW_TAG -> ibv_cq_ex.read_flow_tag$offset();
        };
    }

    /** Where a field is in an entry of a {@link CompletionBuffer}. */
    @SuppressWarnings("EnumOrdinal")
    static long offset(CompletionField field) {
        return ibv_wc.sizeof() + (long) field.ordinal() * Long.BYTES;
    }

    /** As {@code ibv_poll_cq}. */
    int poll(CompletionBuffer buffer, int limit) {
        int result = FastPath.startPoll(start, cq, POLL_ATTRIBUTES);
        if (result != 0) {
            return result == Errno.ENOENT.value() || result == Errno.EBUSY.value() ? 0 : -Math.abs(result);
        }
        int count = 0;
        try {
            do {
                copy(buffer.first + buffer.stride * count++);
            } while (count < limit && read(next) == 0);
        } finally {
            read(end);
        }
        return count;
    }

    private void copy(long entry) {
        long id = Memory.getLong(cq + ibv_cq_ex.wr_id$offset());
        int status = Memory.getInt(cq + ibv_cq_ex.status$offset());
        boolean success = status == IBV_WC_SUCCESS();
        for (long word = 0; word < ibv_wc.sizeof(); word += Long.BYTES) {
            Memory.putLong(entry + word, 0);
        }
        Memory.putLong(entry + ibv_wc.wr_id$offset(), id);
        Memory.putInt(entry + ibv_wc.status$offset(), status);
        Memory.putInt(entry + ibv_wc.qp_num$offset(), read(queuePair));
        if (!success) {
            Memory.putInt(entry + ibv_wc.vendor_err$offset(), read(vendorError));
            return;
        }
        if (RequestId.operation(id) == Operation.RECEIVE) {
            copyReceive(entry);
        }
        for (int i = 0; i < optionalReaders.length; i++) {
            Memory.putLong(entry + optionalOffsets[i], FastPath.onCurrent(optionalReaders[i], cq));
        }
    }

    private void copyReceive(long entry) {
        int present = read(flags);
        Memory.putInt(entry + ibv_wc.wc_flags$offset(), present);
        Memory.putInt(entry + ibv_wc.byte_len$offset(), read(byteCount));
        if ((present & (IBV_WC_WITH_IMM() | IBV_WC_WITH_INV())) != 0) {
            Memory.putInt(entry + ibv_wc.opcode$offset(), read(opcode));
            Memory.putInt(entry + ibv_wc.imm_data$offset(), read(immediate));
        }
        Memory.putInt(entry + ibv_wc.src_qp$offset(), read(sourceQueuePair));
        Memory.putShort(entry + ibv_wc.slid$offset(), (short) read(sourceLid));
        Memory.putByte(entry + ibv_wc.sl$offset(), (byte) read(serviceLevel));
    }

    private int read(MemorySegment function) {
        return (int) FastPath.onCurrent(function, cq);
    }
}
