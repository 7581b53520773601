package io.github.verbs4j.overhead;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;

/**
 * The nanoseconds that this process's threads have used since this object was made, as the kernel counts them. The
 * JVM's own interface leaves out its collector's threads.
 */
final class ThreadTimes {
    private record Usage(String name, long running, long waiting) {
        boolean isCompiler() {
            return name.contains("CompilerThre");
        }

        boolean isModel() {
            return name.startsWith("mlx5-");
        }
    }

    private final Map<Path, Usage> before = ofOtherThreads();

    /** How long the JIT's threads have run or waited for a CPU. */
    long ofCompilers() {
        return increase(usage -> usage.isCompiler() ? usage.running() + usage.waiting() : 0);
    }

    /** The CPU time of every thread but the caller, the JIT's and the model's. */
    long ofTheRest() {
        return increase(usage -> usage.isCompiler() || usage.isModel() ? 0 : usage.running());
    }

    private long increase(ToLongFunction<Usage> nanos) {
        Usage unborn = new Usage("", 0, 0);
        return ofOtherThreads().entrySet().stream()
                .mapToLong(now -> nanos.applyAsLong(now.getValue())
                        - nanos.applyAsLong(before.getOrDefault(now.getKey(), unborn)))
                .sum();
    }

    private static Map<Path, Usage> ofOtherThreads() {
        Map<Path, Usage> usages = new HashMap<>();
        String caller = Integer.toString(callerId());
        try (DirectoryStream<Path> threads =
                Files.newDirectoryStream(Path.of("/proc/self/task"), thread -> !thread.endsWith(caller))) {
            for (Path thread : threads) {
                try {
                    usages.put(thread, usageOf(thread));
                } catch (IOException e) {
                    // A thread may have ended since it was listed.
                    if (Files.exists(thread)) {
                        throw e;
                    }
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return usages;
    }

    private static Usage usageOf(Path thread) throws IOException {
        List<String> times =
                List.of(Files.readString(thread.resolve("schedstat")).split(" ", -1));
        return new Usage(
                Files.readString(thread.resolve("comm")), Long.parseLong(times.get(0)), Long.parseLong(times.get(1)));
    }

    /** The kernel's number for the calling thread. */
    static int callerId() {
        try {
            return Integer.parseInt(Files.readSymbolicLink(Path.of("/proc/thread-self"))
                    .getFileName()
                    .toString());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
