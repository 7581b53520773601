package io.github.verbs4j.overhead;

import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.RcQueuePair;
import java.util.stream.DoubleStream;

/**
 * Prints how many times as long it takes to create and close 10,000 resources as 1,000: regions, queue pairs and
 * completion queues.
 */
final class ManyResources {
    private ManyResources() {}

    static void main(String[] arguments) {
        double[] ratios = new double[Integer.parseInt(arguments[0])];
        nanos(10_000);
        for (int round = 0; round < ratios.length; round++) {
            // As many resources on each side, so that both pay their share of the collector's work.
            ratios[round] = nanos(10_000)
                    / DoubleStream.generate(() -> nanos(1000))
                            .limit(10)
                            .average()
                            .orElseThrow();
        }
        System.out.println(Figure.line(ratios));
    }

    private static double nanos(int resources) {
        ProtectionDomain domain = Card.open();
        QueuePairBuilder<RcQueuePair> pairs = domain.rcQueuePair().sendDepth(4).receiveDepth(4);

        long start = System.nanoTime();
        // A queue pair comes with two completion queues.
        for (int made = 0; made < resources; made += 4) {
            pairs.create();
            domain.allocate(4096);
        }
        domain.context().close();
        return (double) (System.nanoTime() - start);
    }
}
