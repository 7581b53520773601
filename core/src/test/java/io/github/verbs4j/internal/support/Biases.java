package io.github.verbs4j.internal.support;

import io.github.verbs4j.bindings.Libc;

/** For tests that need a {@link Guard} to be biased. */
public final class Biases {
    /** Enough entries in a row to earn the first bias. */
    public static final int STREAK = 1024;

    private Biases() {}

    /** Waits until guards can be biased. Returns false if this kernel or sandbox has no {@code membarrier}. */
    public static boolean arePossible() {
        if (Libc.registerForMembarrier() != 0) {
            return false;
        }
        Membarrier.prepare();
        while (!Membarrier.isAvailable()) {
            Thread.yield();
        }
        return true;
    }

    /** Enters until the guard is biased to this thread, and returns how often that was. */
    public static int earn(Guard guard) {
        int entries = 0;
        for (; !guard.isBiased(); entries++) {
            guard.enter().exit();
        }
        return entries;
    }
}
