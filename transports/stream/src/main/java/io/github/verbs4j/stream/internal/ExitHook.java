package io.github.verbs4j.stream.internal;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * Holds up the JVM's exit while closed streams still send. A kernel goes on sending for a TCP socket whose process has
 * ended, but not for a queue pair.
 */
public final class ExitHook {
    private static final Duration LIMIT = Duration.ofSeconds(30);
    private static final Set<CompletableFuture<?>> CLOSING = ConcurrentHashMap.newKeySet();

    private static volatile boolean exiting;

    static {
        try {
            Runtime.getRuntime()
                    .addShutdownHook(Thread.ofPlatform().name("verbs4j-exit").unstarted(() -> {
                        exiting = true;
                        drain();
                    }));
        } catch (IllegalStateException tooLate) {
            exiting = true;
        }
    }

    private ExitHook() {}

    @SuppressWarnings("CollectionUndefinedEquality") // Each future equals itself alone.
    static void await(CompletableFuture<?> closed) {
        CLOSING.add(closed);
        CompletableFuture<?> _ = closed.thenRun(() -> CLOSING.remove(closed));
    }

    /** After closing a stream. If the caller is another shutdown hook, this class's own may have finished already. */
    public static void drainIfExiting() {
        if (exiting) {
            drain();
        }
    }

    private static void drain() {
        CompletableFuture.allOf(CLOSING.toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, LIMIT.toSeconds(), TimeUnit.SECONDS)
                .join();
    }
}
