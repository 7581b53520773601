package io.github.verbs4j.error;

/** A verb failed, or would have. */
public class VerbsException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final String verb;
    private final int errno;

    /** Describes the failure of the C function {@code verb}. */
    public VerbsException(String verb, int errno, String message) {
        super(message);
        this.verb = verb;
        this.errno = errno;
    }

    /** The C function that failed, such as {@code ibv_reg_mr}. */
    public final String verb() {
        return verb;
    }

    /** The error as a positive errno. */
    public final int errno() {
        return errno;
    }
}
