package io.github.verbs4j.blocks.internal.server;

import io.github.verbs4j.internal.support.Deadline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;

/** How much memory the page cache of this process could have: the least that the host and its control groups leave. */
public final class SpareMemory {
    /** Where a version of control groups keeps the memory controller, and its words for what is not page cache. */
    private record Hierarchy(String controller, String folder, String limit, List<String> used) {}

    private static final List<Hierarchy> HIERARCHIES = List.of(
            new Hierarchy("", "sys/fs/cgroup", "memory.max", List.of("anon ", "shmem ")),
            new Hierarchy(
                    "memory", "sys/fs/cgroup/memory", "memory.limit_in_bytes", List.of("total_rss ", "total_shmem ")));

    /** Reading the files takes longer than to export a small one. */
    private static final Duration VALIDITY = Duration.ofMillis(250);

    private final Path root;
    private volatile long bytes;
    private volatile Deadline expiry = Deadline.after(Duration.ZERO);

    /** {@code root} is where {@code proc} and {@code sys} are. */
    public SpareMemory(Path root) {
        this.root = root;
    }

    /** What cannot be read sets no bound. */
    public long bytes() {
        if (expiry.remainingNanos() <= 0) {
            bytes = measure();
            expiry = Deadline.after(VALIDITY);
        }
        return bytes;
    }

    private long measure() {
        OptionalLong kibibytes = number(root.resolve("proc/meminfo"), "MemAvailable:");
        long least = kibibytes.isPresent() ? kibibytes.getAsLong() << 10 : Long.MAX_VALUE;
        for (String membership : lines(root.resolve("proc/self/cgroup"))) {
            String[] fields = membership.split(":", 3);
            for (Hierarchy hierarchy : HIERARCHIES) {
                if (fields.length == 3 && fields[1].equals(hierarchy.controller())) {
                    least = Math.min(least, leftBy(hierarchy, fields[2]));
                }
            }
        }
        return least;
    }

    /** The limits of a group's ancestors hold too. A container may see its own group at the top. */
    private long leftBy(Hierarchy hierarchy, String group) {
        Path top = root.resolve(hierarchy.folder());
        long least = Long.MAX_VALUE;
        for (Path at = Path.of(top.toString(), group); at != null && at.startsWith(top); at = at.getParent()) {
            long left = number(at.resolve(hierarchy.limit()), "").orElse(Long.MAX_VALUE);
            for (String kind : hierarchy.used()) {
                left -= number(at.resolve("memory.stat"), kind).orElse(0);
            }
            least = Math.min(least, left);
        }
        return least;
    }

    /** The number on the first line that starts with {@code key}. */
    private static OptionalLong number(Path file, String key) {
        return lines(file).stream()
                .filter(line -> line.startsWith(key))
                .map(line -> line.substring(key.length()).replace("kB", "").strip())
                .filter(digits -> !digits.isEmpty() && digits.chars().allMatch(Character::isDigit))
                .mapToLong(Long::parseLong)
                .findFirst();
    }

    private static List<String> lines(Path file) {
        try {
            return Files.readAllLines(file);
        } catch (IOException absent) {
            return List.of();
        }
    }
}
