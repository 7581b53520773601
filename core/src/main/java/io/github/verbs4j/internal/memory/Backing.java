package io.github.verbs4j.internal.memory;

/**
 * The memory under a region. That of the host is a {@link Mapping}; a GPU's or an adapter's own has addresses only for
 * the device.
 */
public interface Backing {
    /** What requests call its first byte. */
    long address();

    long size();

    boolean readOnly();

    /** Whether the CPU reaches it at {@link #address}, which a segment and an inline send need. */
    boolean isInHostMemory();
}
