package io.github.verbs4j.internal.queuepair;

import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_QP_ACCESS_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_QP_FATAL;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_QP_LAST_WQE_REACHED;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_QP_REQ_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_INIT;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_RESET;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_RTR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_RTS;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_SQE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_RETRY_CNT;

import io.github.verbs4j.address.AddressVector;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.path.Provider;
import io.github.verbs4j.internal.structs.AddressVectors;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Guard;
import java.time.Duration;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Changes one queue pair's state, and keeps other changes and queries out while a chain of steps runs. A state is a
 * number of {@code enum ibv_qp_state}.
 */
public final class StateMachine {
    /** The queue pair, with its send and receive queues. Its {@code toString} names it in messages. */
    public interface Owner {
        /** Why a step cannot be taken from a state, or null if the device may be asked. */
        @Nullable
        String whyRefused(int from, Attributes step);

        /** The exception for a step that has failed. */
        RuntimeException failure(int from, int to, int errno, String cause);

        /** Lets through the posts that the new state allows. It may be told of one step more than once. */
        void entered(Attributes step);

        /** Ends every outstanding request around {@code reset}, after which the device has forgotten them. */
        void discardRequests(Runnable reset);

        /** Finishes a {@link #discardRequests} that an {@link Error} has cut short, if there is one. */
        void finishReset();

        /** How many of its requests have failed so far. */
        long failures();

        /** Runs {@code call} while no receive can be posted, if the provider takes no lock for that itself. */
        int excludingReceives(IntSupplier call);
    }

    private static final Duration LAST_REQUEST_TIMEOUT = Duration.ofMillis(100);

    private final Owner pair;
    private final Lifetime lifetime;
    private final long handle;
    private final QueuePairSpec spec;
    private final QueuePairSettings settings;
    private final Provider provider;

    /** Whether the device has said, since the last reset, that it takes no more shared receives. */
    private volatile boolean lastRequestReached;

    /** The last state that was set or seen. From RTR on, the device may leave it by itself. */
    private volatile int last = IBV_QPS_RESET();

    /** Whether an event has told of a failure since the last reset. */
    private volatile boolean failureEvent;

    // Under this object's lock.
    private long failuresAtReset;
    private boolean wasUsedAndReset;

    public StateMachine(
            Owner pair, Lifetime lifetime, NativeQueuePair created, QueuePairSettings settings, Provider provider) {
        this.pair = pair;
        this.lifetime = lifetime;
        this.settings = settings;
        this.provider = provider;
        handle = created.handle();
        spec = created.spec();
    }

    public int last() {
        return last;
    }

    /** Runs steps with no other change or query in between. */
    public void change(Runnable steps) {
        exclusively(() -> {
            pair.finishReset();
            if (last != IBV_QPS_RESET() && last != IBV_QPS_INIT() && last != IBV_QPS_ERR()) {
                last = state();
            }
            steps.run();
            return this;
        });
    }

    /** Takes one step. RESET and ERROR can be reached from any state, so they need no query first. */
    public void modify(Attributes change) {
        if (change.state() == IBV_QPS_RESET() || change.state() == IBV_QPS_ERR()) {
            exclusively(() -> {
                step(change);
                return this;
            });
        } else {
            change(() -> step(change));
        }
    }

    /** Runs a query with no change in between. */
    public <T> T exclusively(Supplier<T> action) {
        return lifetime.call(() -> {
            synchronized (this) {
                return action.get();
            }
        });
    }

    /**
     * On a ConnectX each direction of a raw packet queue pair has a state. If only receiving has failed, a query gives
     * EINVAL and a warning in the kernel's log, so one that is known to have failed is not asked.
     */
    public int state() {
        return exclusively(() -> {
            if (isRaw() && hasFailed()) {
                return IBV_QPS_ERR();
            }
            try {
                return Attributes.query(handle, 0, pair).state();
            } catch (UnsupportedVerbException noQuery) {
                return hasFailed() ? IBV_QPS_ERR() : last;
            } catch (VerbsException e) {
                if (isRaw() && e.errno() == Errno.EINVAL.value()) {
                    return IBV_QPS_ERR();
                }
                throw e;
            }
        });
    }

    private boolean hasFailed() {
        return failureEvent || pair.failures() != failuresAtReset;
    }

    private boolean isRaw() {
        return spec.type() == QueuePairType.RAW_PACKET;
    }

    /** Asks the device for its state and every attribute that it can tell. */
    public Attributes query() {
        int wanted = provider.queryable(Attributes.all());
        return exclusively(() -> Attributes.query(handle, wanted, pair));
    }

