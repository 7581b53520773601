package io.github.verbs4j.blocks;

/** Tells a passing shortage of the JVM from a failure. */
final class Shortage {
    private Shortage() {}

    /**
     * Throws the error that {@code failure} hides, if any. With a full heap the JVM throws one {@link OutOfMemoryError}
     * again and again. If both the body of a try-with-resources and its closing meet that, the statement cannot
     * suppress it in itself, and throws an {@link IllegalArgumentException} instead.
     */
    static void rethrowIfHiddenIn(RuntimeException failure) {
        if (failure instanceof IllegalArgumentException && failure.getCause() instanceof VirtualMachineError error) {
            throw error;
        }
    }
}
