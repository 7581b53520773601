package io.github.verbs4j.tool.copy;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** The system calls on files that the JDK lacks. */
final class FileCalls {
    private static final int O_PATH = 0x200000;
    private static final int O_CLOEXEC = 0x80000;
    private static final int O_NOFOLLOW = "aarch64".equals(System.getProperty("os.arch")) ? 0x8000 : 0x20000;

    /** ENOENT, EACCES, ENOTDIR and ENAMETOOLONG. */
    private static final Set<Integer> NOT_FOUND = Set.of(2, 13, 20, 36);

    private static final int EOPNOTSUPP = 95;

    /** Linux's limit on an extended attribute, and on the list of their names. */
    private static final long ATTRIBUTE_BYTES = 64 << 10;

    private static final Charset NAMES = Charset.forName(System.getProperty("native.encoding"));
    private static final Linker.Option ERRNO = Linker.Option.captureCallState("errno");

    private static final MethodHandle OPEN =
            link("open", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT), ERRNO, Linker.Option.firstVariadicArg(2));
    private static final MethodHandle CLOSE = link("close", FunctionDescriptor.of(JAVA_INT, JAVA_INT));
    private static final MethodHandle LISTXATTR =
            link("listxattr", FunctionDescriptor.of(JAVA_LONG, ADDRESS, ADDRESS, JAVA_LONG), ERRNO);
    private static final MethodHandle GETXATTR =
            link("getxattr", FunctionDescriptor.of(JAVA_LONG, ADDRESS, ADDRESS, ADDRESS, JAVA_LONG), ERRNO);

    private FileCalls() {}

    /** Returns a descriptor that only identifies a file, or a symbolic link itself. A pipe or device is not opened. */
    static int openPath(Path path) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment errno = arena.allocate(Linker.Option.captureStateLayout());
            int descriptor = (int) call(OPEN, errno, text(arena, path.toString()), O_PATH | O_NOFOLLOW | O_CLOEXEC);
            if (descriptor < 0) {
                throw NOT_FOUND.contains(errno.get(JAVA_INT, 0))
                        ? new NoSuchFileException(path.toString())
                        : failure("open", errno);
            }
            return descriptor;
        }
    }

    static void close(int descriptor) {
        long _ = call(CLOSE, descriptor);
    }

    /** The values by name, with the access control list and security labels, which the JDK leaves out. */
    static Map<String, ByteBuffer> extendedAttributes(Path path) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment errno = arena.allocate(Linker.Option.captureStateLayout());
            MemorySegment file = text(arena, path.toString());
            MemorySegment names = arena.allocate(ATTRIBUTE_BYTES);
            MemorySegment value = arena.allocate(ATTRIBUTE_BYTES);
            long end = call(LISTXATTR, errno, file, names, ATTRIBUTE_BYTES);
            if (end < 0 && errno.get(JAVA_INT, 0) != EOPNOTSUPP) {
                throw failure("listxattr", errno);
            }
            Map<String, ByteBuffer> attributes = new HashMap<>();
            for (long at = 0; at < end; ) {
                String name = names.getString(at, ISO_8859_1);
                long size = call(GETXATTR, errno, file, names.asSlice(at), value, ATTRIBUTE_BYTES);
                // One that this user may not read, or that has just been removed, has no value.
                attributes.put(
                        name,
                        ByteBuffer.wrap(value.asSlice(0, Math.max(0, size)).toArray(JAVA_BYTE)));
                at += name.length() + 1;
            }
            return attributes;
        }
    }

    private static MemorySegment text(Arena arena, String text) {
        return arena.allocateFrom(JAVA_BYTE, (text + "\0").getBytes(NAMES));
    }

    private static IOException failure(String function, MemorySegment errno) {
        return new IOException(function + " failed with errno " + errno.get(JAVA_INT, 0));
    }

    private static MethodHandle link(String function, FunctionDescriptor signature, Linker.Option... options) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(linker.defaultLookup().findOrThrow(function), signature, options);
    }

    private static long call(MethodHandle function, Object... arguments) {
        try {
            return ((Number) function.invokeWithArguments(arguments)).longValue();
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }
}
