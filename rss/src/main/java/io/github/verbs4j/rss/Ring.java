package io.github.verbs4j.rss;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * A queue of numbers from one producer to one consumer. It is made large enough for all the buffers that could be in
 * it.
 */
final class Ring {
    /** From {@link #poll}: it is empty. */
    static final long NONE = -1;

    private static final int APART = 8;
    private static final VarHandle ADDED = handle();

    private final long[] entries;
    private long added;

    /** The consumer's count, at {@link #APART}, so that it has a cache line to itself. */
    private final long[] taken = new long[2 * APART];

    Ring(int capacity) {
        entries = new long[Integer.highestOneBit(2 * capacity - 1)];
    }

    private static VarHandle handle() {
        try {
            return MethodHandles.lookup().findVarHandle(Ring.class, "added", long.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Ring.added", e);
        }
    }

    void add(long value) {
        entries[place(added)] = value;
        ADDED.setRelease(this, added + 1);
    }

    void addAll(int[] values, int count) {
        for (int i = 0; i < count; i++) {
            entries[place(added + i)] = values[i];
        }
        ADDED.setRelease(this, added + count);
    }

    long poll() {
        if (size() == 0) {
            return NONE;
        }
        long value = peek(0);
        skip(1);
        return value;
    }

    /** For the consumer; to anyone else it is a hint. */
    int size() {
        return (int) ((long) ADDED.getAcquire(this) - taken[APART]);
    }

    /** An entry within {@link #size}, without taking it. */
    long peek(int index) {
        return entries[place(taken[APART] + index)];
    }

    void skip(int count) {
        taken[APART] += count;
    }

    /** Masking by the array's own length spares its bounds check. */
    private int place(long position) {
        return (int) position & (entries.length - 1);
    }
}
