package io.github.verbs4j.junit;

/** What becomes of a test that has no device to run on. It is told the reason either way. */
public enum IfNoDevice {
    /**
     * Follows the configuration parameter {@code verbs4j.ifNoDevice}, which is {@code skip} or {@code fail}. Without
     * it, the test fails if a device was asked for by name, and is otherwise skipped.
     */
    AS_CONFIGURED,
    /** The test is skipped. */
    SKIP,
    /** The test fails. */
    FAIL
}
