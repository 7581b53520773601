package io.github.verbs4j.internal.support;

import static java.util.Objects.requireNonNull;

import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Lets a module that has waiters of its own hear when a completion queue wakes its waiters. */
public final class Wakeups {
    private static volatile @Nullable BiConsumer<Object, Runnable> setter;

    private Wakeups() {}

    /** The API's class of completion queues calls this as it loads, since this package cannot name it. */
    public static void provide(BiConsumer<Object, Runnable> setListener) {
        setter = setListener;
    }

    /**
     * Runs {@code listener} after each event, flush, failure and close of a completion queue, on whichever thread finds
     * it. It must not block, allocate or call the queue.
     */
    public static void listen(Object completionQueue, Runnable listener) {
        requireNonNull(setter).accept(completionQueue, listener);
    }
}
