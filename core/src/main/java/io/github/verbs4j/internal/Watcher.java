package io.github.verbs4j.internal;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.internal.support.Undo;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The library's one thread for watching descriptors. It starts with the first {@link Watch}. */
final class Watcher {
    private static final String NAME = "the watcher thread";
    private static final int EVENTS_PER_WAIT = 64;
    private static @Nullable Watcher instance;

    private final int epoll;
    private final Map<Long, Watch> watches = new ConcurrentHashMap<>();

    /**
     * Set while nothing is watched, to bring the thread out of native code: a JVM that exits waits 300 ms for a thread
     * there.
     */
    private final ReadyFlag idle;

    private Watcher() {
        try (Undo undo = new Undo()) {
            epoll = (int) Errors.check(Libc.epollCreate(), "epoll_create1", NAME);
            undo.add(() -> Libc.close(epoll));
            idle = new ReadyFlag(NAME);
            undo.add(idle::close);
            undo.keep(Errors.check(
                    Libc.epollControl(epoll, Libc.EPOLL_CTL_ADD, idle.descriptor(), Libc.EPOLLIN, 0),
                    "epoll_ctl",
                    NAME));
        }
    }

    static synchronized Watcher get() {
        if (instance == null) {
            instance = new Watcher();
            Thread.ofPlatform()
                    .name("verbs4j-watcher")
                    .daemon()
                    .inheritInheritableThreadLocals(false)
                    .start(instance::run);
        }
        return instance;
    }

    /** {@code token} is above 0, and never used again. */
    synchronized void add(int descriptor, long token, Watch watch) {
        watches.put(token, watch);
        int result = Libc.epollControl(epoll, Libc.EPOLL_CTL_ADD, descriptor, Libc.EPOLLIN | Libc.EPOLLET, token);
        if (result < 0) {
            watches.remove(token);
            throw Errors.failure(result, "epoll_ctl", NAME);
        }
        idle.set(false);
        notifyAll();
    }

    synchronized void remove(int descriptor, long token) {
        watches.remove(token);
        Libc.epollControl(epoll, Libc.EPOLL_CTL_DEL, descriptor, 0, 0);
        idle.set(watches.isEmpty());
    }

    private void run() {
        MemorySegment events = Arena.global().allocate(EVENTS_PER_WAIT * Libc.EPOLL_EVENT_SIZE, Long.BYTES);
        while (true) {
            try {
                awaitWork();
                int ready = Libc.epollWait(epoll, events, -1);
                for (int i = 0; i < ready; i++) {
                    fire(watches.get(
                            events.get(JAVA_LONG_UNALIGNED, i * Libc.EPOLL_EVENT_SIZE + Libc.EPOLL_DATA_OFFSET)));
                }
            } catch (InterruptedException ignored) {
                // Every waiter in the process depends on this thread, so nothing ends it.
            }
        }
    }

    private synchronized void awaitWork() throws InterruptedException {
        while (watches.isEmpty()) {
            wait();
        }
    }

    private static void fire(@Nullable Watch watch) {
        try {
            if (watch != null) {
                watch.fire();
            }
        } catch (RuntimeException | Error failure) {
            Background.report("Reading events", failure);
        }
    }
}
