package io.github.verbs4j.internal.queue;

import io.github.verbs4j.internal.support.Background;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The thread that frees a closed resource once a poll has retired the last request that names it. An executor would not
 * do: giving one a task allocates, takes a lock and may start a thread, and a poll does none of those.
 */
final class Releaser {
    static final Releaser INSTANCE = new Releaser();

    private final AtomicReference<@Nullable DueHolds> submitted = new AtomicReference<>();
    private volatile @Nullable Thread thread;

    /** What the thread has taken from the list and not finished, so that it can go on after an {@link Error}. */
    private @Nullable DueHolds current;

    private Releaser() {}

    /** Call it before taking a hold. The thread then stays, parked while it has no work. */
    synchronized void start() {
        if (thread == null) {
            Runnable serve = this::serve;
            thread = Background.onOwnThread("verbs4j-releaser", () -> Background.persist(serve));
        }
    }

    /** One thread at a time submits the same holds. It can be repeated. */
    void submit(DueHolds holds) {
        if (!holds.queued) {
            holds.queued = true;
            try {
                do {
                    holds.nextQueued = submitted.get();
                } while (!submitted.compareAndSet(holds.nextQueued, holds));
            } catch (Throwable thrown) {
                holds.queued = false;
                throw thrown;
            }
        }
        LockSupport.unpark(thread);
    }

    private void serve() {
        while (true) {
            if (current == null) {
                current = pop();
            }
            if (current == null) {
                // An interrupt would keep it from parking.
                boolean _ = Thread.interrupted();
                LockSupport.park(this);
            } else {
                current.releaseAll();
                current = null;
            }
        }
    }

    /** Only this thread takes from the list, so an element cannot leave and come back during the exchange. */
    private @Nullable DueHolds pop() {
        for (DueHolds holds = submitted.get(); holds != null; holds = submitted.get()) {
            if (submitted.compareAndSet(holds, holds.nextQueued)) {
                holds.nextQueued = null;
                holds.queued = false;
                return holds;
            }
        }
        return null;
    }
}
