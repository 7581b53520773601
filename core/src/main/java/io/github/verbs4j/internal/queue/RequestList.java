package io.github.verbs4j.internal.queue;

import io.github.verbs4j.internal.memory.Loan;
import io.github.verbs4j.internal.memory.Registration;
import io.github.verbs4j.internal.path.QueueLimits;
import io.github.verbs4j.internal.path.Requests;
import java.util.Arrays;

/**
 * Checks requests and stages them for one queue. On its own it holds receives.
 *
 * <p>A request is written past the end of the list, each field as soon as it is checked, which keeps few values alive
 * for the JIT. It joins the list last of all, so a refused request leaves the list as it was.
 */
public sealed class RequestList extends Requests permits SendList, SrdList {
    private static final int RECEIVING = Registration.DEVICE_WRITES | Registration.RECEIVES;

    public final int capacity;

    final QueueLimits limits;
    final Object domain;

    /**
     * What the requests name, to be checked again and noted in the ledger when they are posted: {@code loans[i]} is
     * named by the requests from {@code from[i]} up to {@code until[i]}. A run of requests whose first scatter entries
     * are in one region has one entry.
     */
    private final Loan[] loans;

    private final int[] from;
    private final int[] until;
    private int loanCount;

    /** The entry of the latest run, which has no end yet. */
    private int run;

    /** The {@link Loan#id} of that run, or 0. */
    private long runId;

    // The entry and the id, or 0, of what the last request named beside its region.
    private int secondRun;
    private long secondRunId;

    /** With a capacity of 0 it is the queue's own, in which single requests are staged under the guard. */
    public RequestList(SubmissionQueue queue, int capacity) {
        this(queue, capacity, RECEIVE_WORDS);
    }

    RequestList(SubmissionQueue queue, int capacity, int wordsEach) {
        super(Math.max(capacity, 1), wordsEach, queue.limits.scatter());
        this.capacity = capacity;
        limits = queue.limits;
        domain = queue.domain;
        loans = new Loan[capacity * limits.names()];
        from = new int[loans.length];
        until = new int[loans.length];
    }

    public final void addReceive(long id, Registration region, long offset, int length) {
        stageReceive(nextIndex(), id, region, offset, length);
        append(region);
    }

    final void stageReceive(int index, long id, Registration region, long offset, int length) {
        long address = region.locate(offset, length, RECEIVING);
        long[] request = words;
        int at = index * RECEIVE_WORDS;
        request[at + RANGE] = pair(length, region.localKey);
        request[at + CALLERS_ID] = id;
        request[at + ADDRESS] = address;
    }

    /** The index of the request after the last, for the caller to stage and then {@link #append}. */
    final int nextIndex() {
        if (count == capacity) {
            throw full();
        }
        return count;
    }

    private IllegalStateException full() {
        return new IllegalStateException("The batch is full, at " + capacity + " requests. Post it first.");
    }

    /** Makes the last check, and only then makes the staged request a part of the list. */
    final void append(Loan first) {
        admit(first);
        count++;
    }

    private void admit(Loan first) {
        if (first.id != runId || first.lentTo == null) {
            startRun(first);
        }
    }

    private void startRun(Loan loan) {
        loan.requireLentTo(domain);
        if (count == 0) {
            // A run that was kept from before the list was emptied has no request.
            loanCount = 0;
        }
        until[run] = count;
        run = remember(loan, count);
        runId = loan.id;
    }

    /** Notes that the request at {@code index} names {@code loan}, and returns the entry. */
    @SuppressWarnings("ReferenceEquality")
    private int remember(Loan loan, int index) {
        // A batch tends to name what it did last time, and a store of a reference costs a barrier of the collector.
        if (loans[loanCount] != loan) {
            loans[loanCount] = loan;
        }
        from[loanCount] = index;
        until[loanCount] = index + 1;
        return loanCount++;
    }

    /** As {@link #append(Loan)}, for a request that names something beside its region. */
    final void append(Loan first, Loan second) {
        second.requireLentTo(domain);
        admit(first);
        if (second.id == secondRunId && count > 0 && until[secondRun] == count) {
            until[secondRun]++;
        } else {
            secondRun = remember(second, count);
            secondRunId = second.id;
        }
        count++;
    }

    /** Adds a scatter entry to the last request. */
    public final void extend(Registration region, long offset, int length) {
        if (count == 0) {
            throw new IllegalStateException("The batch has no request to add a scatter entry to");
        }
        int index = count - 1;
        int at = index * wordsEach();
        region.requireLentTo(domain);
        long address = region.locate(offset, length, useOf(at));
        int firstLength = upper(words[at + RANGE]);
        int extras = extraCount(index);
        if ((firstLength == 0 ? 0 : 1 + extras) == limits.scatter()) {
            throw new IllegalArgumentException("A request on this queue has at most " + limits.scatter()
                    + " scatter entries. Raise maxScatter when creating it.");
        }
        long total = (long) firstLength + length;
        for (int extra = 0; extra < extras; extra++) {
            total += upper(extraRange(index, extra));
        }
        checkExtension(at, total);
        if (length > 0) {
            addEntry(index, region, address, pair(length, region.localKey));
        }
    }

    private void addEntry(int index, Registration region, long address, long range) {
        int at = index * wordsEach();
        if (upper(words[at + RANGE]) == 0) {
            remember(region, index);
            words[at + ADDRESS] = address;
            words[at + RANGE] = range;
            return;
        }
        if (!scattered) {
            Arrays.fill(extraCounts, 0);
            scattered = true;
        }
        int place = extraPlace(index, extraCounts[index]);
        // The latest run has the last request in it already.
        if (region.id != runId) {
            remember(region, index);
        }
        extraEntries[place] = address;
        extraEntries[place + 1] = range;
        extraCounts[index]++;
    }

    int wordsEach() {
        return RECEIVE_WORDS;
    }

    /** What the request at {@code at} does with its scatter entries, as for {@link Registration#locate}. */
    int useOf(int at) {
        return RECEIVING;
    }

    /** Checks that the request at {@code at} may grow to {@code total} bytes. */
    void checkExtension(int at, long total) {
        limits.checkLength(total, false);
    }

    /** Checks, under the queue's guard, that nothing was closed since it was added. */
    final void requireLoans() {
        // A list that is not empty names something, and mostly one region, which then needs no loop.
        loans[0].requireLentTo(domain);
        for (int i = 1; i < loanCount; i++) {
            loans[i].requireLentTo(domain);
        }
    }

    final void noteLoans(Ledger ledger) {
        if (loanCount == 1) {
            ledger.note(loans[0], 0, count);
            return;
        }
        for (int i = 0; i < loanCount; i++) {
            ledger.note(loans[i], from[i], i == run ? count : until[i]);
        }
    }

    public final void clear() {
        count = 0;
        scattered = false;
        // A list that names one region over and over keeps its run, and so never leaves the shortest path.
        if (loanCount > 1) {
            loanCount = 0;
            run = 0;
            runId = 0;
            secondRunId = 0;
        }
    }
}
