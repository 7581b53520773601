package io.github.verbs4j.bindings;

import static java.lang.foreign.ValueLayout.JAVA_INT;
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
 */
final class NativeCall {
    private static final int REGISTERS = 6;
    private static final MemoryLayout STATE = Linker.Option.captureStateLayout();
    private static final long ERRNO = STATE.byteOffset(MemoryLayout.PathElement.groupElement("errno"));
    private static final MethodHandle CALL = Linker.nativeLinker()
            .downcallHandle(
                    FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                    Linker.Option.captureCallState("errno"));

    private enum Convention {
        POINTER,
        STATUS,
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
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment state = arena.allocate(STATE);
            long result = (long) CALL.invokeExact(function, state, r[0], r[1], r[2], r[3], r[4], r[5]);
            int errno = state.get(JAVA_INT, ERRNO);
            // A failure must stay negative even if the callee forgot to set errno.
            long failure = errno > 0 ? -errno : -Libc.EINVAL;
            return switch (convention) {
                case POINTER -> result == 0 ? failure : result;
                case STATUS -> (int) result == -1 ? failure : -Math.abs((int) result);
                case INT -> (int) result == -1 ? failure : (int) result;
                case LONG -> result == -1 ? failure : result;
                case VOID -> result;
            };
        } catch (Throwable thrown) {
            throw rethrow(thrown);
        }
    }

    /** Passes on what {@code invokeExact} threw, which for a downcall is never a checked exception. */
    static Error rethrow(Throwable thrown) {
        if (thrown instanceof RuntimeException exception) {
            throw exception;
        }
        return thrown instanceof Error error ? error : new AssertionError(thrown);
    }
}
