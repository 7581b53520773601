package io.github.verbs4j.rss;

import io.github.verbs4j.ReceiveBatch;
import io.github.verbs4j.RequestQueue;
import org.jspecify.annotations.Nullable;

/**
 * A receive batch for whichever thread holds its owner's guard.
 *
 * <p>A batch belongs to one thread, and handing it on costs a compare-and-set for each post. So a thread that posts
 * many times in a row keeps it, and another thread that comes after that makes a new one.
 */
final class MovableBatch {
    private static final int POSTS_TO_KEEP = 1024;

    final int capacity;

    private final RequestQueue queue;
    private ReceiveBatch batch;
    private @Nullable Thread keeper;
    private long lastThread;
    private int postsInARow;

    /** Set until a post has succeeded. After a failure the batch may still have requests and an owner. */
    private boolean inUse;

    MovableBatch(RequestQueue queue, int capacity) {
        this.queue = queue;
        this.capacity = capacity;
        batch = queue.newReceiveBatch(capacity);
    }

    /** Lends the empty batch, to be filled and then given to {@link #post}. */
    @SuppressWarnings("ReferenceEquality")
    ReceiveBatch begin() {
        if (keeper != Thread.currentThread() || inUse) {
            takeOver();
        }
        inUse = true;
        return batch;
    }

    private void takeOver() {
        if (inUse || keeper != null) {
            batch = queue.newReceiveBatch(capacity);
            keeper = null;
            postsInARow = 0;
        }
        long thread = Thread.currentThread().threadId();
        postsInARow = thread == lastThread ? postsInARow + 1 : 0;
        lastThread = thread;
        if (postsInARow == POSTS_TO_KEEP) {
            keeper = Thread.currentThread();
        }
    }

    void post() {
        batch.post();
        if (keeper == null) {
            batch.disown();
        }
        inUse = false;
    }
}
