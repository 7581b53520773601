package io.github.verbs4j.internal.queue;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.error.QueueFullException;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.memory.Borrower;
import io.github.verbs4j.internal.memory.Loan;
import io.github.verbs4j.internal.memory.Registration;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.QueueLimits;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.RequestWriter;
import io.github.verbs4j.internal.path.Requests;
import io.github.verbs4j.internal.support.Guard;
import io.github.verbs4j.internal.support.Ranges;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One send or receive queue, from the posting side: its guard, its ledger and its {@link RequestWriter}.
 *
 * <p>Each way of posting spells out the pattern of {@link Guard#guarded}, which would cost a lambda.
 */
public final class SubmissionQueue extends Guard implements Borrower {
    public final QueueLimits limits;

    final Object owner;
    final Object domain;
    final Ledger ledger;

    /** If it stands for a queue pair in the completions of a shared receive queue, that pair's number; else -1. */
    final int sharerNumber;

    /** Set by the poller as the queue attaches, before any post. */
    RequestWriter writer = NoWriter.INSTANCE;

    /** Under the poller's exclusion. */
    boolean attached;

    private final Poller poller;

    // Copies of two limits, which spare a post the fetch of another object.
    private final int maxMessage;
    private final int maxInline;

    private final NativeQueue target;

    private final Consumer<SubmissionQueue> prepareToPost;

    /** Where the holder of the guard stages a request that is posted singly. */
    private final RequestList single;

    private volatile @Nullable Supplier<RuntimeException> refusal;
    private volatile boolean closed;

    // The rest is under the guard.
    private boolean refusalIsFinal;
    private int unsignalled;
    private int maxUnsignalled;

    /**
     * It takes no post until it is {@linkplain #attach attached}.
     *
     * @param owner what errors name, and completions give back
     * @param prepareToPost called with no guard held before a post would be refused, and may lift the refusal
     */
    public SubmissionQueue(
            Object owner, Object domain, NativeQueue target, Poller poller, Consumer<SubmissionQueue> prepareToPost) {
        this.owner = owner;
        this.domain = domain;
        this.poller = poller;
        this.prepareToPost = prepareToPost;
        this.target = target;
        NativeQueue.Kind kind = target.kind();
        limits = target.limits();
        sharerNumber = target.sharedReceives() == 0 ? -1 : target.queuePairNumber();
        maxMessage = limits.message();
        maxInline = limits.inlineMessage();
        maxUnsignalled = limits.depth() / 2;
        boolean sends = kind.sends();
        ledger = kind == NativeQueue.Kind.SHARED_RECEIVES
                ? new SharedLedger(this, limits.depth(), limits.names())
                : new OrderedLedger(this, limits.depth(), sends);
        single = sends ? new SendList(this, 0) : new RequestList(this, 0);
    }

    /** Joins its completion queue. From before this call, the owner must be ready to {@link #leave}. */
    public void attach() {
        poller.attach(this, target);
    }

    public int space() {
        return limits.depth() - ledger.outstanding();
    }

    public int outstanding() {
        return ledger.outstanding();
    }

    public long posted() {
        return ledger.head;
    }

    public long failures() {
        return ledger.failures;
    }

    /** For the request that is about to be posted. Under the guard. */
    public Receipt nextReceipt() {
        return new Receipt(ledger);
    }

    public void postReceive(long id, Registration region, long offset, int length) {
        enterToPost();
        try {
            requireReady();
            single.stageReceive(0, id, region, offset, length);
            submitSingle(region, null);
            exit();
        } catch (Throwable thrown) {
            held = FREE;
            throw thrown;
        }
    }

    /** {@code header} is from {@link SendList#header}. */
    public void postSend(long id, long header, Registration region, long offset, int length) {
        enterToPost();
        try {
            requireReady();
            submitOne(id, header, region, offset, length, 0, 0);
            exit();
        } catch (Throwable thrown) {
            held = FREE;
            throw thrown;
        }
    }

    public void postRdma(
            long id,
            long header,
            Registration region,
            long offset,
            int length,
            RemoteBuffer remote,
            long remoteOffset) {
        enterToPost();
        try {
            requireReady();
            long remoteAddress = SendList.locate(remote, remoteOffset, length);
            submitOne(id, header, region, offset, length, remoteAddress, Integer.toUnsignedLong(remote.key()));
            exit();
        } catch (Throwable thrown) {
            held = FREE;
            throw thrown;
        }
    }

    public void postAtomic(
            long id,
            long header,
            Registration result,
            long offset,
            RemoteBuffer remote,
            long remoteOffset,
            long operand,
            long swap) {
        enterToPost();
        try {
            readySend().stageAtomic(0, id, header, result, offset, remote, remoteOffset, operand, swap);
            submitSingle(result, null);
            exit();
        } catch (Throwable thrown) {
            held = FREE;
            throw thrown;
        }
    }

    public void postDatagram(long id, long header, Registration region, long offset, int length, Recipient to) {
        enterToPost();
        try {
            readySend().stageDatagram(0, id, header, region, offset, length, to);
            submitSingle(region, to.loan());
            exit();
        } catch (Throwable thrown) {
            held = FREE;
            throw thrown;
        }
    }

    /** {@code sizes} are those of a segment and of the header, as a {@link Requests#pair}. */
    public void postSegmented(long id, long header, Registration region, long offset, int length, long sizes) {
        enterToPost();
        try {
            readySend().stageSegmented(0, id, header, region, offset, length, sizes);
            submitSingle(region, null);
            exit();
        } catch (Throwable thrown) {
            held = FREE;
            throw thrown;
        }
    }

    /** Posts an atomic write or a flush, which names no local memory. */
    public void postRemote(long id, long header, RemoteBuffer remote, long offset, long length, long operand) {
        enterToPost();
        try {
            readySend().stageRemote(id, header, remote, offset, length, operand);
            requireRoom(1);
            submit(single);
            exit();
        } catch (Throwable thrown) {
            held = FREE;
            throw thrown;
        }
    }

    /** Posts a list that is not empty, and empties it. */
    public void post(RequestList requests) {
        enterToPost();
        try {
            requireReady();
            requests.requireLoans();
            requireRoom(requests.count);
            requests.noteLoans(ledger);
            submit(requests);
            requests.clear();
            exit();
        } catch (Throwable thrown) {
            held = FREE;
            throw thrown;
        }
    }

    /** Runs {@code action} under the guard, once the queue takes posts. It may bind or invalidate a window. */
    public <T> T whileReady(Supplier<T> action) {
        prepareIfRefusing();
        return guarded(() -> {
            requireReady();
            return action.get();
        });
    }

    /** Within {@link #whileReady}: binds the {@code ibv_mw} at {@code handle} to a range that has been checked. */
    public void postBind(
            long id, Loan window, long handle, int key, Registration region, long address, long length, int rights) {
        readySend().stageBind(id, handle, key, region, address, length, rights);
        submitSingle(region, window);
    }

    /** Within {@link #whileReady}. */
    public void postInvalidate(long id, Loan window, int key) {
        readySend().stageLocal(id, Opcode.INVALIDATE, key);
        submitSingle(window, null);
    }

    private void enterToPost() {
        prepareIfRefusing();
        enter();
    }

    private void prepareIfRefusing() {
        if (refusal != null) {
            prepareToPost.accept(this);
        }
    }

    boolean isRefusing() {
        return refusal != null;
    }

    private void requireReady() {
        Supplier<RuntimeException> reason = refusal;
        if (reason != null) {
            throw reason.get();
        }
    }

    private SendList readySend() {
        requireReady();
        return (SendList) single;
    }

    /** Posts a send, a write or a read without staging it. */
    private void submitOne(
            long callersId,
            long given,
            Registration region,
            long offset,
            int length,
            long remoteAddress,
            long remoteKey) {
        OrderedLedger sends = (OrderedLedger) ledger;
        long address = SendList.locate(given, region, offset, length, maxInline, maxMessage, limits);
        region.requireLentTo(domain);
        requireRoom(1);
        sends.note(region, 0, 1);
        int run = RequestId.isSignalled(given) ? 0 : unsignalled + 1;
        boolean forced = run != 0 && run > maxUnsignalled;
        long header = forced ? SendList.withSignal(given) : given;
        long range = Requests.pair(length, region.localKey);
        long before = sends.head;
        long id = sends.enterSend(callersId, header);
        int result;
        writer.accepted = 0;
        try {
            result = writer.postOne(id, header, address, range, remoteAddress, remoteKey);
            if (result == RequestWriter.DECLINED) {
                ((SendList) single).stageChecked(header, address, range, remoteAddress, remoteKey);
                result = writer.post(single, id & ~RequestId.KIND);
            }
        } catch (Throwable thrown) {
            sends.head = before + writer.accepted;
            unsignalled = maxUnsignalled;
            throw thrown;
        }
        unsignalled = forced ? 0 : run;
        if (result != 0) {
            sends.head = before + writer.accepted;
            unsignalled = maxUnsignalled;
            throw refused(1, result);
        }
    }

    private void submitSingle(Loan first, @Nullable Loan second) {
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

    private void requireRoom(int count) {
        if (!ledger.makeRoom(count)) {
            throw full(count);
        }
    }

    private void submit(RequestList requests) {
        int run = requests instanceof SendList sends && !sends.isSignalled(sends.count - 1) ? limitRun(sends) : 0;
        long before = ledger.head;
        int result;
        writer.accepted = 0;
        try {
            result = writer.post(requests, ledger.enter(requests));
        } catch (Throwable thrown) {
            ledger.head = before + writer.accepted;
            if (writer.accepted > 0) {
                requests.count = 0;
                unsignalled = maxUnsignalled;
            }
            throw thrown;
        }
        int count = requests.count;
        requests.count = 0;
        unsignalled = run;
        if (result != 0) {
            ledger.head = before + writer.accepted;
            unsignalled = maxUnsignalled;
            requests.clear();
            throw refused(count, result);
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
                + " requests, not " + count + " (" + target.kind().verb() + "). Poll its completions first.");
    }

    private VerbsException refused(int count, int result) {
        int failure = -Math.abs(result);
        return Errors.failure(
                failure,
                target.kind().verb(),
                owner,
                Errors.usualCause(failure) + " The first " + writer.accepted + " of " + count
                        + " requests were posted.");
    }

    /** Checks the size of a new batch, and signals often enough from now on that it can always come to fit. */
    public int admitBatch(int capacity) {
        Ranges.check("The capacity of a batch for " + owner, capacity, 1, limits.depth());
        return guarded(() -> {
            if (closed) {
                throw new ResourceClosedException(owner);
            }
            if (unsignalled > limits.depth() - capacity) {
                throw new IllegalStateException("A batch of " + capacity + " might never fit behind the " + unsignalled
                        + " unsignalled requests of " + owner + ". Post a signalled request first.");
            }
            writer.admit(capacity);
            maxUnsignalled = Math.min(maxUnsignalled, limits.depth() - capacity);
            return capacity;
        });
    }

    /** Sets why posts are refused, or with null lets them through. No post is in progress when this returns. */
    public void refuse(@Nullable Supplier<RuntimeException> reason) {
        locked(() -> {
            ledger.dropUnposted();
            if (!refusalIsFinal) {
                refusal = reason;
            }
        });
    }

    /** As {@link #refuse}, for a reason that will not pass. */
    public void refuseForGood(Supplier<RuntimeException> reason) {
        locked(() -> {
            ledger.dropUnposted();
            if (!closed) {
                refusal = reason;
                refusalIsFinal = true;
            }
        });
    }

    /** Its queue pair has just reached RTR or RTS. */
    public void readyToReceive() {
        locked(writer::readyToReceive);
    }

    /** Refuses all further posts, as its owner closes. */
    public void close() {
        refuseForGood(() -> new ResourceClosedException(owner));
        locked(() -> closed = true);
    }

    /**
     * Before the provider resets or destroys the queue: saves the completions that it would purge, if there may be any.
     * That also frees the provider's lock, if an {@link Error} ended a poll that held it.
     */
    public void collect(boolean expected) {
        if (expected || poller.wasCutShort()) {
            poller.collect();
        }
    }

    /** Ends every outstanding request, once posts are refused and the device has forgotten them. */
    public void flush() {
        poller.flush(this);
        locked(() -> {
            unsignalled = 0;
            ledger.epoch = new Ledger.Epoch();
        });
    }

    /** Leaves its completion queue, once it is closed and destroyed. It can be repeated. */
    public void leave() {
        close();
        flush();
        poller.detach(this);
        locked(ledger.uses::clear);
    }

    @Override
    public boolean isClosed() {
        return closed && ledger.outstanding() == 0;
    }

    @Override
    public void giveBack(Loan loan) {
        if (guarded(() -> ledger.names(loan))) {
            Releaser.INSTANCE.start();
            poller.exclusively(() -> locked(() -> ledger.hold(loan)));
        }
        locked(() -> ledger.forget(loan));
    }

    void locked(Runnable action) {
        Object _ = guarded(() -> {
            action.run();
            return this;
        });
    }
}
