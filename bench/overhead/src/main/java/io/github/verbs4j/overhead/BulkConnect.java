package io.github.verbs4j.overhead;

import io.github.verbs4j.ConnectOptions;
import io.github.verbs4j.ConnectedQueuePair;
import io.github.verbs4j.Context;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.address.QueuePairAddress;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Prints how many times as fast 1,000 queue pairs connect in bulk as one by one. Its arguments are a device, and for
 * the model the microseconds that each command takes and the number of rounds.
 */
final class BulkConnect {
    private BulkConnect() {}

    static void main(String[] arguments) throws InterruptedException {
        int delay = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 0;
        double[] ratios = new double[arguments.length > 2 ? Integer.parseInt(arguments[2]) : 1];
        nanos(arguments[0], 0, true);
        for (int round = 0; round < ratios.length; round++) {
            ratios[round] = nanos(arguments[0], delay, false) / nanos(arguments[0], delay, true);
        }
        System.out.println(Figure.line(ratios));
    }

    private static double nanos(String device, int delay, boolean bulk) throws InterruptedException {
        try (Context context = Verbs.open(device)) {
            QueuePairBuilder<RcQueuePair> builder = context.createProtectionDomain()
                    .rcQueuePair()
                    .sendDepth(1)
                    .receiveDepth(1)
                    .completions(context.completionQueue(2000).create());
            Map<RcQueuePair, QueuePairAddress> peers = Stream.generate(builder::create)
                    .limit(1000)
                    .collect(Collectors.toMap(pair -> pair, RcQueuePair::localAddress));
            if (delay > 0) {
                Card.delayCommands(delay);
            }
            long start = System.nanoTime();
            if (!bulk) {
                peers.forEach(RcQueuePair::connect);
            } else if (!ConnectedQueuePair.connectAll(peers, ConnectOptions.defaults())
                    .isEmpty()) {
                throw new IllegalStateException("Some queue pairs did not connect");
            }
            long elapsed = System.nanoTime() - start;
            if (delay > 0) {
                Card.delayCommands(0);
            }
            return (double) elapsed;
        }
    }
}
