package io.github.verbs4j.stream.internal;

import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Roots;
import java.time.Duration;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * A share in the one connection manager of all streams, and so in its contexts. It is open while anything holds a
 * share, and a little longer, so that a client that keeps reconnecting does not open the device each time.
 */
public final class Lease implements AutoCloseable {
    private static final Duration IDLE_TIMEOUT = Duration.ofSeconds(5);

    /** Guards the fields below, and each lease's {@link #open}. */
    private static final Object LOCK = new Object();

    private static @Nullable ConnectionManager shared;
    private static @Nullable Future<?> timer;
    private static int holders;

    final ConnectionManager manager;
    private boolean open = true;

    private Lease(ConnectionManager manager) {
        this.manager = manager;
    }

    static Lease take() {
        synchronized (LOCK) {
            if (shared == null) {
                shared = Roots.unwatched(ConnectionManager::open);
            }
            Lease lease = new Lease(shared);
            holders++;
            return lease;
        }
    }

    @Override
    public void close() {
        synchronized (LOCK) {
            holders -= open ? 1 : 0;
            open = false;
            if (holders == 0) {
                if (timer != null) {
                    timer.cancel(false);
                }
                timer = Background.after(IDLE_TIMEOUT, Lease::closeIfIdle);
            }
        }
    }

    /** Closes the manager now unless something holds a share, and returns whether nothing does. */
    public static boolean closeIfIdle() {
        synchronized (LOCK) {
            if (holders == 0 && shared != null) {
                shared.close();
                shared = null;
            }
            return holders == 0;
        }
    }
}
