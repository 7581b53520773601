package io.github.verbs4j.internal.support;

import io.github.verbs4j.bindings.Platform;

/** This host's pages, of which the kernel pins only whole ones. */
public final class Pages {
    /** 0 until it is asked for. That takes a native call, which a class's initialiser must not risk. */
    private static volatile int size;

    private Pages() {}

    public static int size() {
        if (size == 0) {
            size = Platform.pageSize();
        }
        return size;
    }

    /** What a region of so many bytes pins, if it starts at a page. */
    public static long roundUp(long bytes) {
        return Math.ceilDiv(bytes, size()) * size();
    }

    /** The most that a range of so many bytes pins, wherever it starts. */
    public static long mostPinnedBy(long bytes) {
        return bytes + 2L * size();
    }
}
