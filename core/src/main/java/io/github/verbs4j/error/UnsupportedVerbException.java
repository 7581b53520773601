package io.github.verbs4j.error;

import io.github.verbs4j.internal.support.Errno;

/** The device, its provider or its port lacks what was asked for. */
public final class UnsupportedVerbException extends VerbsException {
    private static final long serialVersionUID = 1;

    /** Describes what {@code verb} would need. */
    public UnsupportedVerbException(String verb, String message) {
        super(verb, Errno.EOPNOTSUPP.value(), message);
    }
}
