package io.github.verbs4j.rss;

import io.github.verbs4j.internal.support.Fields;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * Free {@linkplain Slots slots}, from one producer to one consumer. It never checks for room, since it is made large
 * enough for every buffer that could be in it.
 */
@SuppressWarnings("UnusedVariable")
final class SlotQueue {
    private static final VarHandle ADDED = Fields.handle(MethodHandles.lookup(), "added", long.class);

    /** Its size is a power of two. An entry's place is its position masked by that, which needs no bounds check. */
    final long[] entries;

    private long added;

    // Padding, so that the consumer writes a cache line of its own.
    private long before1;
    private long before2;
    private long before3;
    private long before4;
    private long before5;
    private long before6;
    private long before7;

    /** The consumer takes entries by raising this, which unlike a call cannot overflow the stack. */
    long taken;

    private long after1;
    private long after2;
    private long after3;
    private long after4;
    private long after5;
    private long after6;
    private long after7;

    SlotQueue(int capacity) {
        entries = new long[Integer.highestOneBit(2 * capacity - 1)];
    }

    /** An addition that throws has added nothing. */
    void add(long entry) {
        entries[(int) added & (entries.length - 1)] = entry;
        addUpTo(added + 1);
    }

    /** Adds entries that are in their places already. */
    void addUpTo(long position) {
        ADDED.setRelease(this, position);
    }

    /** The position after the last entry. */
    long end() {
        return (long) ADDED.getAcquire(this);
    }

    /** Exact for the consumer, and a hint to anyone else. */
    int size() {
        return (int) (end() - taken);
    }

    long at(long position) {
        return entries[(int) position & (entries.length - 1)];
    }
}
