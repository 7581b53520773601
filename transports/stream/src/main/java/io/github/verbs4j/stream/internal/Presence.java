package io.github.verbs4j.stream.internal;

/**
 * Notices when the thread or threads that poll some streams have gone away. They are present while they keep calling
 * {@link #note}, and while one of them sleeps until the streams' next event.
 *
 * <p>The {@link BackgroundPoller} looks once in each round, and stops when they are asleep or away. So its work does
 * not grow with the number of messages, and idle streams give it none.
 */
final class Presence {
    /**
     * How many threads are waiting for the streams' events. A thread that stops must then call {@link #note}. It is a
     * bare field so that a {@code finally} block can lower it without a call, which could overflow the stack.
     */
    volatile int waiters;

    private final BackgroundPoller.Task check = BackgroundPoller.inNextRound(this::check);
    private final int patience;
    private final Runnable onAbsence;
    private volatile boolean noted;

    /** The background thread's. */
    private int roundsMissed;

    /** {@code onAbsence} is run by the background thread, once {@code patience} rounds have passed with no sign. */
    Presence(int patience, Runnable onAbsence) {
        this.patience = patience;
        this.onAbsence = onAbsence;
    }

    void note() {
        if (!noted) {
            noted = true;
        }
        check.schedule();
    }

    /** For {@code onAbsence}, which may then stop: it is run again at the next absence. */
    boolean hasReturned() {
        return noted;
    }

    private void check() {
        if (noted) {
            noted = false;
            roundsMissed = 0;
            check.schedule();
        } else if (waiters == 0) {
            if (++roundsMissed < patience) {
                check.schedule();
            } else {
                onAbsence.run();
            }
        }
    }
}
