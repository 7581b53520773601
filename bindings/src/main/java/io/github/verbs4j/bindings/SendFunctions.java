package io.github.verbs4j.bindings;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.github.verbs4j.bindings.generated.ibv_qp_ex;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/**
 * The {@code ibv_wr_*} functions of one {@code ibv_qp_ex}. Call only those that it was created with. A post is
 * {@link #start}, then for each request {@link #next} and the calls that describe it, and then {@link #complete}. None
 * allocates.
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
    private final MemorySegment read;
    private final MemorySegment write;
    private final MemorySegment writeWithImmediate;
    private final MemorySegment setRange;
    private final MemorySegment setDestination;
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
        start = function(ibv_qp_ex.wr_start$offset());
        complete = function(ibv_qp_ex.wr_complete$offset());
        abort = function(ibv_qp_ex.wr_abort$offset());
        read = function(ibv_qp_ex.wr_rdma_read$offset());
        write = function(ibv_qp_ex.wr_rdma_write$offset());
        writeWithImmediate = function(ibv_qp_ex.wr_rdma_write_imm$offset());
        setRange = function(ibv_qp_ex.wr_set_sge$offset());
        setDestination = function(ibv_qp_ex.wr_set_ud_addr$offset());
        atomicWrite = function(ibv_qp_ex.wr_atomic_write$offset());
        // wr_flush comes next, and only since rdma-core 45, so it is not read until it is needed.
        flushSlot = field(ibv_qp_ex.wr_atomic_write$offset()) + Long.BYTES;
    }

    private long field(long generatedOffset) {
        return queuePair + Platform.current().offset(ibv_qp_ex.layout(), generatedOffset);
    }

    private MemorySegment function(long generatedOffset) {
        return InlineVerbs.function(field(generatedOffset));
    }

    /** {@code ibv_wr_start}, which takes the provider's lock. */
    public void start() {
        recover();
        call(start, queuePair, 0, 0, 0, 0, 0);
        started = true;
    }

    /** Gives the next request its id and its {@code send_flags}. */
    public void next(long requestId, int sendFlags) {
        Memory.putLong(id, requestId);
        Memory.putInt(flags, sendFlags);
    }

    /** {@code ibv_wr_rdma_read}. */
    public void read(int key, long address) {
        call(read, queuePair, key, address, 0, 0, 0);
    }

    /** {@code ibv_wr_rdma_write}. */
    public void write(int key, long address) {
        call(write, queuePair, key, address, 0, 0, 0);
    }

    /** {@code ibv_wr_rdma_write_imm}. */
    public void writeWithImmediate(int key, long address, int immediate) {
        call(writeWithImmediate, queuePair, key, address, immediate, 0, 0);
    }

    /** {@code ibv_wr_set_sge}. */
    public void setRange(int key, long address, int length) {
        call(setRange, queuePair, key, address, length, 0, 0);
    }

    /** {@code ibv_wr_set_ud_addr}. */
    public void setDestination(long addressHandle, int number, int queueKey) {
        call(setDestination, queuePair, addressHandle, number, queueKey, 0, 0);
    }

    /** {@code ibv_wr_atomic_write} of the 8 bytes at {@code value}. */
    public void atomicWrite(int key, long address, long value) {
        call(atomicWrite, queuePair, key, address, value, 0, 0);
    }

    /** {@code ibv_wr_flush} of a range. {@code placement} is an {@code ibv_placement_type}. */
    public void flush(int key, long address, long length, int placement) {
        if (flush.address() == 0) {
            flush = InlineVerbs.function(flushSlot);
        }
        call(flush, queuePair, key, address, length, placement, FLUSH_RANGE);
    }

    /** {@code ibv_wr_complete}. Returns 0 if all the requests have been posted, or an errno if none has. */
    public int complete() {
        int result = call(complete, queuePair, 0, 0, 0, 0, 0);
        started = false;
        return result;
    }

    /** Frees the provider's lock, if a post was cut short. Call it before any other way of posting. */
    public void recover() {
        if (started) {
            call(abort, queuePair, 0, 0, 0, 0, 0);
            started = false;
        }
    }

    private static int call(
            MemorySegment function, long first, long second, long third, long fourth, long fifth, long sixth) {
        try {
            return (int) (long) CALL.invokeExact(function, first, second, third, fourth, fifth, sixth);
        } catch (Throwable thrown) {
            throw NativeCall.rethrow(thrown);
        }
    }
}
