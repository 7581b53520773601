package io.github.verbs4j.bindings;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;

/**
 * Calls a function off the fast path and captures errno, which jextract's handles do not.
 *
 * <p>The ABI passes the first six integers and pointers in registers, and a callee ignores those that it does not
 * declare. So one handle serves every signature, and start-up links one stub instead of dozens.
 *
 * <p>A call throws only before the function has run. So a caller that catches an {@link Error} knows that nothing was
 * created or destroyed.
 */
final class NativeCall {
    private static final int REGISTERS = 6;
    private static final MemoryLayout STATE = Linker.Option.captureStateLayout();
    private static final long ERRNO = STATE.byteOffset(MemoryLayout.PathElement.groupElement("errno"));

    /** Where an out-parameter lies in a call's scratch memory, after the captured state. */
    private static final long OUT = Math.ceilDiv(STATE.byteSize(), Long.BYTES) * Long.BYTES;

    private static final MethodHandle CALL = Linker.nativeLinker()
            .downcallHandle(
                    FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                    Linker.Option.captureCallState("errno"));

    private static final MemorySegment ERRNO_LOCATION =
            Linker.nativeLinker().defaultLookup().findOrThrow("__errno_location");

    private enum Convention {
        POINTER,
        STATUS,
        NONZERO,
        OUT_POINTER,
        INT,
        LONG,
        VOID
    }

    private NativeCall() {}

    /** For a function that returns null and sets errno. */
    static long pointer(MemorySegment function, long... arguments) {
        return call(Convention.POINTER, function, arguments);
    }

    /** For a function that returns 0, or fails with an errno, a negated errno, or -1 and errno. */
    static int status(MemorySegment function, long... arguments) {
        return (int) call(Convention.STATUS, function, arguments);
    }

    /** For a function that returns 0, or else a code of its own and errno. */
    static int nonzero(MemorySegment function, long... arguments) {
        return (int) call(Convention.NONZERO, function, arguments);
    }

    /** As {@link #status}, for a function that stores a pointer through its second argument. Returns that pointer. */
    static long outPointer(MemorySegment function, long first, long third, long fourth) {
        return call(Convention.OUT_POINTER, function, new long[] {first, 0, third, fourth});
    }

    /** For a function that returns an {@code int}, or -1 and errno. */
    static int intResult(MemorySegment function, long... arguments) {
        return (int) call(Convention.INT, function, arguments);
    }

    /** For a function that returns a word, or -1 and errno. */
    static long longResult(MemorySegment function, long... arguments) {
        return call(Convention.LONG, function, arguments);
    }

    /** For a function that does not use errno. Returns the result register as it is. */
    static long unchecked(MemorySegment function, long... arguments) {
        return call(Convention.VOID, function, arguments);
    }

    private static long call(Convention convention, MemorySegment function, long[] arguments) {
        if (function.address() == 0) {
            return -Libc.EOPNOTSUPP;
        }
        long[] r = Arrays.copyOf(arguments, REGISTERS);
        Arena arena = Arena.ofConfined();
        try {
            MemorySegment state = arena.allocate(OUT + Long.BYTES, Long.BYTES);
            long scratch = state.address();
            if (convention == Convention.OUT_POINTER) {
                r[1] = scratch + OUT;
            }
            // A rehearsal: whatever linking or stack reading the outcome needs, it needs before the function runs.
            long _ = outcome(convention, 0, scratch);
            // Some providers fail without setting errno, and would be blamed for whatever failed before.
            Memory.putInt((long) CALL.invokeExact(ERRNO_LOCATION, state, 0L, 0L, 0L, 0L, 0L, 0L), 0, 0);
            long result = (long) CALL.invokeExact(function, state, r[0], r[1], r[2], r[3], r[4], r[5]);
            return outcome(convention, result, scratch);
        } catch (Throwable thrown) {
            throw rethrow(thrown);
        } finally {
            try {
                arena.close();
            } catch (VirtualMachineError shortage) {
                // Losing a few bytes is better than losing the result.
            }
        }
    }

    private static long outcome(Convention convention, long result, long scratch) {
        int errno = Memory.getInt(scratch, ERRNO);
        long out = Memory.getLong(scratch, OUT);
        // A failure must stay negative even if the callee forgot to set errno.
        long failure = errno > 0 ? -errno : -Libc.EINVAL;
        int status = (int) result;
        return switch (convention) {
            case POINTER -> result == 0 ? failure : result;
            case STATUS -> status == -1 ? failure : status > 0 ? -status : status;
            case NONZERO -> status == 0 ? 0 : failure;
            case OUT_POINTER -> status == 0 ? out : failure;
            case INT -> status == -1 ? failure : status;
            case LONG -> result == -1 ? failure : result;
            case VOID -> result;
        };
    }

    /** Passes on what {@code invokeExact} threw, which for a downcall is never a checked exception. */
    static Error rethrow(Throwable thrown) {
        if (thrown instanceof RuntimeException exception) {
            throw exception;
        }
        return thrown instanceof Error error ? error : new AssertionError(thrown);
    }
}
