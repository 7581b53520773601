package io.github.verbs4j.internal;

import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Makes creation all or nothing: unless the result is {@linkplain #keep kept}, closing runs the steps, newest first.
 */
public final class Undo implements AutoCloseable {
    private final Deque<Runnable> steps = new ArrayDeque<>();

    public void add(Runnable step) {
        steps.push(step);
    }

    public <T> T keep(T result) {
        steps.clear();
        return result;
    }

    /** Keeps the result, and returns the steps as the way to destroy it. */
    public Runnable postpone() {
        Undo later = new Undo();
        later.steps.addAll(steps);
        return keep(later::close);
    }

    @Override
    public void close() {
        Failures failures = new Failures();
        steps.forEach(failures::run);
        failures.throwIfAny();
    }
}
