package io.github.verbs4j.internal.waiting;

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
    public void catchUp() {
        try {
            fire();
        } catch (VirtualMachineError shortage) {
            Watcher.retryAll();
            throw shortage;
        }
    }

    synchronized void fire() {
        if (!closed) {
            callback.run();
        }
    }
}
