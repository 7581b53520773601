package io.github.verbs4j.cm;

import java.net.InetSocketAddress;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The outcome of an {@code Async} method, or the end of a connection. See {@link ConnectionManager#subscribe}. */
public final class ConnectionEvent {
    /** What happened. */
    public enum Kind {
        /** The endpoint is a {@link Route}. */
        RESOLVED,
        /** The endpoint is a {@link Connection}. */
        ESTABLISHED,
        /** The endpoint is a {@link Connection} that either end has ended. */
        DISCONNECTED,
        /** There is a failure and no endpoint. */
        FAILED
    }

    private final Kind kind;
    private final InetSocketAddress peer;
    private final @Nullable Endpoint endpoint;
    private final @Nullable Throwable failure;

    ConnectionEvent(Kind kind, InetSocketAddress peer, @Nullable Endpoint endpoint, @Nullable Throwable failure) {
        this.kind = kind;
        this.peer = peer;
        this.endpoint = endpoint;
        this.failure = failure;
    }

    /** What happened. */
    public Kind kind() {
        return kind;
    }

    /** The other end. */
    public InetSocketAddress peer() {
        return peer;
    }

    /** What it happened to. */
    public Optional<Endpoint> endpoint() {
        return Optional.ofNullable(endpoint);
    }

    /** Why an operation failed. */
    public Optional<Throwable> failure() {
        return Optional.ofNullable(failure);
    }

    @Override
    public String toString() {
        return kind + " " + peer;
    }
}
