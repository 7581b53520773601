package io.github.verbs4j.tool.measure;

/** perftest's units of bandwidth. */
public enum Unit {
    /** 2^20 bytes a second, despite its label. */
    MEGABYTES("MB/sec", 1 << 20),
    /** 10^9 bits a second. */
    GIGABITS("Gb/sec", 1e9 / Byte.SIZE);

    private final String label;
    private final double bytes;

    Unit(String label, double bytes) {
        this.label = label;
        this.bytes = bytes;
    }

    public String label() {
        return label;
    }

    double of(double bytesPerSecond) {
        return bytesPerSecond / bytes;
    }
}
