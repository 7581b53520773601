package io.github.verbs4j.internal;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.github.verbs4j.bindings.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Has the library's one watcher thread call back when a descriptor becomes readable. It is edge-triggered, so a
 * callback reads until nothing is left. Callbacks are the library's own and never block.
 */
public final class Watch implements AutoCloseable {
    private static final int EVENTS_PER_WAIT = 64;
    private static final Map<Long, Watch> WATCHES = new ConcurrentHashMap<>();
    private static int epoll = -1;
    private static long lastToken;

    private final int watcher;
    private final int descriptor;
    private final long token;
    private final Runnable callback;
    private boolean closed;

    private Watch(int watcher, int descriptor, long token, Runnable callback) {
        this.watcher = watcher;
        this.descriptor = descriptor;
        this.token = token;
        this.callback = callback;
    }

    public static synchronized Watch start(int descriptor, Runnable callback) {
        if (epoll < 0) {
            int created = (int) Errors.check(Libc.epollCreate(), "epoll_create1", "the watcher thread");
            Thread.ofPlatform()
                    .name("verbs4j-watcher")
                    .daemon()
                    .inheritInheritableThreadLocals(false)
                    .start(() -> run(created));
            epoll = created;
        }
        Watch watch = new Watch(epoll, descriptor, ++lastToken, callback);
        WATCHES.put(watch.token, watch);
        int result = Libc.epollControl(epoll, Libc.EPOLL_CTL_ADD, descriptor, Libc.EPOLLIN | Libc.EPOLLET, watch.token);
        if (result < 0) {
            WATCHES.remove(watch.token);
            throw Errors.failure(result, "epoll_ctl", "the watcher thread");
        }
        return watch;
    }

    /** Returns once the callback is not running and never will again. Call it before closing the descriptor. */
    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            WATCHES.remove(token);
            Libc.epollControl(watcher, Libc.EPOLL_CTL_DEL, descriptor, 0, 0);
        }
    }

    /** Runs the callback in the caller's thread, to see what the watcher has not got round to. */
    public synchronized void fire() {
        if (!closed) {
            callback.run();
        }
    }

    private static void run(int epoll) {
        MemorySegment events = Arena.global().allocate(EVENTS_PER_WAIT * Libc.EPOLL_EVENT_SIZE, Long.BYTES);
        while (true) {
            int ready = Libc.epollWait(epoll, events, -1);
            for (int i = 0; i < ready; i++) {
                Watch watch = WATCHES.get(
                        events.get(JAVA_LONG_UNALIGNED, i * Libc.EPOLL_EVENT_SIZE + Libc.EPOLL_DATA_OFFSET));
                try {
                    if (watch != null) {
                        watch.fire();
                    }
                } catch (RuntimeException | Error failure) {
                    // Every waiter in the process depends on this thread.
                    Background.report("Reading events", failure);
                }
            }
        }
    }
}
