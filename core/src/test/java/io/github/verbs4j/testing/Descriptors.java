package io.github.verbs4j.testing;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** What an event loop does with a descriptor. */
public final class Descriptors {
    private static final short POLLIN = 1;
    private static final int RLIMIT_NOFILE = 7;
    private static final MethodHandle POLL = Linker.nativeLinker()
            .downcallHandle(
                    Linker.nativeLinker().defaultLookup().findOrThrow("poll"),
                    FunctionDescriptor.of(JAVA_INT, ValueLayout.ADDRESS, JAVA_LONG, JAVA_INT));

    private Descriptors() {}

    public static boolean isReadable(int descriptor, Duration timeout) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment entry = arena.allocateFrom(JAVA_INT, descriptor, POLLIN);
            return (int) POLL.invokeExact(entry, 1L, (int) timeout.toMillis()) == 1
                    && (entry.get(JAVA_SHORT, 6) & POLLIN) != 0;
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    /** Lowers this process's limit for good, so it is for a {@link Child}. */
    public static void limitTo(long count) {
        MethodHandle setLimit = Linker.nativeLinker()
                .downcallHandle(
                        Linker.nativeLinker().defaultLookup().findOrThrow("setrlimit"),
                        FunctionDescriptor.of(JAVA_INT, JAVA_INT, ValueLayout.ADDRESS));
        try (Arena arena = Arena.ofConfined()) {
            if ((int) setLimit.invokeExact(RLIMIT_NOFILE, arena.allocateFrom(JAVA_LONG, count, count)) != 0) {
                throw new IllegalStateException("setrlimit has refused " + count);
            }
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    /** How many this process has open, less those that {@link #targets} leaves out. */
    public static int count() {
        return targets().size();
    }

    /**
     * What each is open on, with no inode numbers. It leaves out the JVM's own: jars, which it opens when it first
     * searches them, and classes and limits that another thread is reading.
     */
    public static List<String> targets() {
        return Stream.of(new File("/proc/self/fd").listFiles())
                .map(link -> targetOf(link).replaceAll("\\[\\d+]", ""))
                .filter(target -> !target.matches("|.*\\.(jar|class)|/(proc|sys)/.*"))
                .sorted()
                .toList();
    }

    private static String targetOf(File link) {
        try {
            return Files.readSymbolicLink(link.toPath()).toString();
        } catch (IOException closed) {
            return "";
        }
    }
}
