package io.github.verbs4j.internal.support;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The futures that callers hold for something that has yet to happen. It is for one thread at a time.
 *
 * <p>Each caller gets a future of its own, so that one's timeout or cancellation is nobody else's. A future cannot be
 * forgotten before it completes, since a caller may yet attach a stage to it. So that asking in a loop keeps no memory,
 * callers share the newest once {@value #MAX_UNUSED} are waiting with nothing attached.
 */
public final class CallerFutures<T extends @Nullable Object> {
    private static final int MAX_UNUSED = 256;

    private final List<CompletableFuture<T>> futures = new ArrayList<>(0);
    private int nextSweep = MAX_UNUSED;
    private boolean crowded;

    /** A future for one more caller. */
    public CompletableFuture<T> next() {
        if (crowded && isUnused(futures.getLast())) {
            return futures.getLast();
        }
        if (futures.size() >= nextSweep) {
            futures.removeIf(CompletableFuture::isDone);
            crowded = futures.stream().filter(CallerFutures::isUnused).count() >= MAX_UNUSED;
            nextSweep = Math.max(MAX_UNUSED, 2 * futures.size());
        }
        CompletableFuture<T> future = new CompletableFuture<>();
        futures.add(future);
        return future;
    }

    private static boolean isUnused(CompletableFuture<?> future) {
        return !future.isDone() && future.getNumberOfDependents() == 0;
    }

    /** Those that have been given out, for the owner to complete. It calls {@link #next} no more. */
    public List<CompletableFuture<T>> given() {
        return futures;
    }

    /**
     * Completes {@code future} with {@code value}, or closes the value if the future was cancelled or completed in
     * another way. It can be repeated after an {@link Error}: a future that has this very value counts as completed.
     */
    public static <V> void completeOrClose(CompletableFuture<V> future, V value, Consumer<? super V> close) {
        if (!future.complete(value) && (future.isCompletedExceptionally() || !value.equals(future.resultNow()))) {
            close.accept(value);
        }
    }
}
