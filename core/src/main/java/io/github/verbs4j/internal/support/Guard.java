package io.github.verbs4j.internal.support;

import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a queue to one thread for the length of a post or a poll. Nothing that blocks for long, and no caller's code,
 * runs under it. It is not reentrant.
 *
 * <p>Entering costs one compare-and-set. A guard that may be <em>biased</em> spares even that to a thread that has
 * entered it many times in a row. That thread then sets a latch of its own, and checks that the bias is still there.
 * Any other thread removes the bias, and waits until that latch is free.
 *
 * <p>This is Dekker's algorithm, in which each side stores and then loads, with a full fence in between. The biased
 * thread has no fence of its own: the other gives it one, with {@link Membarrier}. If that fence comes before the store
 * to the latch, the load that follows sees that the bias has gone. If it comes after, the other thread sees the latch.
 * The compiler keeps the two in order because the store is opaque and the load volatile.
 */
public class Guard extends Latch {
    /** A thread that has lost its bias may still store to its latch, so no other thread is ever given that one. */
    private static final class Bias extends Latch {
        final Thread thread = Thread.currentThread();
    }

    /** How many entries in a row earn a bias. Removing one costs about as much as a few hundred atomics. */
    private static final int FIRST_STREAK = 1024;

    private static final int LONGEST_STREAK = 1 << 20;
    private static final int SPINS = 200;
    private static final long PAUSE_NANOS = 20_000;

    private final boolean mayBeBiased;
    private volatile @Nullable Bias bias;

    // The rest belongs to the thread that holds this object's own latch.
    /** The last bias, until its thread is known to be outside. */
    private @Nullable Bias granted;

    private long lastThread;
    private int streak;

    /** It doubles with each bias that is removed, so that threads that take turns soon stop fencing each other. */
    private int streakNeeded = FIRST_STREAK;

    public Guard() {
        this(false);
    }

    public Guard(boolean mayBeBiased) {
        this.mayBeBiased = mayBeBiased;
    }

    /** Waits for any other holder, and returns the latch with which to leave. */
    @SuppressWarnings("ReferenceEquality")
    public final Latch enter() {
        Bias own = bias;
        if (own != null && own.thread == Thread.currentThread()) {
            HELD.setOpaque(own, TAKEN);
            if (bias == own) {
                return own;
            }
            own.held = FREE;
        }
        if (!HELD.compareAndSet(this, FREE, TAKEN)) {
            contend();
        }
        try {
            if (mayBeBiased) {
                reviewBias();
            }
        } catch (Throwable thrown) {
            held = FREE;
            throw thrown;
        }
        return this;
    }

    /** Enters a guard that is never biased, unless another thread is inside. The guard is then its own latch. */
    public final boolean tryEnter() {
        return !mayBeBiased && HELD.compareAndSet(this, FREE, TAKEN);
    }

    /** Runs {@code action} under the guard. The hot paths spell this out, to spare the lambda. */
    public final <T> T guarded(Supplier<T> action) {
        Latch latch = enter();
        try {
            T result = action.get();
            latch.exit();
            return result;
        } catch (Throwable thrown) {
            latch.held = FREE;
            throw thrown;
        }
    }

    /** As {@link #guarded}, with no result. */
    public final void locked(Runnable action) {
        Object _ = guarded(() -> {
            action.run();
            return this;
        });
    }

    /** Whether the calling thread would enter with no atomic instruction. */
    @SuppressWarnings("ReferenceEquality")
    public final boolean isBiased() {
        Bias own = bias;
        return own != null && own.thread == Thread.currentThread();
    }

    private void contend() {
        int attempt = 0;
        while (held != FREE || !HELD.compareAndSet(this, FREE, TAKEN)) {
            attempt = backOff(attempt);
        }
    }

    private void reviewBias() {
        if (granted != null) {
            revoke(granted);
        }
        long self = Thread.currentThread().threadId();
        streak = self == lastThread ? Math.min(streak + 1, LONGEST_STREAK) : 1;
        lastThread = self;
        if (streak >= streakNeeded && Membarrier.isAvailable()) {
            granted = new Bias();
            bias = granted;
        }
    }

    /** If an {@link Error} cuts it short, the next thread to enter does it again. */
    private void revoke(Bias former) {
        bias = null;
        Membarrier.fenceAllThreads();
        for (int attempt = 0; former.held != FREE; ) {
            attempt = backOff(attempt);
        }
        streakNeeded = Math.min(2 * streakNeeded, LONGEST_STREAK);
        streak = 0;
        granted = null;
    }

    /** One step of waiting for a native call in another thread. Returns the argument for the next step. */
    public static int backOff(int attempt) {
        if (attempt < SPINS) {
            Thread.onSpinWait();
            return attempt + 1;
        }
        LockSupport.parkNanos(PAUSE_NANOS);
        return attempt;
    }
}
