package io.github.verbs4j.internal;

import io.github.verbs4j.internal.support.Fields;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.locks.LockSupport;

/**
 * Excludes other threads from a queue for the length of one native call, at one atomic when nobody else wants it.
 * Nothing that blocks, and no user code, runs under it.
 */
public class Guard {
    private static final int SPINS = 200;
    private static final long PAUSE_NANOS = 20_000;
    private static final VarHandle HELD = Fields.handle(MethodHandles.lookup(), "held", int.class);

    @SuppressWarnings("UnusedVariable")
    private int held;

    public final void enter() {
        if (!HELD.compareAndSet(this, 0, 1)) {
            contend();
        }
    }

    public final void exit() {
        HELD.setRelease(this, 0);
    }

    private void contend() {
        int attempt = 0;
        while ((int) HELD.getAcquire(this) != 0 || !HELD.compareAndSet(this, 0, 1)) {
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
