package io.github.verbs4j.blocks.internal;

import io.github.verbs4j.internal.support.CallerFutures;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A success or failure that is yet to come, for which each caller gets a future of its own. */
public final class SharedOutcome {
    private final CallerFutures<@Nullable Void> callers = new CallerFutures<>();
    private boolean settled;
    private volatile @Nullable Throwable failure;

    public synchronized CompletableFuture<@Nullable Void> future() {
        if (!settled) {
            return callers.next();
        }
        CompletableFuture<@Nullable Void> future = new CompletableFuture<>();
        complete(future);
        return future;
    }

    /** Has each future completed as a task of its own. It can be called again: the first outcome stands. */
    public void settle(@Nullable Throwable reason) {
        synchronized (this) {
            if (!settled) {
                failure = reason;
                settled = true;
            }
        }
        for (CompletableFuture<@Nullable Void> future : callers.given()) {
            CallbackQueue.start(() -> complete(future));
        }
    }

    /** After {@link #settle}: waits until every future is done, but not for their stages. */
    public void awaitFutures() {
        for (CompletableFuture<?> future : callers.given()) {
            while (!future.isDone()) {
                LockSupport.parkNanos(20_000);
            }
        }
    }

    private void complete(CompletableFuture<@Nullable Void> future) {
        Throwable reason = failure;
        if (reason == null) {
            future.complete(null);
        } else {
            future.completeExceptionally(reason);
        }
    }
}
