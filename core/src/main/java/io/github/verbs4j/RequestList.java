package io.github.verbs4j;

import io.github.verbs4j.bindings.FastPath;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_recv_wr;
import io.github.verbs4j.bindings.generated.ibv_sge;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;

/**
 * A chain of native work requests, laid out once and refilled in place. Before each are its caller's id and its
 * {@link RequestNote}, and after it its scatter list. On its own it holds receives; an {@code ibv_send_wr} starts with
 * the same four fields.
 *
 * <p>A request is written past the end of the list, each field as soon as it is checked, which keeps few values alive
 * for the JIT. It joins the list last of all, so a refused request leaves the list as it was.
 */
sealed class RequestList permits SendList {

    static final long SCATTER_COUNT = ibv_recv_wr.num_sge$offset();

    private static final long CALLERS_ID = 0;
    private static final long NOTE = Long.BYTES;

    /** Where the C struct starts in an item. Offsets of its fields are added to this. */
    static final long REQUEST = 2L * Long.BYTES;

    private static final long ID = REQUEST + ibv_recv_wr.wr_id$offset();
    private static final long NEXT = REQUEST + ibv_recv_wr.next$offset();
    private static final long RECEIVE_ENTRIES = REQUEST + ibv_recv_wr.sizeof();
    private static final long ENTRY_SIZE = ibv_sge.sizeof();
    private static final long RECEIVE = RequestId.kind(Operation.RECEIVE);

    final QueueLimits limits;
    final ProtectionDomain domain;
    final int capacity;
    final int[] further;
    final long first;
    final long stride;

    int count;
    boolean hasFurther;

    /** The collector frees it, so a list that outlives its queue is harmless. Each access ends with a fence. */
    private final MemorySegment memory;

    private final long entries;

    /**
     * What the requests name, to be checked again when they are posted. A list that is filled under its queue's guard
     * needs none.
     */
    private final Loan[] loans;

    private final boolean guarded;
    private int loanCount;

    /** The {@link Loan#id} that was last checked, or 0. Requests tend to name what the one before did. */
    private long admitted;

    RequestList(ProtectionDomain domain, QueueLimits limits, int capacity, boolean guarded) {
        this(domain, limits, capacity, guarded, RECEIVE_ENTRIES);
    }

    /** {@code entries} is where the scatter list starts in an item. */
    RequestList(ProtectionDomain domain, QueueLimits limits, int capacity, boolean guarded, long entries) {
        this.domain = domain;
        this.limits = limits;
        this.capacity = capacity;
        this.entries = entries;
        this.guarded = guarded;
        further = new int[capacity * limits.furtherSerials()];
        loans = new Loan[guarded ? 0 : capacity * (limits.furtherSerials() + 1)];
        stride = entries + limits.scatter() * ENTRY_SIZE;
        memory = Arena.ofAuto().allocate(capacity * stride + Long.BYTES, 64);
        first = memory.address();
        for (int i = 0; i < capacity; i++) {
            Memory.putLong(item(i), NEXT, item(i + 1) + REQUEST);
            Memory.putLong(item(i), REQUEST + ibv_recv_wr.sg_list$offset(), item(i) + entries);
        }
        Reference.reachabilityFence(memory);
    }

    final long item(int index) {
        return first + index * stride;
    }

    static long callersId(long item) {
        return Memory.getLong(item, CALLERS_ID);
    }

    static long note(long item) {
        return Memory.getLong(item, NOTE);
    }

    static void setNativeId(long item, long id) {
        Memory.putLong(item, ID, id);
    }

    final void addReceive(long id, MemoryRegion region, long offset, int length) {
        long item = begin(id);
        writeEntry(item, RECEIVE_ENTRIES, region, region.locate(offset, length, true), length);
        Memory.putInt(item, REQUEST + SCATTER_COUNT, entryCount(length));
        append(item, RECEIVE, region.loan);

        Reference.reachabilityFence(this);
    }

    /** To some adapters an entry of length 0 means 2 GiB, so an empty request has none. */
    static int entryCount(int length) {
        return length == 0 ? 0 : 1;
    }

    /** Returns the item after the last, for the caller to fill in and then {@link #append}. */
    final long begin(long id) {
        if (count == capacity) {
            throw full();
        }
        long item = item(count);
        Memory.putLong(item, CALLERS_ID, id);
        return item;
    }

