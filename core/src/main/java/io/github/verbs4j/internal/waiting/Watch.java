package io.github.verbs4j.internal.waiting;

import io.github.verbs4j.bindings.Libc;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Has the {@link Watcher} call back when a descriptor becomes readable. It is edge-triggered, so a callback reads until
 * nothing is left. Callbacks are the library's own and never block. One that an {@link Error} cuts short is called
 * again, and goes on from where it was.
 */
public final class Watch implements AutoCloseable {
    private static final AtomicLong TOKENS = new AtomicLong();

    /** Unlike the descriptor, it is never used again. */
    final long token = TOKENS.incrementAndGet();

    private final int descriptor;
    private final Runnable callback;
    private boolean started;
    private boolean closed;

    public Watch(int descriptor, Runnable callback) {
        this.descriptor = descriptor;
        this.callback = callback;
    }

    /** Starts watching, unless it has started or is closed. */
    public synchronized void start() {
        if (!started && !closed) {
            Watcher.add(descriptor, token, this);
            started = true;
        }
    }

    /** Returns once the callback is not running and never will again. Call it before closing the descriptor. */
    @Override
    public synchronized void close() {
        closed = true;
        Watcher.remove(descriptor, token);
    }

    /** Runs the callback on this thread, to see what the watcher has not got round to. */
    public synchronized void catchUp() {
        if (!closed && Libc.isReadable(descriptor)) {
            // After a stack overflow no call may be possible, so the watcher is told first. It waits for this lock, and
            // then finishes whatever was cut short.
            Watcher.retryAll();
            fire();
        }
    }

    synchronized void fire() {
        if (!closed) {
            callback.run();
        }
    }
}
