package io.github.verbs4j.internal;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Has the {@link Watcher} call back when a descriptor becomes readable. It is edge-triggered, so a callback reads until
 * nothing is left. Callbacks are the library's own and never block.
 */
public final class Watch implements AutoCloseable {
    private static final AtomicLong TOKENS = new AtomicLong();

    private final int descriptor;
    private final long token = TOKENS.incrementAndGet();
    private final Runnable callback;
    private boolean closed;

    private Watch(int descriptor, Runnable callback) {
        this.descriptor = descriptor;
        this.callback = callback;
    }

    public static Watch start(int descriptor, Runnable callback) {
        Watch watch = new Watch(descriptor, callback);
        Watcher.get().add(descriptor, watch.token, watch);
        return watch;
    }

    /** Returns once the callback is not running and never will again. Call it before closing the descriptor. */
    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            Watcher.get().remove(descriptor, token);
        }
    }

    /** Runs the callback. Any thread may, to see what the watcher has not got round to. */
    public synchronized void fire() {
        if (!closed) {
            callback.run();
        }
    }
}
