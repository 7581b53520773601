package io.github.verbs4j;

import io.github.verbs4j.error.QueueFullException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.queue.RequestList;
import io.github.verbs4j.internal.queue.SubmissionQueue;
import io.github.verbs4j.internal.support.Fields;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * Requests that are posted with one native call. Fill it, post it, and fill it again; none of that allocates.
 *
 * <p>A batch belongs to the first thread that uses it, until that thread calls {@link #disown}. A request that is
 * refused as it is added leaves the batch as it was.
 *
 * @param <B> the kind of batch, for chaining
 */
public abstract class Batch<B extends Batch<B>> {
    private static final VarHandle OWNER = Fields.handle(MethodHandles.lookup(), "owner", Thread.class);

    private final SubmissionQueue queue;
    private final RequestList requests;
    private @Nullable Thread owner;

    Batch(SubmissionQueue queue, RequestList requests) {
        this.queue = queue;
        this.requests = requests;
    }

    /** Adds a scatter entry to the last request, up to the queue's {@code maxScatter} in all. */
    public final B and(MemoryRegion region, long offset, int length) {
        requests().extend(region.registration, offset, length);
        return self();
    }

    /** How many requests wait to be posted. */
    public final int size() {
        return requests().count;
    }

    /** How many requests it can hold. */
    public final int capacity() {
        return requests.capacity;
    }

    /**
     * Posts all the requests, and empties the batch.
     *
     * @throws IllegalStateException if they do not fit ({@link QueueFullException}), something that they name is
     *     closed, or the queue is not ready. Nothing was posted, and the batch keeps them.
     * @throws VerbsException if the provider refuses one. The message tells how many were posted, and the batch is
     *     empty.
     */
    public final void post() {
        RequestList list = requests();
        if (list.count > 0) {
            queue.post(list);
        }
    }

    /** Drops the requests that have not been posted. */
    public final void clear() {
        requests().clear();
    }

    /** Lets the next thread that uses the batch have it, with any requests that are in it. */
    public final void disown() {
        requireOwner();
        OWNER.setRelease(this, (Thread) null);
    }

    final RequestList requests() {
        requireOwner();
        return requests;
    }

    @SuppressWarnings("ReferenceEquality")
    final void requireOwner() {
        if (owner != Thread.currentThread()) {
            claim();
        }
    }

    private void claim() {
        Thread other = (Thread) OWNER.compareAndExchange(this, (Thread) null, Thread.currentThread());
        if (other != null) {
            throw new WrongThreadException("This batch belongs to " + other + ". Give each thread a batch of its own.");
        }
    }

    @SuppressWarnings("unchecked")
    final B self() {
        return (B) this;
    }
}
