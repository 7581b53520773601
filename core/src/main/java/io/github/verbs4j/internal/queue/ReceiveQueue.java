package io.github.verbs4j.internal.queue;

import io.github.verbs4j.internal.memory.Registration;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.support.Latch;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A receive queue of any kind. Either its user posts to it, or a {@link Recycler} keeps it full. */
public final class ReceiveQueue extends SubmissionQueue {
    // Under the guard.
    /** Where a request that is posted singly is staged. */
    private final RequestList single = new RequestList(this, 0);

    private @Nullable Recycler recycler;

    public ReceiveQueue(
            Object owner, Object domain, NativeQueue target, Poller poller, Consumer<SubmissionQueue> prepareToPost) {
        super(owner, domain, target, poller, prepareToPost);
    }

    public void postReceive(long id, Registration region, long offset, int length) {
        Latch latch = enterToPost();
        try {
            beginPost();
            single.stageReceive(0, id, region, offset, length);
            postSingle(single, region, null);
            latch.exit();
        } catch (Throwable thrown) {
            latch.held = FREE;
            throw thrown;
        }
    }

    @Override
    void beginPost() {
        requireReady();
        requireNoRecycler();
    }

    @Override
    void admit(int batchCapacity) {
        requireNoRecycler();
        writer.admit(batchCapacity);
    }

    private void requireNoRecycler() {
        if (recycler != null) {
            throw new IllegalStateException(owner + " has its buffers from receiveInto, and takes no other receives");
        }
    }

    /**
     * Gives the queue to {@code chosen}, and posts its buffers. {@code announce} runs just before that. If it fails
     * with none posted, another recycler can take the queue.
     */
    public void handTo(Recycler chosen, Runnable announce) {
        prepareIfRefusing();
        locked(() -> {
            requireReady();
            if (posted() != 0) {
                throw new IllegalStateException(
                        "Receives have been posted to " + owner + ". Call receiveInto once, in place of any.");
            }
            announce.run();
            recycler = chosen;
            chosen.postWaiting();
        });
    }

    @Override
    public void refuse(@Nullable Supplier<RuntimeException> reason) {
        super.refuse(reason);
        locked(() -> {
            if (recycler != null) {
                recycler.unbroken = 0;
                recycler.postWaiting();
            }
        });
    }

    /** Its queue pair has just reached RTR or RTS. */
    public void readyToReceive() {
        locked(writer::readyToReceive);
    }
}