    /** Makes the last check, and only then makes the item a part of the list. */
    final void append(long item, long kind, Loan loan) {
        Memory.putLong(item, NOTE, RequestNote.of(kind, loan.serial()));
        admit(loan);
        count++;
    }

    private IllegalStateException full() {
        return new IllegalStateException("The batch is full, at " + capacity + " requests. Post it first.");
    }

    private void admit(Loan loan) {
        if (loan.id != admitted || loan.lentTo == null) {
            loan.requireLentTo(domain);
            // What was kept from before the last clearing is not named after all.
            loanCount = count == 0 ? 0 : loanCount;
            remember(loan);
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private void remember(Loan loan) {
        admitted = loan.id;
        if (guarded) {
            return;
        }
        // A batch tends to name what it did last time, and a store of a reference costs a barrier of the collector.
        if (loans[loanCount] != loan) {
            loans[loanCount] = loan;
        }
        loanCount++;
    }

    /** Notes that the last request names something more, which has been checked. */
    final void name(Loan loan) {
        long item = item(count - 1);
        further[(count - 1) * limits.furtherSerials() + RequestNote.furtherCount(note(item))] = loan.serial();
        Memory.putLong(item, NOTE, note(item) + RequestNote.ONE_FURTHER);
        hasFurther = true;
        remember(loan);
    }

    /** Adds a scatter entry to the last request. */
    final void extend(MemoryRegion region, long offset, int length) {
        if (count == 0) {
            throw new IllegalStateException("The batch has no request to add a scatter entry to");
        }
        long item = item(count - 1);
        Operation operation = RequestId.operation(note(item));
        region.loan.requireLentTo(domain);
        long address = region.locate(offset, length, operation == Operation.RECEIVE || operation == Operation.READ);
        int used = Memory.getInt(item, REQUEST + SCATTER_COUNT);
        if (used == limits.scatter() || RequestNote.furtherCount(note(item)) == limits.furtherSerials()) {
            throw new IllegalArgumentException("A request on this queue has at most " + limits.scatter()
                    + " scatter entries. Raise maxScatter when creating it.");
        }
        long total = length;
        for (int i = 0; i < used; i++) {
            total += Memory.getInt(item, entries + i * ENTRY_SIZE + ibv_sge.length$offset());
        }
        checkExtension(item, operation, total);
        if (length > 0) {
            writeEntry(item, entries + used * ENTRY_SIZE, region, address, length);
            Memory.putInt(item, REQUEST + SCATTER_COUNT, used + 1);
            name(region.loan);
        }
        Reference.reachabilityFence(this);
    }

    /** Checks that the last request may grow to {@code total} bytes. */
    void checkExtension(long item, Operation operation, long total) {
        limits.checkSend(total, false);
    }

    static void writeEntry(long item, long entry, MemoryRegion region, long address, int length) {
        Memory.putLong(item, entry + ibv_sge.addr$offset(), address);
        Memory.putLong(item, entry + ibv_sge.length$offset(), pair(length, region.localKey));
    }

    /** Two neighbouring fields as one little-endian word. Stores are much of the cost of a request. */
    static long pair(int first, int second) {
        return Integer.toUnsignedLong(first) | ((long) second << Integer.SIZE);
    }

    /** Checks, under the queue's guard, that nothing was closed since it was added. */
    final void requireLoans() {
        for (int i = 0; i < loanCount; i++) {
            loans[i].requireLentTo(domain);
        }
    }

    final boolean endsReported() {
        return RequestId.isReported(note(item(count - 1)));
    }

    /** Hands the list to a provider, and returns its errno. */
    final int post(MemorySegment function, long queue) {
        long last = item(count - 1);
        Memory.putLong(last, NEXT, 0);
        int result = FastPath.post(function, queue, first + REQUEST, refusedSlot());
        Memory.putLong(last, NEXT, last + stride + REQUEST);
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
        return item(capacity);
    }

    final void clear() {
        count = 0;
        hasFurther = false;
        // A list that names one region over and over then never leaves the shortest path.
        if (loanCount > 1) {
            loanCount = 0;
            admitted = 0;
        }
    }
}
