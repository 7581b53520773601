package io.github.verbs4j.internal.support;

import org.jspecify.annotations.Nullable;

/** Lets a sequence of clean-up steps go on after one throws an exception, and keeps every exception. */
public final class Failures {
    private @Nullable RuntimeException first;

    /** An {@link Error} is not kept but passed on, since the step has then not been done. */
    public void run(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException failure) {
            first = join(first, failure);
        }
    }

    public void throwIfAny() {
        if (first != null) {
            throw first;
        }
    }

    /** The first of two failures, with the second suppressed in it. */
    @SuppressWarnings("ReferenceEquality")
    public static RuntimeException join(@Nullable RuntimeException first, RuntimeException next) {
        if (first == null || first == next) {
            return next;
        }
        first.addSuppressed(next);
        return first;
    }
}
