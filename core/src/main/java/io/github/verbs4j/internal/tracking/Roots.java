package io.github.verbs4j.internal.tracking;

import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets the JUnit extension see the contexts and connection managers that a test's thread opens. All else is made from
 * one of those, and closes with it.
 */
public final class Roots {
    /**
     * A context or a connection manager.
     *
     * @param holdings what is open of all that was made from it, apart from resources, which a context lists itself
     */
    public record Root(AutoCloseable owner, BooleanSupplier open, Supplier<List<AutoCloseable>> holdings) {}

    private static final ThreadLocal<@Nullable Consumer<Root>> WATCHER = new ThreadLocal<>();

    private Roots() {}

    /** Has {@code watcher} told of what this thread opens from now on, and returns the one that it replaces. */
    public static @Nullable Consumer<Root> watch(@Nullable Consumer<Root> watcher) {
        Consumer<Root> former = WATCHER.get();
        WATCHER.set(watcher);
        return former;
    }

    /** Opens what the library keeps for itself, and no test could close. */
    public static <T> T unwatched(Supplier<T> opening) {
        if (!areWatched()) {
            return opening.get();
        }
        Consumer<Root> watcher = watch(null);
        try {
            return opening.get();
        } finally {
            WATCHER.set(watcher);
        }
    }

    public static boolean areWatched() {
        return WATCHER.get() != null;
    }

    public static void opened(Root root) {
        Consumer<Root> watcher = WATCHER.get();
        if (watcher != null) {
            watcher.accept(root);
        }
    }
}
