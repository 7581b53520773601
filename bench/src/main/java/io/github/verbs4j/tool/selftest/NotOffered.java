package io.github.verbs4j.tool.selftest;

/** A check cannot be made here, which is no fault of the device. */
final class NotOffered extends RuntimeException {
    private static final long serialVersionUID = 1;

    NotOffered(String reason) {
        super(reason);
    }

    static void unless(boolean offered, String reason) {
        if (!offered) {
            throw new NotOffered(reason);
        }
    }
}
