package io.github.verbs4j.internal.memory;

/**
 * The memory under a region. That of the host is a {@link Mapping}; a GPU's or an adapter's own has addresses only for
 * the device.
 */
public interface Backing {
    /** What requests call its first byte. */
    long address();

    long size();

    default boolean readOnly() {
        return false;
    }

    /** Whether the CPU reaches it at {@link #address}, which a segment and an inline send need. */
    default boolean isInHostMemory() {
        return false;
    }

    /** The C call of {@link #register}. */
    String verb();

    /** Returns the address of an {@code ibv_mr}, or a negated errno. */
    long register(long domain, int access);
}
