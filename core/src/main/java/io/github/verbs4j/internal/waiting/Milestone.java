package io.github.verbs4j.internal.waiting;

import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.CallerFutures;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Something that happens once, and the futures that callers hold for it. */
public final class Milestone<T extends @Nullable Object> {
    private final CallerFutures<T> callers = new CallerFutures<>();
    private @Nullable CompletableFuture<T> reached;

    public synchronized CompletableFuture<T> future() {
        if (reached != null) {
            return reached.copy();
        }
        if (callers.given().isEmpty()) {
            Background.prepare();
        }
        return callers.next();
    }

    /** Completes the futures on {@code executor}. It can be repeated. */
    public synchronized void reach(T value, Executor executor) {
        reached = CompletableFuture.completedFuture(value);
        List<CompletableFuture<T>> futures = callers.given();
        while (!futures.isEmpty()) {
            CompletableFuture<T> future = futures.getLast();
            if (!future.isDone()) {
                Background.submit(executor, () -> future.complete(value));
            }
            futures.removeLast();
        }
    }
}
