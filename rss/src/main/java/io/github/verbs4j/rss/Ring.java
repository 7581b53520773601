package io.github.verbs4j.rss;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * A queue of ints from one producer to one consumer. It is made large enough for all the buffers that could be in it.
 */
final class Ring {
    /** From {@link #poll}: it is empty. */
    static final int NONE = -1;

    /** The two counts are this many ints apart, and from the entries, so that each has a cache line to itself. */
    private static final int APART = 16;

    private static final int ADDED = APART;
    private static final int TAKEN = 2 * APART;
    private static final int ENTRIES = 3 * APART;
    private static final VarHandle CELL = MethodHandles.arrayElementVarHandle(int[].class);

    private final int[] cells;
    private final int mask;

    Ring(int capacity) {
        mask = Integer.highestOneBit(2 * capacity - 1) - 1;
        cells = new int[ENTRIES + mask + 1];
    }

    void add(int value) {
        int added = cells[ADDED];
        cells[ENTRIES + (added & mask)] = value;
        CELL.setRelease(cells, ADDED, added + 1);
    }

    int poll() {
        if (size() == 0) {
            return NONE;
        }
        int value = peek(0);
        skip(1);
        return value;
    }

    /** For the consumer; to anyone else it is a hint. */
    int size() {
        return (int) CELL.getAcquire(cells, ADDED) - cells[TAKEN];
    }

    /** An entry within {@link #size}, without taking it. */
    int peek(int index) {
        return cells[ENTRIES + ((cells[TAKEN] + index) & mask)];
    }

    void skip(int count) {
        cells[TAKEN] += count;
    }
}
