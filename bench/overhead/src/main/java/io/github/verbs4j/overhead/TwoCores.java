package io.github.verbs4j.overhead;

import io.github.verbs4j.rss.Packet;
import io.github.verbs4j.rss.RssEngine;
import io.github.verbs4j.rss.RssGroup;
import io.github.verbs4j.rss.RssQueue;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** Prints how many times as many packets two queues on two threads handle as one, with 1 µs of work for each. */
final class TwoCores {
    private static final long WORK_NANOS = 1000;
    private static final int BURST = 64;

    private TwoCores() {}

    static void main(String[] arguments) throws InterruptedException {
        Duration each = Duration.ofMillis(Long.parseLong(arguments[1]));
        RssEngine engine = RssEngine.valueOf(arguments[0]);
        // Until the code is compiled, the JIT has the second core.
        for (int round = 0; round < 3; round++) {
            long _ = handled(engine, 2, each.multipliedBy(3)) + handled(engine, 1, each.multipliedBy(3));
        }
        double[] ratios = new double[5];
        for (int round = 0; round < ratios.length; round++) {
            ratios[round] = (double) handled(engine, 2, each) / handled(engine, 1, each);
        }
        System.out.println(Figure.line(ratios));
    }

    private static long handled(RssEngine engine, int queues, Duration time) throws InterruptedException {
        try (RssGroup group = Packets.group(engine, queues, Workload.MESSAGES, _ -> {})) {
            long before = packets(group);
            long end = System.nanoTime() + time.toNanos();
            // The software engine's queues have one source, which only one thread at a time may play the card for.
            AtomicBoolean shared = new AtomicBoolean();
            List<Thread> threads = group.queues().stream()
                    .map(queue -> Thread.ofPlatform()
                            .start(() ->
                                    drain(queue, engine == RssEngine.SOFTWARE ? shared : new AtomicBoolean(), end)))
                    .toList();
            for (Thread thread : threads) {
                thread.join();
            }
            return packets(group) - before;
        }
    }

    private static long packets(RssGroup group) {
        return group.queues().stream()
                .mapToLong(queue -> queue.counters().packets())
                .sum();
    }

    private static void drain(RssQueue queue, AtomicBoolean card, long end) {
        long source = Card.queue(queue.deviceQueueNumber());
        while (System.nanoTime() < end) {
            if (queue.poll(TwoCores::work, Workload.BATCH) == 0 && card.compareAndSet(false, true)) {
                Card.completeReceives(source, BURST);
                card.set(false);
            }
        }
    }

    private static void work(Packet packet) {
        long end = System.nanoTime() + WORK_NANOS;
        while (System.nanoTime() < end) {
            Thread.onSpinWait();
        }
    }
}
