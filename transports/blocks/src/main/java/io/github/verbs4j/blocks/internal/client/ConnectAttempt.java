package io.github.verbs4j.blocks.internal.client;

import io.github.verbs4j.blocks.internal.Uninterruptibly;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Deadline;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to connect. It has a thread of its own, since it waits for the network and a turn of the engine must not.
 * Nobody else connects with the {@link Connector} until it is over.
 */
final class ConnectAttempt implements Runnable {
    /** The {@link System#nanoTime} at which it gives up. */
    final long deadline;

    /** Whether it follows an attempt that failed, or a connection on which nothing was answered. */
    final boolean isRepeated;

    // The result, once it is over. It has neither a window nor a failure if the JVM was short of something.
    @Nullable
    RequestWindow window;

    long connectedAt = System.nanoTime();

    @Nullable
    RuntimeException failure;

    private volatile boolean hasResult;
    private final Connector connector;
    private final Thread thread = Thread.ofPlatform()
            .name("verbs4j-block-connector")
            .daemon()
            .inheritInheritableThreadLocals(false)
            .unstarted(this);

    ConnectAttempt(Connector connector, long deadline, boolean isRepeated) {
        this.connector = connector;
        this.deadline = deadline;
        this.isRepeated = isRepeated;
    }

    void start() {
        thread.start();
    }

    @Override
    public void run() {
        try {
            try {
                if (isRepeated) {
                    Background.pause();
                }
                window = connector.reconnect(new Deadline(deadline));
                connectedAt = System.nanoTime();
            } catch (RuntimeException thrown) {
                Background.rethrowIfShortage(thrown);
                failure = thrown;
            }
            hasResult = true;
            connector.wake.run();
        } catch (InterruptedException | VirtualMachineError cutShort) {
            // Either the client is closing, or it will make another attempt.
        }
    }

    boolean isOver() {
        return hasResult || !thread.isAlive();
    }

    void await(long nanos) throws InterruptedException {
        TimeUnit.NANOSECONDS.timedJoin(thread, nanos);
    }

    /** Returns when it is over. It closes any connection that it has made. */
    void cancel() {
        thread.interrupt();
        Uninterruptibly.join(thread);
        if (window != null) {
            window.close();
        }
    }
}
