package io.github.verbs4j.bindings;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/**
 * Loads and stores at raw addresses, through one constant segment. Given a struct and an offset, the JIT folds its
 * checks away. Given one address, it keeps them, and so refuses a negated errno that was taken for a pointer.
 */
public final class Memory {
    private static final MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    /**
     * Every address in user space passes through it unchanged, and it proves to the JIT that no bounds check can fail.
     */
    private static final long USER_SPACE = (1L << 57) - 1;

    // C2 inlines 15 calls deep, and an access takes 7 of them. MemorySegment.get would take another.
    private static final VarHandle INT = JAVA_INT_UNALIGNED.varHandle();
    private static final VarHandle LONG = JAVA_LONG_UNALIGNED.varHandle();

    /** Up to two of these are copied faster by overlapping words than by the JDK's loop. */
    private static final int BLOCK = 4 * Long.BYTES;

    private static final VarHandle ALIGNED_INT = JAVA_INT.varHandle();

    private Memory() {}

    public static int getInt(long struct, long offset) {
        return (int) INT.get(ALL, (struct & USER_SPACE) + offset);
    }

    public static long getLong(long struct, long offset) {
        return (long) LONG.get(ALL, (struct & USER_SPACE) + offset);
    }

    public static void putInt(long struct, long offset, int value) {
        INT.set(ALL, (struct & USER_SPACE) + offset, value);
    }

    public static void putLong(long struct, long offset, long value) {
        LONG.set(ALL, (struct & USER_SPACE) + offset, value);
    }

    /** Stores an aligned {@code int} with a locked instruction, which no compiler can drop as it can a fence. */
    public static void swapInt(long address, int value) {
        int _ = (int) ALIGNED_INT.getAndSet(ALL, address & USER_SPACE & -Integer.BYTES, value);
    }

    /** Copies between ranges that do not overlap, and touches no byte outside them. */
    public static void copy(long from, long to, int length) {
        if (length >= BLOCK && length <= 2 * BLOCK) {
            copyBlock(from, to);
            copyBlock(from + length - BLOCK, to + length - BLOCK);
        } else if (length >= Long.BYTES && length < BLOCK) {
            int middle = Math.min(length - Long.BYTES, Long.BYTES);
            int last = length - Long.BYTES;
            putLong(to, 0, getLong(from, 0));
            putLong(to + middle, 0, getLong(from + middle, 0));
            putLong(to + last - middle, 0, getLong(from + last - middle, 0));
            putLong(to + last, 0, getLong(from + last, 0));
        } else {
            MemorySegment.copy(ALL, from, ALL, to, length);
        }
    }

    /** It calls no method of this class, since C2 may run out of room to inline those, but never the JDK's accesses. */
    private static void copyBlock(long from, long to) {
        long source = from & USER_SPACE;
        long target = to & USER_SPACE;
        long first = (long) LONG.get(ALL, source);
        long second = (long) LONG.get(ALL, source + Long.BYTES);
        long third = (long) LONG.get(ALL, source + 2 * Long.BYTES);
        long fourth = (long) LONG.get(ALL, source + 3 * Long.BYTES);
        LONG.set(ALL, target, first);
        LONG.set(ALL, target + Long.BYTES, second);
        LONG.set(ALL, target + 2 * Long.BYTES, third);
        LONG.set(ALL, target + 3 * Long.BYTES, fourth);
    }

    public static int getInt(long address) {
        return (int) INT.get(ALL, address);
    }

    public static long getLong(long address) {
        return (long) LONG.get(ALL, address);
    }

    public static String getString(long address) {
        return ALL.getString(address);
    }

    public static void putByte(long address, byte value) {
        ALL.set(JAVA_BYTE, address, value);
    }

    public static void putShort(long address, short value) {
        ALL.set(JAVA_SHORT_UNALIGNED, address, value);
    }

    public static void putInt(long address, int value) {
        INT.set(ALL, address, value);
    }

    public static void putLong(long address, long value) {
        LONG.set(ALL, address, value);
    }

    /** Views memory that something else owns. */
    public static MemorySegment at(long address, long size) {
        return ALL.asSlice(address, size);
    }

    /** Views memory that something else owns, until {@code arena} closes. */
    public static MemorySegment at(long address, long size, Arena arena) {
        return MemorySegment.ofAddress(address).reinterpret(size, arena, null);
    }
}
