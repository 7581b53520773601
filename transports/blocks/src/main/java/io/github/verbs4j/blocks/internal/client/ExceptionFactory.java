package io.github.verbs4j.blocks.internal.client;

import org.jspecify.annotations.Nullable;

/** Makes the API's {@code BlockException}, which the engine cannot name without a cycle between the packages. */
@FunctionalInterface
public interface ExceptionFactory {
    /** The same names as in {@code BlockException.Reason}. */
    enum Reason {
        REVOKED,
        FOREIGN,
        INACCESSIBLE,
        REJECTED,
        SERVER_LOST,
        INTERRUPTED
    }

    RuntimeException create(Reason reason, String message, @Nullable Throwable cause);
}
