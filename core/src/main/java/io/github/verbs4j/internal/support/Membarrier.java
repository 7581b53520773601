package io.github.verbs4j.internal.support;

import io.github.verbs4j.bindings.Libc;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A memory fence on every core that runs a thread of this process: {@code membarrier(2)}. It lets a rare operation pay
 * for the ordering that a frequent one needs.
 */
public final class Membarrier {
    private static final AtomicBoolean REQUESTED = new AtomicBoolean();

    private static volatile boolean available;

    private Membarrier() {}

    /** Registers the process for it. The kernel takes some milliseconds, so that happens in the background. */
    public static void prepare() {
        if (!REQUESTED.get()) {
            Background.submit(Background.commands(), () -> available = Libc.registerForMembarrier() == 0);
            REQUESTED.set(true);
        }
    }

    /** False until the process is registered, and for good if the kernel or a sandbox refuses that. */
    public static boolean isAvailable() {
        return available;
    }

    /** When this returns, each other thread has run a full fence at some moment during the call. */
    static void fenceAllThreads() {
        if (Libc.membarrier() != 0) {
            throw new IllegalStateException(
                    "The kernel refused membarrier(2), for which it had registered the process");
        }
    }
}
