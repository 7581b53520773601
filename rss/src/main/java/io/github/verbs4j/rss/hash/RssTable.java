package io.github.verbs4j.rss.hash;

import io.github.verbs4j.internal.support.Ranges;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The queue for each value of a hash's low bits. Its size is a power of two. Immutable. */
public final class RssTable {
    /** The most queues in a table. */
    public static final int MAX_QUEUES = 1024;

    private static final int MAX_SIZE = 1 << 16;
    private static final int MIN_UNEVEN_SIZE = 128;
    private static final int MAX_UNEVEN_SIZE = 2048;
    private static final int ENTRIES_PER_QUEUE = 16;

    private final int[] entries;
    private final int queueCount;

    private RssTable(int[] entries, int queueCount) {
        this.entries = entries;
        this.queueCount = queueCount;
    }

    /**
     * Equal shares, with entry {@code i} for queue {@code i mod queues}, as ethtool has it. A power of two needs just
     * one entry each.
     */
    public static RssTable even(int queues) {
        int size = Integer.bitCount(checkCount(queues)) == 1 ? queues : unevenSize(queues);
        return new RssTable(
                IntStream.range(0, size).map(entry -> entry % queues).toArray(), queues);
    }

    /**
     * Shares in proportion to {@code weights}, as nearly as 128 to 2048 entries allow. A queue of weight 0 gets only
     * what is pinned to it.
     */
    public static RssTable weighted(int... weights) {
        int[] entries = new int[unevenSize(checkCount(weights.length))];
        long total = IntStream.of(weights).asLongStream().sum();
        if (total == 0 || IntStream.of(weights).anyMatch(weight -> weight < 0)) {
            throw new IllegalArgumentException(
                    "Weights are not negative, and not all 0, unlike " + Arrays.toString(weights));
        }
        // Each entry goes to the queue that is owed most, which also interleaves them.
        long[] owed = new long[weights.length];
        for (int entry = 0; entry < entries.length; entry++) {
            int most = 0;
            for (int queue = 0; queue < weights.length; queue++) {
                owed[queue] += weights[queue];
                most = owed[queue] > owed[most] ? queue : most;
            }
            owed[most] -= total;
            entries[entry] = most;
        }
        return new RssTable(entries, weights.length);
    }

    /** A table for {@code queues} queues with just these entries, whose number is a power of two up to 65,536. */
    public static RssTable of(int queues, int... entries) {
        checkCount(queues);
        if (Integer.bitCount(entries.length) != 1 || entries.length > MAX_SIZE) {
            throw new IllegalArgumentException(
                    "A table's size is a power of two up to " + MAX_SIZE + ", not " + entries.length);
        }
        return new RssTable(
                IntStream.of(entries)
                        .map(queue -> Ranges.check("A table's entry", queue, 0, queues - 1))
                        .toArray(),
                queues);
    }

    private static int checkCount(int queues) {
        return Ranges.check("The number of queues", queues, 1, MAX_QUEUES);
    }

    private static int unevenSize(int queues) {
        return Math.clamp(Integer.highestOneBit(2 * queues * ENTRIES_PER_QUEUE - 1), MIN_UNEVEN_SIZE, MAX_UNEVEN_SIZE);
    }

    /** How many queues it is for. */
    public int queueCount() {
        return queueCount;
    }

    /** How many entries it has. */
    public int size() {
        return entries.length;
    }

    /** The queue for a hash, or for an entry's index. */
    public int queueFor(int hash) {
        return entries[hash & (entries.length - 1)];
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RssTable that && queueCount == that.queueCount && Arrays.equals(entries, that.entries);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(entries);
    }

    @Override
    public String toString() {
        return "a table of " + entries.length + " entries for " + queueCount + " queues";
    }
}
