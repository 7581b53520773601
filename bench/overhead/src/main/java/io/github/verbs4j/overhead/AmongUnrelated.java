package io.github.verbs4j.overhead;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.Destination;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.SharedReceiveQueue;
import io.github.verbs4j.UdQueuePair;
import java.util.Arrays;
import java.util.List;

/**
 * Prints how many times as long a close and a poll take in a crowded domain as in an empty one, a line for each. Its
 * arguments are the size of the crowd, and how many samples to take.
 *
 * <p>The crowd has that many of each of: sends that are outstanding, receives that are outstanding, closed regions that
 * wait for those receives, and open address handles. Half of the receives are on shared receive queues. All its queues
 * complete on the queue that is polled.
 */
final class AmongUnrelated {
    private static final List<String> MEASURED = List.of("a poll", "closing a region", "closing an address handle");
    private static final int ROUNDS = 3;
    private static final int DEPTH = 1000;
    private static final int PAGE = 4096;

    private final ProtectionDomain domain = Card.open();
    private final CompletionQueue completions;
    private final UdQueuePair probe;
    private final long queue;
    private final double[][] nanos;

    private AmongUnrelated(int capacity, int crowd, int samples) {
        completions = domain.context().completionQueue(capacity).create();
        probe = domain.udQueuePair().completions(completions).create();
        queue = Card.queue(probe.number());
        nanos = new double[MEASURED.size()][samples];
        for (int made = 0; made < crowd; made += DEPTH) {
            addToCrowd();
        }
    }

    static void main(String[] arguments) {
        int crowd = Integer.parseInt(arguments[0]);
        int samples = Integer.parseInt(arguments[1]);
        int capacity = 3 * crowd + DEPTH;
        AmongUnrelated empty = new AmongUnrelated(capacity, 0, samples);
        AmongUnrelated crowded = new AmongUnrelated(capacity, crowd, samples);
        // The first pass warms up, and the second overwrites it.
        for (int sample = 0; sample < 2 * samples; sample++) {
            empty.measure(sample % samples);
            crowded.measure(sample % samples);
        }
        for (int i = 0; i < MEASURED.size(); i++) {
            double[] ratios = new double[ROUNDS];
            for (int round = 0; round < ROUNDS; round++) {
                ratios[round] = crowded.median(i, round) / empty.median(i, round);
            }
            System.out.println(MEASURED.get(i) + ": " + Figure.line(ratios));
        }
    }

    /** The rounds are equal parts of the samples. */
    private double median(int measured, int round) {
        int each = nanos[measured].length / ROUNDS;
        return Samples.median(Arrays.copyOfRange(nanos[measured], round * each, (round + 1) * each));
    }

    private void addToCrowd() {
        UdQueuePair pair = domain.udQueuePair()
                .sendDepth(DEPTH)
                .receiveDepth(DEPTH)
                .completions(completions)
                .create();
        MemoryRegion source = domain.allocate(PAGE);
        SharedReceiveQueue shared = domain.sharedReceiveQueue()
                .depth(DEPTH)
                .completions(completions)
                .create();
        for (int id = 0; id < DEPTH; id++) {
            pair.send(id, source, 0, Workload.SIZE, pair.createDestination(pair.localAddress()));
            try (MemoryRegion buffer = domain.allocate(PAGE, Access.LOCAL_WRITE)) {
                (id % 2 == 0 ? pair : shared).receive(id, buffer, 0, PAGE);
            }
        }
    }

    /** What it closes has been named by requests, which have ended. */
    private void measure(int sample) {
        MemoryRegion region = domain.allocate(PAGE);
        Destination destination = probe.createDestination(probe.localAddress());
        for (int id = 0; id < Workload.BATCH; id++) {
            probe.send(id, region, 0, Workload.SIZE, destination);
        }
        Card.completeSends(queue);

        long start = System.nanoTime();
        for (int id = 0; id < Workload.BATCH; id++) {
            Workload.expect(1, completions.poll(Completion::requireSuccess, 1));
        }
        long polled = System.nanoTime();
        region.close();
        long regionClosed = System.nanoTime();
        destination.close();
        long handleClosed = System.nanoTime();

        nanos[0][sample] = (double) (polled - start);
        nanos[1][sample] = (double) (regionClosed - polled);
        nanos[2][sample] = (double) (handleClosed - regionClosed);
    }
}
