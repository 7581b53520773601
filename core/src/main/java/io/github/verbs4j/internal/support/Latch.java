package io.github.verbs4j.internal.support;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * The word that shows that a thread is inside a {@link Guard}, and that the thread clears to leave.
 *
 * <p>A {@code finally} that calls {@link #exit} could itself overflow the stack. So a holder calls {@code exit} as the
 * last statement of a {@code try}, and its {@code catch} stores {@link #FREE} in {@link #held}, which takes no frame.
 * {@link Guard#guarded} shows the pattern.
 */
public class Latch {
    public static final int FREE = 0;

    static final int TAKEN = 1;
    static final VarHandle HELD = Fields.handle(MethodHandles.lookup(), "held", int.class);

    public volatile int held;

    /** A release, so that the next holder sees all that this one did. */
    public final void exit() {
        HELD.setRelease(this, FREE);
    }
}
