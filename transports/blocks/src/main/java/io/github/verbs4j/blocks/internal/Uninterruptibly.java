package io.github.verbs4j.blocks.internal;

import java.util.function.BooleanSupplier;

/** Waits that closing must see through, even on a thread that has been interrupted. */
public final class Uninterruptibly {
    /** Returns when it may be over. */
    public interface Wait {
        void run() throws InterruptedException;
    }

    private Uninterruptibly() {}

    public static void join(Thread thread) {
        await(() -> !thread.isAlive(), thread::join);
    }

    /** The calling thread keeps its interrupt. */
    public static void await(BooleanSupplier isOver, Wait wait) {
        boolean interrupted = false;
        while (!isOver.getAsBoolean()) {
            try {
                wait.run();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
