package io.github.verbs4j.tool.measure;

/** Places that successive messages take in turn. Their count is a power of two, which spares a division. */
record Offsets(int count, long step) {
    static final Offsets FIXED = new Offsets(1, 0);

    long offset(long message) {
        return (message & (count - 1)) * step;
    }
}
