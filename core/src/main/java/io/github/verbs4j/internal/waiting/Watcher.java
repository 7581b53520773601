package io.github.verbs4j.internal.waiting;

import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.LongMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The library's one thread for watching descriptors. It starts with the first {@link Watch}. Every waiter in the
 * process depends on it, so nothing ends it.
 */
final class Watcher {
    private static final String NAME = "the watcher thread";

    /** Guards the fields below. */
    private static final Object LOCK = new Object();

    private static final LongMap<Watch> WATCHES = new LongMap<>();

    /**
     * Its flag brings the thread out of {@code epoll_wait}: for a retry, and when nothing is watched, since a JVM that
     * exits waits 300 ms for a thread in native code.
     */
    private static final Epoll EPOLL = new Epoll();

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
            EPOLL.add(descriptor, Libc.EPOLLIN | Libc.EPOLLET, token, NAME);
        }
    }

    private static void start() {
        int _ = EPOLL.open(NAME);
        Background.onOwnThread("verbs4j-watcher", Watcher::run);
        running = true;
    }

    static void remove(int descriptor, long token) {
        synchronized (LOCK) {
            if (WATCHES.get(token) != null) {
                EPOLL.remove(descriptor);
                WATCHES.remove(token);
                EPOLL.flag.set(retryDue || WATCHES.size() == 0);
            }
        }
    }

    /** Has every callback run again. */
    static void retryAll() {
        retryDue = true;
        synchronized (LOCK) {
            EPOLL.flag.set(true);
        }
    }

    private static void run() {
        boolean failed = false;
        while (true) {
            try {
                if (failed) {
                    Background.pause();
                }
                failed = false;
                serve();
            } catch (InterruptedException | RuntimeException | Error thrown) {
                retryDue = true;
                failed = true;
            }
        }
    }

    private static void serve() throws InterruptedException {
        synchronized (LOCK) {
            while (WATCHES.size() == 0) {
                LOCK.wait();
            }
            EPOLL.flag.set(false);
        }
        if (retryDue) {
            retryDue = false;
            all().forEach(Watcher::fire);
        }
        int ready = EPOLL.await(-1);
        for (int i = 0; i < ready; i++) {
            fire(find(EPOLL.token(i)));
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
