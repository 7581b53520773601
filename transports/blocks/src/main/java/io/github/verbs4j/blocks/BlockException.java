package io.github.verbs4j.blocks;

import io.github.verbs4j.blocks.internal.client.ExceptionFactory;
import org.jspecify.annotations.Nullable;

/** A transfer or a connection failed for a reason that lies with the server or the network. */
public final class BlockException extends RuntimeException {
    /** What went wrong. */
    public enum Reason {
        /** The export was closed. Other transfers go on. */
        REVOKED,
        /** The ticket is of another server, or of an earlier one at this address. Other transfers go on. */
        FOREIGN,
        /**
         * The export is open, but each attempt at this range broke the connection: its file has shrunk, say, or the
         * ticket is forged. Other transfers go on.
         */
        INACCESSIBLE,
        /** The server did not let this client connect, or is no block server. */
        REJECTED,
        /** The server has closed, died or become unreachable. Every unfinished transfer with it fails. */
        SERVER_LOST,
        /**
         * The connection broke while a put's bytes were under way, so any of them may have landed; or this host's
         * device was reset, and took the caller's region with it. Other transfers go on, and this one can be made
         * again.
         */
        INTERRUPTED
    }

    private static final long serialVersionUID = 1;

    private final Reason reason;

    BlockException(Reason reason, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.reason = reason;
    }

    /** The {@link ExceptionFactory} of a client's engine. */
    static BlockException of(ExceptionFactory.Reason reason, String message, @Nullable Throwable cause) {
        return new BlockException(Reason.valueOf(reason.name()), message, cause);
    }

    /** What went wrong. */
    public Reason reason() {
        return reason;
    }
}
