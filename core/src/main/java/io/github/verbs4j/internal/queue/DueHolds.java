package io.github.verbs4j.internal.queue;

import io.github.verbs4j.internal.support.Background;
import org.jspecify.annotations.Nullable;

/**
 * Holds whose requests have retired. Releasing one can unmap memory, so they wait here until the thread that retired
 * them has stopped keeping others from the completion queue.
 */
final class DueHolds {
    private volatile @Nullable Hold first;

    boolean isEmpty() {
        return first == null;
    }

    synchronized void add(Hold hold) {
        if (!hold.due) {
            hold.due = true;
            hold.nextDue = first;
            first = hold;
        }
    }

    /** A hold stays in the list until it has been released, so an {@link Error} loses none. */
    void releaseAll() {
        for (Hold hold = first; hold != null; hold = first) {
            try {
                if (hold.lifetime != null) {
                    hold.lifetime.close();
                }
            } catch (RuntimeException failure) {
                // The thread that happens to poll is not the one to blame, and has completions to deliver.
                Background.report("Freeing a closed resource", failure);
            }
            removeIfFirst(hold);
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private synchronized void removeIfFirst(Hold hold) {
        if (first == hold) {
            first = hold.nextDue;
        }
    }
}
