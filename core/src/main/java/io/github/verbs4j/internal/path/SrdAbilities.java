package io.github.verbs4j.internal.path;

import org.jspecify.annotations.Nullable;

/**
 * What a device's SRD queue pairs can do. Each reason is a sentence for the caller who asks for what is missing.
 *
 * @param maxTransfer the most bytes in a read or a write
 */
public record SrdAbilities(
        @Nullable String whyNone,
        @Nullable String whyNoReads,
        @Nullable String whyNoWrites,
        int maxTransfer) {
    public static SrdAbilities none(String reason) {
        return new SrdAbilities(reason, reason, reason, 0);
    }
}
