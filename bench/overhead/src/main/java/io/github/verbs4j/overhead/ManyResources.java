package io.github.verbs4j.overhead;

import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.RcQueuePair;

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
            ratios[round] = nanos(10_000) / Samples.median(nanos(1000), nanos(1000), nanos(1000));
        }
        System.out.println(Samples.median(ratios));
    }

    private static double nanos(int resources) {
        ProtectionDomain domain = Card.open();
        QueuePairBuilder<RcQueuePair> pairs = domain.rcQueuePair().sendDepth(4).receiveDepth(4);
        System.gc();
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
