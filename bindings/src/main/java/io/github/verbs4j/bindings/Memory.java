package io.github.verbs4j.bindings;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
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
