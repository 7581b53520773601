package io.github.verbs4j.internal.support;

import java.util.List;

/** Byte counts as people read them. */
public final class Sizes {
    private static final List<String> UNITS = List.of("bytes", "KiB", "MiB", "GiB", "TiB");

    private Sizes() {}

    /** Uses the largest unit in which {@code bytes} is exact. */
    public static String format(long bytes) {
        int unit = bytes == 0 ? 0 : Math.min(Long.numberOfTrailingZeros(bytes) / 10, UNITS.size() - 1);
        return (bytes >> (10 * unit)) + " " + UNITS.get(unit);
    }
}
