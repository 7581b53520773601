package io.github.verbs4j.overhead;

import io.github.verbs4j.Access;
import io.github.verbs4j.Context;
import io.github.verbs4j.MemoryAllocator;
import io.github.verbs4j.MemoryPiece;
import io.github.verbs4j.Verbs;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Prints how much of an allocator's budget is in use, on average, when it refuses a cache's next value. The values have
 * from 100 bytes to 8 MiB, evenly on a logarithmic scale, and the cache evicts at random. The arguments are the number
 * of rounds, and of values in each.
 */
final class CacheChurn {
    private static final long BUDGET = 96 << 20;
    private static final double SMALLEST = 100;
    private static final double LARGEST = 8 << 20;

    private CacheChurn() {}

    static void main(String[] arguments) {
        System.out.println(Figure.line(IntStream.range(0, Integer.parseInt(arguments[0]))
                .mapToDouble(seed -> shareInUse(new Random(seed), Integer.parseInt(arguments[1])))
                .toArray()));
    }

    private static double shareInUse(Random random, int values) {
        try (Context context = Verbs.open()) {
            MemoryAllocator allocator = context.createProtectionDomain().createAllocator(BUDGET, Access.LOCAL_WRITE);
            List<MemoryPiece> cache = new ArrayList<>();
            DoubleSummaryStatistics shares = new DoubleSummaryStatistics();
            for (int value = 0; value < values; value++) {
                long size = (long) (SMALLEST * Math.pow(LARGEST / SMALLEST, random.nextDouble()));
                MemoryPiece piece = allocator.tryAllocate(size);
                if (piece == null) {
                    shares.accept((double) allocator.usage().usedBytes() / BUDGET);
                }
                for (; piece == null; piece = allocator.tryAllocate(size)) {
                    cache.remove(random.nextInt(cache.size())).close();
                }
                cache.add(piece);
            }
            return shares.getAverage();
        }
    }
}
