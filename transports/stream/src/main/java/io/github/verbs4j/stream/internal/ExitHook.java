package io.github.verbs4j.stream.internal;

import java.util.concurrent.TimeUnit;

/**
 * Holds up the JVM's exit until the peers' devices have confirmed what was written, which takes a round trip. A kernel
 * goes on sending for a TCP socket whose process has ended, but not for a queue pair.
 *
 * <p>Other shutdown hooks may still use their streams, so none is closed. From now on each write waits for its own
 * confirmation, and a peer takes the end of the connection for an orderly close.
 */
final class ExitHook {
    /** How long to wait for a device that does not answer. */
    static final long LIMIT_NANOS = TimeUnit.SECONDS.toNanos(30);

    private static volatile boolean exiting;

    static {
        try {
            Runtime.getRuntime()
                    .addShutdownHook(Thread.ofPlatform().name("verbs4j-exit").unstarted(ExitHook::run));
        } catch (IllegalStateException tooLate) {
            exiting = true;
        }
    }

    private ExitHook() {}

    /** For a stream that has just joined the {@link OpenStreams}. */
    static void cover(Stream stream) {
        if (exiting) {
            stream.prepareForExit();
        }
    }

    private static void run() {
        exiting = true;
        long deadline = System.nanoTime() + LIMIT_NANOS;
        OpenStreams.forEach(Stream::prepareForExit);
        OpenStreams.forEach(stream -> stream.awaitConfirmation(deadline));
    }
}
