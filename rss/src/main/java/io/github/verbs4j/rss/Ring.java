package io.github.verbs4j.rss;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * A queue of numbers from one producer to one consumer. It is made large enough for all the buffers that could be in
 * it.
 */
@SuppressWarnings("UnusedVariable")
final class Ring {
    /** From {@link #poll}: it is empty. */
    static final long NONE = -1;

    private static final VarHandle ADDED = handle();

    private final long[] entries;
    private long added;

    // The consumer writes a cache line of its own. In an array, the count would cost the dispatcher two more misses.
    private long before1;
    private long before2;
    private long before3;
    private long before4;
    private long before5;
    private long before6;
    private long before7;
    private long taken;
    private long after1;
    private long after2;
    private long after3;
    private long after4;
    private long after5;
    private long after6;
    private long after7;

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
        return (int) ((long) ADDED.getAcquire(this) - taken);
    }

    /** An entry within {@link #size}, without taking it. */
    long peek(int index) {
        return entries[place(taken + index)];
    }

    void skip(int count) {
        taken += count;
    }

    /** Masking by the array's own length spares its bounds check. */
    private int place(long position) {
        return (int) position & (entries.length - 1);
    }
}
