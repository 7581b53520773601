package io.github.verbs4j.stream.internal;

import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.internal.support.Background;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;

/**
 * A share in the one connection manager of all streams, and so in its contexts. It is open while anything holds a
 * share, and a little longer, so that a client that keeps reconnecting does not open the device each time.
 */
public final class Lease implements AutoCloseable {
    private static final Duration IDLE_TIMEOUT = Duration.ofSeconds(5);

    /** Guards the fields below, and each lease's {@link #open}. */
    private static final Object LOCK = new Object();

    /** The opening of the manager. An Error in a thread that waits for it leaves it to the next. */
    private static @Nullable Future<ConnectionManager> shared;

    private static @Nullable Future<?> timer;
    private static int holders;

    public final ConnectionManager manager;
    private boolean open = true;

    private Lease(ConnectionManager manager) {
        this.manager = manager;
    }

    /** It blocks while the first holder opens the manager. */
    public static Lease take() {
        synchronized (LOCK) {
            if (shared == null || shared.state() == Future.State.FAILED) {
                // A test framework reports what a test's thread opens and leaves open. This is no test's to close.
                FutureTask<ConnectionManager> opening = new FutureTask<>(() -> {
                    Counters.ALL.publish();
                    return ConnectionManager.open();
                });
                Background.onOwnThread("verbs4j-open", opening);
                shared = opening;
            }
            if (!succeeds(shared)) {
                if (shared.exceptionNow() instanceof RuntimeException failure) {
                    throw failure;
                }
                throw (Error) shared.exceptionNow();
            }
            Lease lease = new Lease(shared.resultNow());
            holders++;
            return lease;
        }
    }

    /** Whether the manager is open. */
    public static boolean isOpen() {
        synchronized (LOCK) {
            return shared != null && shared.state() == Future.State.SUCCESS;
        }
    }

    /** This host's addresses at which an RDMA connection could be made now. */
    public List<InetAddress> localAddresses() {
        return LocalAddresses.current();
    }

    /** The same, for a question that is asked rarely. It throws why, if a connection could not be made. */
    public List<InetAddress> requireLocalAddresses() {
        return LocalAddresses.require();
    }

    private static boolean succeeds(Future<?> opening) {
        Wait outcome = _ -> {
            try {
                return opening.get() != null;
            } catch (ExecutionException failure) {
                return false;
            }
        };
        return outcome.uninterruptiblyUntil(0);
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
            if (holders == 0 && shared != null && succeeds(shared)) {
                shared.resultNow().close();
                shared = null;
                LocalAddresses.close();
                LockedMemory.forgetExemption();
            }
            return holders == 0;
        }
    }
}
