package io.github.verbs4j.internal.support;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Lets something of another module join the ownership tree: it closes before its parents, and whenever one does. */
public final class Dependant {
    private static volatile @Nullable BiFunction<List<?>, Supplier<Runnable>, Runnable> factory;

    private Dependant() {}

    /** The API's class of resource groups calls this as it loads, since this package cannot name a resource. */
    public static void provide(BiFunction<List<?>, Supplier<Runnable>, Runnable> create) {
        factory = create;
    }

    /**
     * Runs {@code acquire} while the parents cannot finish closing. It gives the step that undoes it, which must bear
     * being repeated after an {@link Error}.
     *
     * @param parents resources of one context
     * @return what closes the dependant, and waits if another thread is closing it
     */
    public static Runnable create(List<?> parents, Supplier<Runnable> acquire) {
        return requireNonNull(factory).apply(parents, acquire);
    }
}
