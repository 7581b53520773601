package io.github.verbs4j.internal.waiting;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.LongMap;
import io.github.verbs4j.internal.support.ReadyFlag;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The library's one thread for watching descriptors. It starts with the first {@link Watch}. Every waiter in the
 * process depends on it, so nothing ends it.
 */
final class Watcher {
    private static final String NAME = "the watcher thread";
    private static final int EVENTS_PER_WAIT = 64;

    /** Guards the fields below. */
    private static final Object LOCK = new Object();

    private static final LongMap<Watch> WATCHES = new LongMap<>();

    /**
     * Brings the thread out of {@code epoll_wait}: for a retry, and when nothing is watched, since a JVM that exits
     * waits 300 ms for a thread in native code.
     */
    private static final ReadyFlag INTERRUPTION = new ReadyFlag();

    private static int epoll = -1;
    private static boolean running;

    /** Set when a callback may have been cut short. The kernel will not report its descriptor again. */
    private static volatile boolean retryDue;

    private Watcher() {}

    /** {@code token} is above 0, and never used again. */
    static void add(int descriptor, long token, Watch watch) {
        synchronized (LOCK) {
            if (!running) {
                start();
            }
            WATCHES.put(token, watch);
            LOCK.notifyAll();
            register(descriptor, Libc.EPOLLIN | Libc.EPOLLET, token);
        }
    }

    private static void start() {
        if (epoll < 0) {
            epoll = Libc.epollCreate();
        }
        Errors.check(epoll, "epoll_create1", NAME);
        register((int) Errors.check(INTERRUPTION.open(), "eventfd", NAME), Libc.EPOLLIN, 0);
        MemorySegment events = Arena.global().allocate(EVENTS_PER_WAIT * Libc.EPOLL_EVENT_SIZE, Long.BYTES);
        Background.onOwnThread("verbs4j-watcher", () -> run(events));
        running = true;
    }

    private static void register(int descriptor, int events, long token) {
        int result = Libc.epollControl(epoll, Libc.EPOLL_CTL_ADD, descriptor, events, token);
        if (!Errno.EEXIST.is(result)) {
            Errors.check(result, "epoll_ctl", NAME);
        }
    }

    static void remove(int descriptor, long token) {
        synchronized (LOCK) {
            if (WATCHES.get(token) != null) {
                Libc.epollControl(epoll, Libc.EPOLL_CTL_DEL, descriptor, 0, 0);
                WATCHES.remove(token);
                INTERRUPTION.set(retryDue || WATCHES.size() == 0);
            }
        }
    }

    /** Has every callback run again. */
    static void retryAll() {
        retryDue = true;
        synchronized (LOCK) {
            INTERRUPTION.set(true);
        }
    }

    private static void run(MemorySegment events) {
        boolean failed = false;
        while (true) {
            try {
                if (failed) {
                    Background.pause();
                }
                failed = false;
                serve(events);
            } catch (InterruptedException | RuntimeException | Error thrown) {
                retryDue = true;
                failed = true;
            }
        }
    }

    private static void serve(MemorySegment events) throws InterruptedException {
        synchronized (LOCK) {
            while (WATCHES.size() == 0) {
                LOCK.wait();
            }
            INTERRUPTION.set(false);
        }
        if (retryDue) {
            retryDue = false;
            all().forEach(Watcher::fire);
        }
        int ready = Libc.epollWait(epoll, events, -1);
        for (int i = 0; i < ready; i++) {
            fire(find(events.get(JAVA_LONG_UNALIGNED, i * Libc.EPOLL_EVENT_SIZE + Libc.EPOLL_DATA_OFFSET)));
        }
    }

    private static List<Watch> all() {
        synchronized (LOCK) {
            return WATCHES.values();
        }
    }

    private static @Nullable Watch find(long token) {
        synchronized (LOCK) {
            return WATCHES.get(token);
        }
    }

    /** A shortage of memory passes, so the callback is tried again. Any other failure would only repeat itself. */
    private static void fire(@Nullable Watch watch) {
        try {
            if (watch != null) {
                watch.fire();
            }
        } catch (VirtualMachineError shortage) {
            throw shortage;
        } catch (RuntimeException | Error failure) {
            Background.rethrowIfShortage(failure);
            Background.report("Reading events", failure);
        }
    }
}
