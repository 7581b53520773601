package io.github.verbs4j.internal.waiting;

import io.github.verbs4j.internal.support.Background;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Something that happens once, and the futures that callers hold for it.
 *
 * <p>Each caller gets a future of its own, so that one's timeout or cancellation is nobody else's. A future cannot be
 * forgotten before it completes, since a caller may yet attach a stage to it. So that asking in a loop keeps no memory,
 * callers share the newest once {@value #MAX_UNUSED} are waiting with nothing attached.
 */
public final class Milestone<T extends @Nullable Object> {
    private static final int MAX_UNUSED = 256;

    private final List<CompletableFuture<T>> futures = new ArrayList<>(0);
    private @Nullable CompletableFuture<T> reached;
    private int nextSweep = MAX_UNUSED;
    private boolean crowded;

    public synchronized CompletableFuture<T> future() {
        if (reached != null) {
            return reached.copy();
        }
        if (futures.isEmpty()) {
            Background.prepare();
        } else if (crowded && isUnused(futures.getLast())) {
            return futures.getLast();
        } else if (futures.size() >= nextSweep) {
            futures.removeIf(CompletableFuture::isDone);
            crowded = futures.stream().filter(Milestone::isUnused).count() >= MAX_UNUSED;
            nextSweep = Math.max(MAX_UNUSED, 2 * futures.size());
        }
        CompletableFuture<T> future = new CompletableFuture<>();
        futures.add(future);
        return future;
    }

    private static boolean isUnused(CompletableFuture<?> future) {
        return !future.isDone() && future.getNumberOfDependents() == 0;
    }

    /** Completes the futures on {@code executor}. It can be repeated. */
    public synchronized void reach(T value, Executor executor) {
        reached = CompletableFuture.completedFuture(value);
        while (!futures.isEmpty()) {
            CompletableFuture<T> future = futures.getLast();
            if (!future.isDone()) {
                Background.submit(executor, () -> future.complete(value));
            }
            futures.removeLast();
        }
    }
}
