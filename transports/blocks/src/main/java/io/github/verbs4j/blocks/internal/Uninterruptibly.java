package io.github.verbs4j.blocks.internal;

/** Waits that closing must see through, even on a thread that has been interrupted. */
public final class Uninterruptibly {
    private Uninterruptibly() {}

    /** The calling thread keeps its interrupt. */
    public static void join(Thread thread) {
        boolean interrupted = false;
        while (thread.isAlive()) {
            try {
                thread.join();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
