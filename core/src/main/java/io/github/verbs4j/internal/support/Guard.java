package io.github.verbs4j.internal.support;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/**
 * Keeps a queue to one thread for the length of a post, at one compare-and-set when nobody else wants it. Nothing that
 * blocks for long, and no caller's code, runs under it.
 *
 * <p>A {@code finally} that calls {@link #exit} could itself overflow the stack. So a holder calls {@code exit} as the
 * last statement of a {@code try}, and its {@code catch} stores {@link #FREE} in {@link #held}, which takes no frame.
 * {@link #guarded} shows the pattern.
 */
public class Guard {
    protected static final int FREE = 0;

    private static final int TAKEN = 1;
    private static final int SPINS = 200;
    private static final long PAUSE_NANOS = 20_000;
    private static final VarHandle HELD = Fields.handle(MethodHandles.lookup(), "held", int.class);

    protected volatile int held;

    protected final boolean tryEnter() {
        return HELD.compareAndSet(this, FREE, TAKEN);
    }

    protected final void enter() {
        if (!HELD.compareAndSet(this, FREE, TAKEN)) {
            contend();
        }
    }

    protected final void exit() {
        HELD.setRelease(this, FREE);
    }

    /** Runs {@code action} under the guard. The hot paths spell this out, to spare the lambda. */
    public final <T> T guarded(Supplier<T> action) {
        enter();
        try {
            T result = action.get();
            exit();
            return result;
        } catch (Throwable thrown) {
            held = FREE;
            throw thrown;
        }
    }

    private void contend() {
        int attempt = 0;
        while (held != FREE || !HELD.compareAndSet(this, FREE, TAKEN)) {
            attempt = backOff(attempt);
        }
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
