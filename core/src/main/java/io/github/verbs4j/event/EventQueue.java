package io.github.verbs4j.event;

import io.github.verbs4j.error.ResourceClosedException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/**
 * Events in the order that they came. Each is taken once, by a poll, a wait, an event loop or a listener. The library
 * has acknowledged them already.
 *
 * @param <E> the kind of event
 */
public interface EventQueue<E> extends AutoCloseable {
    /**
     * Takes the next event if there is one. Never blocks.
     *
     * @throws ResourceClosedException if the queue is closed and empty
     */
    Optional<E> poll();

    /**
     * Waits for the next event. On a virtual thread this frees the carrier.
     *
     * @return nothing after the timeout or a {@link #wake}
     * @throws ResourceClosedException if the queue is, or becomes, closed and empty
     */
    Optional<E> await(Duration timeout) throws InterruptedException;

    /** Ends one wait: the one in progress, or else the next. */
    void wake();

    /**
     * A descriptor for an event loop, readable exactly while {@link #poll} has an event. Watch it, but do not read or
     * close it. It is valid until the queue closes.
     */
    int descriptor();

    /** Gives every event from now on, and those waiting, to {@code listener}: one at a time, on {@code executor}. */
    void listen(Consumer<? super E> listener, Executor executor);

    /** Ends the subscription and wakes waiters. */
    @Override
    void close();
}
