package io.github.verbs4j;

import io.github.verbs4j.error.QueueFullException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.Guard;
import io.github.verbs4j.internal.support.Ranges;
import java.lang.foreign.MemorySegment;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One send or receive queue of a provider: its guard, its ledger, and the call that posts to it. */
final class NativeQueue extends Guard {
    /** A provider's function for posting, and the object that it takes. */
    record Entry(String verb, MemorySegment function, long handle) {}

    final Ledger ledger;
    final QueueLimits limits;
    final CompletionQueue completions;

    private final RequestQueue owner;
    private final String verb;
    private final MemorySegment function;
    private final long handle;

    /** The list for requests that are posted singly, which only the guard's holder touches. */
    private final RequestList single;

    private @Nullable Supplier<RuntimeException> refusal;
    private boolean refusalIsFinal;

    /** Stands for the time since the last flush, in which a request runs only if all before it did. Under the guard. */
    Object epoch = new Object();

    private int unsignalled;
    private int maxUnsignalled;

    /** The completion queue must have room reserved. It starts out with {@code refusal}, as in {@link #refuse}. */
    NativeQueue(
            RequestQueue owner,
            Entry entry,
            RequestList single,
            CompletionQueue completions,
            @Nullable Supplier<RuntimeException> refusal) {
        this.owner = owner;
        verb = entry.verb();
        function = entry.function();
        handle = entry.handle();
        this.single = single;
        this.completions = completions;
        this.refusal = refusal;
        limits = single.limits;
        maxUnsignalled = limits.depth() / 2;
        ledger = new Ledger(owner, limits.depth(), limits.furtherSerials(), !(owner instanceof SharedReceiveQueue));
    }

    /** Makes the queue known to its completion queue and domain, once its owner is whole. */
    void join() {
        completions.poller.attach(ledger);
        owner.domain.queues.add(this);
    }

    int space() {
        return limits.depth() - ledger.outstanding();
    }

    /**
     * Takes the guard, and lends the empty list for one request. Follow it with {@link #submit}, and always
     * {@link #exit}.
     */
    RequestList claim() {
        enterReady();
        single.clear();
        return single;
    }

    SendList claimSend() {
        return (SendList) claim();
    }

    void post(RequestList requests) {
        enterReady();
        try {
            requests.requireLoans();
            submit(requests);
            requests.clear();
        } finally {
            exit();
        }
    }

    private void enterReady() {
        enter();
        if (refusal != null) {
            prepare();
        }
    }

    private void prepare() {
        exit();
        owner.prepareToPost(this);
        enter();
        Supplier<RuntimeException> still = refusal;
        if (still != null) {
            exit();
            throw still.get();
        }
    }

    /** Posts requests that are not empty. The caller holds the guard. */
    void submit(RequestList requests) {
        if (!ledger.hasRoomFor(requests.count)) {
            throw full(requests.count);
        }
        ledger.enter(requests);

        unsignalled = requests.endsReported() ? 0 : limitRun((SendList) requests);
        int result = requests.post(function, handle);
        if (result != 0) {
            throw refused(requests, result);
        }
    }

    /** Unsignalled requests keep their slots until a later one completes, so a long run of them ends in a signal. */
    private int limitRun(SendList requests) {
        int run = requests.unsignalledRun(unsignalled);
        if (run <= maxUnsignalled) {
            return run;
        }
        requests.signalLast();
        return 0;
    }

    private QueueFullException full(int count) {
        return new QueueFullException(owner + " has room for " + space() + " more of its " + limits.depth()
                + " requests, not " + count + " (" + verb + "). Poll its completions first.");
    }

    private VerbsException refused(RequestList requests, int result) {
        int count = requests.count;
        int accepted = requests.takeAccepted();
        ledger.withdraw(count - accepted);
        requests.clear();
        unsignalled = maxUnsignalled;
        int failure = -Math.abs(result);
        return Errors.failure(
                failure,
                verb,
                owner,
                Errors.usualCause(failure) + " The first " + accepted + " of " + count + " requests were posted.");
    }

    /** Checks the size of a new batch, and signals often enough from now on that it can always come to fit. */
    int admitBatch(int capacity) {
        owner.lifetime.requireOpen();
        Ranges.check("The capacity of a batch for " + owner, capacity, 1, limits.depth());
        enter();
        try {
            if (unsignalled > limits.depth() - capacity) {
                throw new IllegalStateException("A batch of " + capacity + " might never fit behind the " + unsignalled
                        + " unsignalled requests of " + owner + ". Post a signalled request first.");
            }
            maxUnsignalled = Math.min(maxUnsignalled, limits.depth() - capacity);
            return capacity;
        } finally {
            exit();
        }
    }

    /** Sets why posts are refused, or with null lets them through. No post is in progress when this returns. */
    void refuse(@Nullable Supplier<RuntimeException> reason) {
        refuse(reason, false);
    }

    void refuseForGood(Supplier<RuntimeException> reason) {
        refuse(reason, true);
    }

    private void refuse(@Nullable Supplier<RuntimeException> reason, boolean forGood) {
        enter();
        if (forGood || !refusalIsFinal) {
            refusal = reason;
            refusalIsFinal = forGood;
        }
        exit();
    }

    /** Ends every outstanding request, once the device has let go of them and posts are refused. */
    void flush() {
        completions.poller.flush(ledger);
        enter();
        unsignalled = 0;
        epoch = new Object();
        exit();
    }

    void leave() {
        flush();
        completions.poller.detach(ledger);
        owner.domain.queues.remove(this);
    }

    /** Leaves a hold on {@code loan} until the requests that name it have retired. */
    void holdWhileNamed(Loan loan) {
        int[] tickets;
        enter();
        try {
            tickets = ledger.tickets(ticket -> ledger.names(ticket, loan.serial()));
        } finally {
            exit();
        }
        if (tickets.length > 0) {
            completions.poller.hold(loan, ledger, tickets);
        }
    }

    QueueCounters counters() {
        return new QueueCounters(limits.depth(), ledger.outstanding(), ledger.posted(), ledger.failures);
    }
}
