package io.github.verbs4j.error;

/** A resource was used after it was closed, or was closed during a wait. */
public final class ResourceClosedException extends IllegalStateException {
    private static final long serialVersionUID = 1;

    /** Names the resource by its {@code toString}. */
    public ResourceClosedException(Object resource) {
        super(resource + " is closed");
    }
}
