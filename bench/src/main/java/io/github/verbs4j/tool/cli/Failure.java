package io.github.verbs4j.tool.cli;

import static java.util.Objects.requireNonNullElse;

/** The command cannot go on. The message gives the cause and the fix, and is all that the user sees. */
public class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;

    public Failure(String message) {
        super(message);
    }

    public Failure(String message, Throwable cause) {
        super(message, cause);
    }

    /** For a cause whose own message says it all. */
    public static Failure of(Throwable cause) {
        return new Failure(requireNonNullElse(cause.getMessage(), cause.toString()), cause);
    }
}
