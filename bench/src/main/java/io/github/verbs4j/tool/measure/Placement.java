package io.github.verbs4j.tool.measure;

import io.github.verbs4j.DataPath;
import io.github.verbs4j.ProtectionDomain;
import java.util.Optional;

/**
 * The choices that an end makes about its device and memory, which leave the work as it is.
 *
 * @param dataPath the one to insist on, if not the context's default
 * @param vector the interrupt vector of completion events
 * @param threadDomains whether the provider is told that it needs no lock to post
 */
public record Placement(
        Optional<DataPath> dataPath, Backing backing, int partitionKeyIndex, int vector, boolean threadDomains) {
    public static Placement on(Optional<DataPath> dataPath) {
        return new Placement(dataPath, ProtectionDomain::allocate, 0, 0, false);
    }
}
