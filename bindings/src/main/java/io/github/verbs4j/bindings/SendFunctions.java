package io.github.verbs4j.bindings;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.github.verbs4j.bindings.generated.ibv_qp_ex;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/**
 * The {@code ibv_wr_*} functions of one {@code ibv_qp_ex}. Call only those that it was created with. Each method posts
 * one request, allocates nothing, and returns 0 or an errno.
 */
public final class SendFunctions {
    private static final int FLUSH_RANGE = 0;

    /** A callee ignores the registers that it does not declare, so one handle serves them all. */
    private static final MethodHandle CALL = Linker.nativeLinker()
            .downcallHandle(
                    FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));

    private final long queuePair;
    private final long id;
    private final long flags;
    private final MemorySegment start;
    private final MemorySegment complete;
    private final MemorySegment abort;
    private final MemorySegment atomicWrite;
    private final long flushSlot;
    private MemorySegment flush = MemorySegment.NULL;

    /** Whether the provider's lock is held, as it stays if an {@link Error} ends a post. */
    private boolean started;

    /** An {@code ibv_qp_ex} starts with its {@code ibv_qp}. */
    public SendFunctions(long queuePair) {
        this.queuePair = queuePair;
        id = field(ibv_qp_ex.wr_id$offset());
        flags = field(ibv_qp_ex.wr_flags$offset());
        start = InlineVerbs.function(field(ibv_qp_ex.wr_start$offset()));
        complete = InlineVerbs.function(field(ibv_qp_ex.wr_complete$offset()));
        abort = InlineVerbs.function(field(ibv_qp_ex.wr_abort$offset()));
        atomicWrite = InlineVerbs.function(field(ibv_qp_ex.wr_atomic_write$offset()));
        // wr_flush comes next, and only since rdma-core 45, so it is not read until it is needed.
        flushSlot = field(ibv_qp_ex.wr_atomic_write$offset()) + Long.BYTES;
    }

    private long field(long generatedOffset) {
        return queuePair + Platform.current().offset(ibv_qp_ex.layout(), generatedOffset);
    }

    /** {@code ibv_wr_atomic_write} of the 8 bytes at {@code value}. */
    public int atomicWrite(long requestId, int sendFlags, int key, long address, long value) {
        return post(atomicWrite, requestId, sendFlags, key, address, value, 0);
    }

    /** {@code ibv_wr_flush} of a range. {@code placement} is an {@code ibv_placement_type}. */
    public int flush(long requestId, int sendFlags, int key, long address, long length, int placement) {
        if (flush.address() == 0) {
            flush = InlineVerbs.function(flushSlot);
        }
        return post(flush, requestId, sendFlags, key, address, length, placement);
    }

    /** Frees the provider's lock, if a post was cut short. Call it before any other way of posting. */
    public void recover() {
        if (started) {
            call(abort, 0, 0, 0, 0);
            started = false;
        }
    }

    private int post(
            MemorySegment builder, long requestId, int sendFlags, int key, long address, long third, int fourth) {
        recover();
        Memory.putLong(id, requestId);
        Memory.putInt(flags, sendFlags);
        call(start, 0, 0, 0, 0);
        started = true;
        call(builder, key, address, third, fourth);
        int result = call(complete, 0, 0, 0, 0);
        started = false;
        return result;
    }

    private int call(MemorySegment function, long first, long second, long third, long fourth) {
        try {
            return (int) (long) CALL.invokeExact(function, queuePair, first, second, third, fourth, (long) FLUSH_RANGE);
        } catch (Throwable thrown) {
            throw NativeCall.rethrow(thrown);
        }
    }
}
