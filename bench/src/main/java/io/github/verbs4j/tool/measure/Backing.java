package io.github.verbs4j.tool.measure;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;

/** Where a test's memory comes from. */
@FunctionalInterface
public interface Backing {
    /** Registers zeroed memory. */
    MemoryRegion register(ProtectionDomain domain, long size, Access... access);
}
