package io.github.verbs4j.stream.internal;

/** A wait for something, which an interrupt ends. */
public interface Wait {
    /** Returns false if {@link System#nanoTime} passed {@code deadline} first. */
    boolean until(long deadline) throws InterruptedException;

    /** As {@link #until}, but an interrupt does not end it, and is still set afterwards. */
    default boolean uninterruptiblyUntil(long deadline) {
        boolean interrupted = Thread.interrupted();
        try {
            while (true) {
                try {
                    return until(deadline);
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