    /** Within {@link #change}: takes the step to INIT, unless it has been taken. */
    public void initialize() {
        if (last == IBV_QPS_RESET()) {
            step(settings.initial(spec.type()));
        } else if (last == IBV_QPS_INIT()) {
            // An Error may have ended that step before it let receives through.
            pair.entered(Attributes.of(last));
        }
    }

    /** Brings a queue pair that needs no peer to RTS, from wherever it is. */
    public void activate(Attributes ready) {
        change(() -> {
            // A ConnectX has no way from SQE back to RTS for a raw packet queue pair.
            if (last == IBV_QPS_ERR() || (last == IBV_QPS_SQE() && isRaw())) {
                step(Attributes.of(IBV_QPS_RESET()));
            }
            initialize();
            if (last == IBV_QPS_INIT()) {
                step(Attributes.of(IBV_QPS_RTR()));
            }
            if (last != IBV_QPS_RTS()) {
                step(last == IBV_QPS_RTR() ? ready : Attributes.of(IBV_QPS_RTS()));
            }
        });
    }

    /** Within {@link #change}: takes one step. */
    public void step(Attributes change) {
        String refusal = pair.whyRefused(last, change);
        if (refusal != null) {
            throw pair.failure(last, change.state(), Errno.EINVAL.value(), refusal);
        }
        if (change.state() == IBV_QPS_RESET()) {
            reset(change);
        } else {
            apply(change);
        }
        pair.entered(change);
    }

    /** Lets sends through if something else has taken the queue pair to RTS, as the kernel does on iWARP. */
    public void noticeReady() {
        exclusively(() -> {
            if (state() == IBV_QPS_RTS()) {
                last = IBV_QPS_RTS();
                pair.entered(Attributes.of(last));
            }
            return this;
        });
    }

    private void reset(Attributes change) {
        wasUsedAndReset |= last != IBV_QPS_RESET();
        Attributes safe = provider.resetsSafely() || !wasUsedAndReset ? change : Attributes.of(IBV_QPS_ERR());
        pair.discardRequests(() -> {
            apply(safe);
            last = IBV_QPS_RESET();
        });
        lastRequestReached = false;
        failureEvent = false;
        failuresAtReset = pair.failures();
    }

    private void apply(Attributes change) {
        int result = call(change);
        if (result < 0) {
            AddressVector path = change.path();
            String cause = path == null ? cause(result) : AddressVectors.cause(result, path);
            throw pair.failure(last, change.state(), -result, cause);
        }
    }

    private String cause(int result) {
        return wasUsedAndReset && last == IBV_QPS_RESET() && Errno.EINVAL.is(result)
                ? "some adapters cannot use a queue pair again after a reset. Make a new one."
                : Errors.usualCause(result);
    }

    private int call(Attributes change) {
        int next = change.state();
        int mostRetries = provider.maxRetryCount();
        Attributes adjusted =
                change.get(IBV_QP_RETRY_CNT()) > mostRetries ? change.with(IBV_QP_RETRY_CNT(), mostRetries) : change;
        // On the step to RTR, libmlx5 touches a raw packet queue pair's receive queue.
        int result = isRaw() && next == IBV_QPS_RTR()
                ? pair.excludingReceives(() -> adjusted.applyTo(handle))
                : adjusted.applyTo(handle);
        if (result == 0) {
            last = next;
        }
        return result;
    }

    /** Moves to ERROR if it can. Call it while the queue pair closes, or within a call on its lifetime. */
    public synchronized void stop() {
        if (last == IBV_QPS_RESET() || call(Attributes.of(IBV_QPS_ERR())) < 0) {
            return;
        }
        // The device flushes the shared receives that this queue pair had taken, and then says that it has reached the
        // last. Until then, destroying the queue pair could purge their completions.
        if (spec.sharedReceives() != 0 && provider.purgesCompletions()) {
            Deadline deadline = Deadline.after(LAST_REQUEST_TIMEOUT);
            for (int attempt = 0; !lastRequestReached && deadline.remainingNanos() > 0; ) {
                attempt = Guard.backOff(attempt);
            }
        }
    }

    /** Notes an {@code enum ibv_event_type}. The watcher thread calls this, so it must not wait for the lock. */
    public void observe(int event) {
        if (event == IBV_EVENT_QP_LAST_WQE_REACHED()) {
            lastRequestReached = true;
        } else if (event == IBV_EVENT_QP_FATAL()
                || event == IBV_EVENT_QP_REQ_ERR()
                || event == IBV_EVENT_QP_ACCESS_ERR()) {
            failureEvent = true;
        }
    }
}
