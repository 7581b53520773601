package io.github.verbs4j.internal.queue;

import io.github.verbs4j.internal.support.Background;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * One completion queue's holds whose requests have retired. Releasing one takes locks and can unmap memory. So a poll
 * only adds them here, with no lock, and leaves the rest to the {@link Releaser}. A closer releases them itself.
 */
final class DueHolds {
    /** Whether a hold has been added since the releaser was last told. It belongs to the thread that is polling. */
    boolean unannounced;

    // Its place in the releaser's list.
    volatile boolean queued;

    @Nullable
    DueHolds nextQueued;

    private final AtomicReference<@Nullable Hold> newest = new AtomicReference<>();
    private final Releaser releaser = Releaser.INSTANCE;

    /** One thread at a time adds. */
    void add(Hold hold) {
        unannounced = true;
        while (!hold.due) {
            hold.nextDue = newest.get();
            hold.due = newest.compareAndSet(hold.nextDue, hold);
        }
    }

    void releaseInBackground() {
        releaser.submit(this);
        unannounced = false;
    }

    /** Any thread may call it. A hold stays in the list until it has been released, so an {@link Error} loses none. */
    void releaseAll() {
        for (Hold hold = newest.get(); hold != null; hold = newest.get()) {
            try {
                if (hold.lifetime != null) {
                    hold.lifetime.close();
                }
            } catch (RuntimeException failure) {
                // The resource was closed earlier, so the caller of this thread is not the one to tell.
                Background.report("Freeing a closed resource", failure);
            }
            newest.compareAndSet(hold, hold.nextDue);
        }
    }
}
