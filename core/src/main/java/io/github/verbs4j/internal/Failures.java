package io.github.verbs4j.internal;

import org.jspecify.annotations.Nullable;

/** Lets a sequence of clean-up steps go on after one fails, and keeps every exception. */
public final class Failures {
    private @Nullable RuntimeException first;

    public void run(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException failure) {
            if (first == null) {
                first = failure;
            } else {
                first.addSuppressed(failure);
            }
        }
    }

    public void throwIfAny() {
        if (first != null) {
            throw first;
        }
    }
}
