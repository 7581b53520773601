package io.github.verbs4j.internal;

import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Pages;
import io.github.verbs4j.internal.support.Undo;
import java.io.BufferedReader;
import java.io.FileReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Keeps the process below {@code vm.max_map_count}. The JVM aborts when it cannot map memory for itself, so the library
 * must stop well before the kernel would refuse.
 *
 * <p>The kernel merges neighbouring anonymous mappings, but splits them again when one between them is unmapped. So
 * each region counts as one. The process's other mappings are counted now and then, from {@code /proc/self/maps}.
 */
public final class MappingLimit {
    /** Files are refused first and queues last, so a server that can export no more still accepts connections. */
    public enum Use {
        FILE(8),
        MEMORY(16),
        QUEUE(32);

        /** This use is refused once no more than the limit divided by this is free. A raised limit counts as usual. */
        private final int divisor;

        Use(int divisor) {
            this.divisor = divisor;
        }
    }

    private static final long USUAL_LIMIT = 65_530;
    private static final long COUNT_LASTS_NANOS = 1_000_000_000;

    /** More mappings than one verb makes. */
    private static final int MOST_AT_ONCE = 8;

    /** Where each region's mapping starts. */
    private static final Set<Long> REGIONS = ConcurrentHashMap.newKeySet();

    private static long limit = Integer.MAX_VALUE;
    private static long others;
    private static long countedAt;
    private static long usesUntilCount;

    private MappingLimit() {}

    /** Called before {@code verb} maps anything. */
    public static void requireRoom(Use use, String verb, Object subject) {
        if (!hasRoom(use)) {
            throw Errors.failure(-Errno.ENOMEM.value(), verb, subject, explanation());
        }
    }

    /** Counts a region's mapping until {@code release} runs. That must hold the step that unmaps it already. */
    public static void note(long address, Undo release) {
        Long start = address & -Pages.size();
        release.add(() -> REGIONS.remove(start));
        REGIONS.add(start);
    }

    /** After a call has failed with ENOMEM: the cause and the fix, if this limit is the cause. */
    public static synchronized Optional<String> blame() {
        count();
        return free() < MOST_AT_ONCE ? Optional.of(explanation()) : Optional.empty();
    }

    private static synchronized boolean hasRoom(Use use) {
        if (usesUntilCount <= 0 || System.nanoTime() - countedAt > COUNT_LASTS_NANOS) {
            count();
        }
        if (free() <= Math.min(limit, USUAL_LIMIT) / use.divisor) {
            return false;
        }
        usesUntilCount--;
        return true;
    }

    private static long free() {
        return limit - others - REGIONS.size();
    }

    /** This reads a line for each mapping. So with many mappings it is done less often, unless few are free. */
    private static void count() {
        try (BufferedReader setting = open("/proc/sys/vm/max_map_count");
                BufferedReader maps = open("/proc/self/maps")) {
            long found = 0;
            for (String line = maps.readLine(); line != null; line = maps.readLine()) {
                found += REGIONS.contains(Long.parseUnsignedLong(line, 0, line.indexOf('-'), 16)) ? 0 : 1;
            }
            limit = Long.parseLong(setting.readLine());
            others = found;
        } catch (IOException unreadable) {
            // There is no /proc, or no descriptor is free. The last count stands.
        }
        usesUntilCount = Math.min(others + REGIONS.size(), free() / MOST_AT_ONCE);
        countedAt = System.nanoTime();
    }

    /** Unlike a channel, this reads on in a thread that has been interrupted. */
    private static BufferedReader open(String file) throws IOException {
        return new BufferedReader(new FileReader(file, StandardCharsets.ISO_8859_1));
    }

    private static synchronized String explanation() {
        return "the process is near its limit of " + limit + " memory mappings, and the JVM needs the rest. "
                + REGIONS.size() + " of them are regions or files. Use fewer and larger ones, "
                + "or raise the limit with `sysctl vm.max_map_count`.";
    }
}
