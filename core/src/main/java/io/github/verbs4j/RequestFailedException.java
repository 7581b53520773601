package io.github.verbs4j;

import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Errno;

/**
 * A request ended with a status other than success. See {@link Completion#requireSuccess}. Its {@link #verb} is
 * {@code ibv_poll_cq} and its {@link #errno} is EIO, whatever the status.
 */
public final class RequestFailedException extends VerbsException {
    private static final long serialVersionUID = 1;

    private final long id;
    private final Operation operation;
    private final CompletionStatus status;

    RequestFailedException(Completion failed) {
        super("ibv_poll_cq", Errno.EIO.value(), failed + ": " + failed.status().meaning());
        id = failed.id();
        operation = failed.operation();
        status = failed.status();
    }

    /** The id that the request was posted with. */
    public long id() {
        return id;
    }

    /** What the request was. */
    public Operation operation() {
        return operation;
    }

    /** How it ended. After an orderly disconnection it is {@link CompletionStatus#FLUSHED}. */
    public CompletionStatus status() {
        return status;
    }
}
