package io.github.verbs4j;

import io.github.verbs4j.bindings.FastPath;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_recv_wr;
import io.github.verbs4j.bindings.generated.ibv_sge;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/**
 * A chain of native work requests, each followed by its scatter list, laid out once and refilled in place. On its own
 * it holds receives; an {@code ibv_send_wr} starts with the same four fields.
 *
 * <p>A method checks everything before it changes anything, so a refused request leaves the list as it was.
 */
sealed class RequestList permits SendList {
    private static final long ID = ibv_recv_wr.wr_id$offset();
    private static final long NEXT = ibv_recv_wr.next$offset();
    private static final long SCATTER_COUNT = ibv_recv_wr.num_sge$offset();
    private static final long ENTRY_SIZE = ibv_sge.sizeof();
    private static final long RECEIVE = RequestId.kind(Operation.RECEIVE, true);

    final QueueLimits limits;
    final ProtectionDomain domain;
    final long[] ids;
    final long[] notes;
    final int[] further;
    final long first;
    final long stride;

    int count;
    boolean hasFurther;

    /** How many of the last requests are unsignalled. */
    int unsignalled;

    /** The collector frees it, so a list that outlives its queue is harmless. Each access ends with a fence. */
    private final MemorySegment memory;

    private final long requestSize;
    private final @Nullable UsedLoans loans;

    /** A list that is filled under its queue's guard need not remember its loans to check them again. */
    RequestList(ProtectionDomain domain, QueueLimits limits, int capacity, boolean guarded) {
        this(domain, limits, capacity, guarded, ibv_recv_wr.sizeof());
    }

    RequestList(ProtectionDomain domain, QueueLimits limits, int capacity, boolean guarded, long requestSize) {
        this.domain = domain;
        this.limits = limits;
        this.requestSize = requestSize;
        ids = new long[capacity];
        notes = new long[capacity];
        further = new int[capacity * limits.furtherSerials()];
        loans = guarded ? null : new UsedLoans(capacity * (limits.furtherSerials() + 1));
        stride = requestSize + limits.scatter() * ENTRY_SIZE;
        memory = Arena.ofAuto().allocate(capacity * stride + Long.BYTES, 64);
        first = memory.address();
        for (int i = 0; i < capacity; i++) {
            Memory.putLong(request(i) + NEXT, request(i + 1));
            Memory.putLong(request(i) + ibv_recv_wr.sg_list$offset(), request(i) + requestSize);
        }
        Reference.reachabilityFence(memory);
    }

    final long request(int index) {
        return first + index * stride;
    }

    final void addReceive(long id, MemoryRegion region, long offset, int length) {
        add(id, RECEIVE, region, region.locate(domain, offset, length, true), length);
        Reference.reachabilityFence(this);
    }

    /** Appends a request whose one scatter entry has been checked, and returns its address. */
    final long add(long id, long kind, MemoryRegion region, long address, int length) {
        long request = add(id, kind, region.loan);
        // To some adapters an entry of length 0 means 2 GiB.
        Memory.putInt(request + SCATTER_COUNT, length == 0 ? 0 : 1);
        writeEntry(request + requestSize, region, address, length);
        return request;
    }

    /** Appends a request that moves no data. */
    final long addEmpty(long id, long kind, Loan loan) {
        long request = add(id, kind, loan);
        Memory.putInt(request + SCATTER_COUNT, 0);
        return request;
    }

    private long add(long id, long kind, Loan loan) {
        int index = count;
        if (index == ids.length) {
            throw full();
        }
        ids[index] = id;
        notes[index] = RequestNote.of(kind, loan.serial);
        if (loans != null) {
            loans.add(loan);
        }
        count = index + 1;
        return request(index);
    }

    private IllegalStateException full() {
        return new IllegalStateException("The batch is full, at " + ids.length + " requests. Post it first.");
    }

    /** Notes that the last request names something more. */
    final void name(Loan loan) {
        int last = count - 1;
        further[last * limits.furtherSerials() + RequestNote.furtherCount(notes[last])] = loan.serial;
        notes[last] += RequestNote.ONE_FURTHER;
        hasFurther = true;
        if (loans != null) {
            loans.add(loan);
        }
    }

    /** Adds a scatter entry to the last request. */
    final void extend(MemoryRegion region, long offset, int length) {
        if (count == 0) {
            throw new IllegalStateException("The batch has no request to add a scatter entry to");
        }
        long request = request(count - 1);
        Operation operation = RequestId.operation(notes[count - 1]);
        long address =
                region.locate(domain, offset, length, operation == Operation.RECEIVE || operation == Operation.READ);
        int entries = Memory.getInt(request + SCATTER_COUNT);
        if (entries == limits.scatter() || RequestNote.furtherCount(notes[count - 1]) == limits.furtherSerials()) {
            throw new IllegalArgumentException("A request on this queue has at most " + limits.scatter()
                    + " scatter entries. Raise maxScatter when creating it.");
        }
        long total = length;
        for (int i = 0; i < entries; i++) {
            total += Memory.getInt(request + requestSize + i * ENTRY_SIZE + ibv_sge.length$offset());
        }
        checkExtension(request, operation, total);
        if (length > 0) {
            writeEntry(request + requestSize + entries * ENTRY_SIZE, region, address, length);
            Memory.putInt(request + SCATTER_COUNT, entries + 1);
            name(region.loan);
        }
        Reference.reachabilityFence(this);
    }

    /** Checks that the last request may grow to {@code total} bytes. */
    void checkExtension(long request, Operation operation, long total) {
        limits.checkMessage(total);
    }

    private static void writeEntry(long entry, MemoryRegion region, long address, int length) {
        Memory.putLong(entry + ibv_sge.addr$offset(), address);
        Memory.putInt(entry + ibv_sge.length$offset(), length);
        Memory.putInt(entry + ibv_sge.lkey$offset(), region.localKey);
    }

    final void setNativeId(int index, long id) {
        Memory.putLong(request(index) + ID, id);
    }

    /** Checks, under the queue's guard, that nothing was closed since it was added. */
    final void requireLoans() {
        if (loans != null) {
            loans.requireLentTo(domain);
        }
    }

    /** Asks for a completion of the last request, which the caller will not see unless it fails. */
    void signalLast() {
        throw new AssertionError("receives are always signalled");
    }

    /** Hands the list to a provider, and returns its errno. */
    final int post(MemorySegment function, long queue) {
        long last = request(count - 1);
        Memory.putLong(last + NEXT, 0);
        int result = FastPath.post(function, queue, first, refusedSlot());
        Memory.putLong(last + NEXT, last + stride);
        Reference.reachabilityFence(this);
        return result;
    }

    /** After a failed post: how many requests the provider took. */
    final int takeAccepted() {
        long refused = Memory.getLong(refusedSlot());
        Memory.putLong(refusedSlot(), 0);
        Reference.reachabilityFence(this);
        // When rxe's doorbell fails, it has queued everything and names no request.
        return refused == 0 ? count : Math.clamp((refused - first) / stride, 0, count);
    }

    private long refusedSlot() {
        return request(ids.length);
    }

    final void clear() {
        count = 0;
        unsignalled = 0;
        hasFurther = false;
        if (loans != null) {
            loans.clear();
        }
    }
}
