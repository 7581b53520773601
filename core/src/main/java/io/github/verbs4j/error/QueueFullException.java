package io.github.verbs4j.error;

/** A post did not fit in its queue, so none of it was posted. Polling the queue's completions makes room. */
public final class QueueFullException extends IllegalStateException {
    private static final long serialVersionUID = 1;

    /** Describes the queue and the post. */
    public QueueFullException(String message) {
        super(message);
    }
}
