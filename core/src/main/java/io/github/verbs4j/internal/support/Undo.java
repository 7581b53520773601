package io.github.verbs4j.internal.support;

import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A stack of steps that give back what was acquired, newest first. It makes creation all or nothing: in a
 * try-with-resources, the steps run unless the result is {@linkplain #keep kept}. It is for one thread at a time.
 *
 * <p>Closing allocates nothing. A step that throws an exception is over, and the others still run. One that an
 * {@link Error} cuts short stays on the stack, and the next close runs it again, so a step must bear being repeated.
 */
public final class Undo implements AutoCloseable {
    private static final class Step {
        final Runnable action;

        @Nullable
        Step older;

        Step(@Nullable Step older, Runnable action) {
            this.older = older;
            this.action = action;
        }
    }

    private static final class Holder<T> implements Runnable {
        final Consumer<? super T> release;

        @Nullable
        T value;

        Holder(Consumer<? super T> release) {
            this.release = release;
        }

        @Override
        public void run() {
            if (value != null) {
                release.accept(value);
            }
        }
    }

    private @Nullable Step newest;
    private @Nullable RuntimeException failure;

    /** Adding can run out of memory, so add a step before what it undoes, or use {@link #acquire}. */
    public void add(Runnable step) {
        newest = new Step(newest, step);
    }

    /** Adds a step that runs after all those that are there. */
    public void addLast(Runnable step) {
        Step oldest = newest;
        if (oldest == null) {
            add(step);
            return;
        }
        while (oldest.older != null) {
            oldest = oldest.older;
        }
        oldest.older = new Step(null, step);
    }

    /** Gets something and notes how to give it back, with nothing in between that could fail. */
    public <T> T acquire(Supplier<T> source, Consumer<? super T> release) {
        Holder<T> holder = new Holder<>(release);
        add(holder);
        T value = source.get();
        holder.value = value;
        return value;
    }

    /** Drops the steps. */
    public <T> T keep(T result) {
        newest = null;
        return result;
    }

    @Override
    public void close() {
        for (Step step = newest; step != null; step = newest) {
            try {
                step.action.run();
            } catch (RuntimeException thrown) {
                failure = Failures.join(failure, thrown);
            }
            newest = step.older;
        }
        RuntimeException thrown = failure;
        failure = null;
        if (thrown != null) {
            throw thrown;
        }
    }
}
