package io.github.verbs4j.tool.cli;

/** The command cannot go on. The message gives the cause and the fix, and is all that the user sees. */
public class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;

    public Failure(String message) {
        super(message);
    }

    public Failure(String message, Throwable cause) {
        super(message, cause);
    }
}
