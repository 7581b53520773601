package io.github.verbs4j.internal.queue;

import io.github.verbs4j.error.QueueFullException;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.memory.Borrower;
import io.github.verbs4j.internal.memory.Loan;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.QueueLimits;
import io.github.verbs4j.internal.path.RequestWriter;
import io.github.verbs4j.internal.support.Guard;
import io.github.verbs4j.internal.support.Latch;
import io.github.verbs4j.internal.support.Ranges;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One send or receive queue, from the posting side: its guard, its ledger and its {@link RequestWriter}.
 *
 * <p>Each way of posting spells out the pattern of {@link Guard#guarded}, which would cost a lambda.
 */
public abstract sealed class SubmissionQueue extends Guard implements Borrower
        permits SendQueue, SrdSendQueue, ReceiveQueue {
    public final QueueLimits limits;

    final Object owner;
    final Object domain;
    final Ledger ledger;

    /** If it stands for a queue pair in the completions of a shared receive queue, that pair's number; else -1. */
    final int sharerNumber;

    /** Set by the poller as the queue attaches, before any post. */
    RequestWriter writer = NoWriter.INSTANCE;

    /** Under the poller's guard. */
    boolean attached;

    private final Poller poller;
    private final NativeQueue target;
    private final Consumer<SubmissionQueue> prepareToPost;

    private volatile @Nullable Supplier<RuntimeException> refusal;
    private volatile boolean closed;

    /** Under the guard. */
    private boolean refusalIsFinal;

    /**
     * It takes no post until it is {@linkplain #attach attached}.
     *
     * @param owner what errors name, and completions give back
     * @param prepareToPost called with no guard held before a post would be refused, and may lift the refusal
     */
    SubmissionQueue(
            Object owner, Object domain, NativeQueue target, Poller poller, Consumer<SubmissionQueue> prepareToPost) {
        super(poller.isWorkers);
        this.owner = owner;
        this.domain = domain;
        this.poller = poller;
        this.prepareToPost = prepareToPost;
        this.target = target;
        limits = target.limits();
        sharerNumber = target.sharedReceives() == 0 ? -1 : target.queuePairNumber();
        ledger = switch (target.kind()) {
            case SHARED_RECEIVES -> new SharedLedger(this, limits.depth(), limits.names());
            case SRD_SENDS, SRD_RECEIVES ->
                new SrdLedger(this, limits.depth(), target.kind().sends());
            default -> new OrderedLedger(this, limits.depth(), target.kind().sends());
        };
    }

    /** Joins its completion queue. From before this call, the owner must be ready to {@link #leave}. */
    public final void attach() {
        poller.attach(this, target);
    }

    public final int space() {
        return limits.depth() - ledger.outstanding();
    }

    public final int outstanding() {
        return ledger.outstanding();
    }

    public final long posted() {
        return ledger.head;
    }

    public final long failures() {
        return ledger.failures;
    }

    /** Posts a list that is not empty, and empties it. */
    public final void post(RequestList requests) {
        Latch latch = enterToPost();
        try {
            beginPost();
            postChecked(requests);
            latch.exit();
        } catch (Throwable thrown) {
            latch.held = FREE;
            throw thrown;
        }
    }

    /** The same, under the guard. */
    final void postChecked(RequestList requests) {
        requests.requireLoans();
        requireRoom(requests.count);
        requests.noteLoans(ledger);
        submit(requests);
        requests.clear();
    }

    /** Posts the one request that has been staged in {@code single}, and names these loans. */
    final void postSingle(RequestList single, Loan first, @Nullable Loan second) {
        first.requireLentTo(domain);
        if (second != null) {
            second.requireLentTo(domain);
        }
        requireRoom(1);
        ledger.note(first, 0, 1);
        if (second != null) {
            ledger.note(second, 0, 1);
        }
        single.count = 1;
        submit(single);
    }

    /** Enters requests in the ledger, and gives them to the device. Their loans have been noted. */
    void submit(RequestList requests) {
        long before = ledger.head;
        int result;
        writer.accepted = 0;
        try {
            result = writer.post(requests, ledger.enter(requests));
        } catch (Throwable thrown) {
            writer.written = writer.submitted;
            ledger.head = before + writer.accepted;
            requests.count = writer.accepted > 0 ? 0 : requests.count;
            throw thrown;
        }
        int count = requests.count;
        requests.count = 0;
        if (result != 0) {
            ledger.head = before + writer.accepted;
            requests.clear();
            throw refused(count, result);
        }
    }

    final Latch enterToPost() {
        prepareIfRefusing();
        return enter();
    }

    final void prepareIfRefusing() {
        if (refusal != null) {
            prepareToPost.accept(this);
        }
    }

    /** The first step of a post, under the guard. It throws if the queue takes none now. */
    abstract void beginPost();

    final boolean isRefusing() {
        return refusal != null;
    }

    final void requireReady() {
        Supplier<RuntimeException> reason = refusal;
        if (reason != null) {
            throw reason.get();
        }
    }

    final void requireRoom(int count) {
        if (!ledger.makeRoom(count)) {
            throw full(count);
        }
    }

    private QueueFullException full(int count) {
        return new QueueFullException(owner + " has room for " + space() + " more of its " + limits.depth()
                + " requests, not " + count + " (" + target.kind().verb() + "). Poll its completions first.");
    }

    final VerbsException refused(int count, int result) {
        int failure = -Math.abs(result);
        return Errors.failure(
                failure,
                target.kind().verb(),
                owner,
                Errors.usualCause(failure) + " The first " + writer.accepted + " of " + count
                        + " requests were posted.");
    }

    /** Checks the size of a new batch, and gets ready for it. */
    public final int admitBatch(int capacity) {
        Ranges.check("The capacity of a batch for " + owner, capacity, 1, limits.depth());
        return guarded(() -> {
            requireOpen();
            admit(capacity);
            return capacity;
        });
    }

    /** Under the guard. */
    abstract void admit(int batchCapacity);

    final void requireOpen() {
        if (closed) {
            throw new ResourceClosedException(owner);
        }
    }

    /** Under the guard: makes the next request check everything anew, as it must after a refusal or a recall. */
    void endRun() {
        ledger.dropUnposted();
    }

    /** Sets why posts are refused, or with null lets them through. No post is in progress when this returns. */
    public void refuse(@Nullable Supplier<RuntimeException> reason) {
        locked(() -> {
            endRun();
            if (!refusalIsFinal) {
                refusal = reason;
            }
        });
    }

    /** As {@link #refuse}, for a reason that will not pass. */
    public final void refuseForGood(Supplier<RuntimeException> reason) {
        locked(() -> {
            endRun();
            if (!closed) {
                refusal = reason;
                refusalIsFinal = true;
            }
        });
    }

    /** Refuses all further posts, as its owner closes. */
    public final void close() {
        refuseForGood(() -> new ResourceClosedException(owner));
        locked(() -> closed = true);
    }

    /**
     * Before the provider resets or destroys the queue: saves the completions that it would purge, if there may be any.
     * That also frees the provider's lock, if an {@link Error} ended a poll that held it.
     */
    public final void collect(boolean expected) {
        if (expected || poller.wasCutShort()) {
            poller.collect();
        }
    }

    /** Ends every outstanding request, once posts are refused and the device has forgotten them. */
    public void flush() {
        poller.flush(this);
        locked(() -> ledger.epoch = new Ledger.Epoch());
    }

    /** Leaves its completion queue, once it is closed and destroyed. It can be repeated. */
    public final void leave() {
        close();
        flush();
        poller.detach(this);
        locked(ledger.uses::clear);
    }

    @Override
    public final boolean isClosed() {
        return closed && ledger.outstanding() == 0;
    }

    @Override
    public final void giveBack(Loan loan) {
        locked(this::endRun);
        if (guarded(() -> ledger.names(loan))) {
            Releaser.INSTANCE.start();
            poller.exclusively(() -> locked(() -> ledger.hold(loan)));
        }
        locked(() -> ledger.forget(loan));
    }
}
