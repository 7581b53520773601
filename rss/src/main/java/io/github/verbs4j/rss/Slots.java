package io.github.verbs4j.rss;

/**
 * A slot is the number of a receive buffer. An entry is a slot and the length of the packet in it, in one {@code long},
 * so that a packet passes between threads in one store.
 */
final class Slots {
    /** The most buffers behind one receive queue of the device. */
    static final int MAX = 1 << 22;

    /** No entry. */
    static final long NONE = -1;

    private Slots() {}

    static long entry(int slot, int length) {
        return ((long) length << Integer.SIZE) | slot;
    }

    static int slot(long entry) {
        return (int) entry;
    }

    static int length(long entry) {
        return (int) (entry >>> Integer.SIZE);
    }
}
