package io.github.verbs4j.blocks;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * An end that any number of callers can wait for. Each gets a future of its own, so that one's timeout is nobody
 * else's. Asking in a loop keeps no memory: beyond {@value #MOST_IDLE} futures that have no stage, the newest is given
 * out again.
 */
final class Outcome {
    private static final int MOST_IDLE = 256;

    private final List<CompletableFuture<@Nullable Void>> futures = new ArrayList<>();
    private int nextCount = MOST_IDLE;
    private long idle;
    private boolean settled;
    private volatile @Nullable Throwable failure;

    synchronized CompletableFuture<@Nullable Void> future() {
        CompletableFuture<@Nullable Void> future = new CompletableFuture<>();
        if (settled) {
            complete(future);
            return future;
        }
        if (idle >= MOST_IDLE && isIdle(futures.getLast())) {
            return futures.getLast();
        }
        if (futures.size() >= nextCount) {
            idle = futures.stream().filter(Outcome::isIdle).count();
            futures.removeIf(CompletableFuture::isDone);
            nextCount = MOST_IDLE + 2 * futures.size();
        }
        futures.add(future);
        return future;
    }

    private static boolean isIdle(CompletableFuture<?> future) {
        return future.getNumberOfDependents() == 0 && !future.isDone();
    }

    /** Has each future completed as a task of its own. The first outcome stands, so this bears being repeated. */
    void settle(@Nullable Throwable reason) {
        synchronized (this) {
            if (!settled) {
                failure = reason;
                settled = true;
            }
        }
        for (CompletableFuture<@Nullable Void> future : futures) {
            Callbacks.start(() -> complete(future));
        }
    }

    /** After {@link #settle}: waits until every future is done, but not for their stages. */
    void awaitFutures() {
        for (CompletableFuture<?> future : futures) {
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
