package io.github.verbs4j.examples;

import io.github.verbs4j.Context;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.rss.PacketHandler;
import io.github.verbs4j.rss.RssEngine;
import io.github.verbs4j.rss.RssGroup;
import io.github.verbs4j.rss.RssQueue;
import io.github.verbs4j.rss.RssQueueOptions;
import io.github.verbs4j.rss.RssTraffic;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** Spreads the datagrams of 16 senders over 4 queues, each with a thread. Its argument is a device. */
public final class SpreadDatagrams {
    private static final int SENDERS = 16;

    private SpreadDatagrams() {}

    public static void main(String[] arguments) throws InterruptedException {
        try (Context context = Verbs.open(arguments[0]);
                ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            ProtectionDomain domain = context.createProtectionDomain();
            CountDownLatch arrived = new CountDownLatch(SENDERS);

            RssGroup group = RssGroup.builder(domain, RssTraffic.DATAGRAMS, RssEngine.SOFTWARE)
                    .queues(4)
                    .eachQueue(RssQueueOptions.defaults().withDepth(64))
                    .create();
            for (RssQueue queue : group.queues()) {
                threads.execute(() -> drain(queue, packet -> arrived.countDown()));
            }

            MemoryRegion message = domain.allocate(32);
            for (int i = 0; i < SENDERS; i++) {
                UdQueuePair sender = domain.udQueuePair().create();
                sender.send(i, message, 0, 32, sender.createDestination(group.localAddress()));
            }
            boolean all = arrived.await(30, TimeUnit.SECONDS);
            group.close();
            System.out.println((all ? "All " : "Not all ") + SENDERS + " datagrams arrived");
        }
    }

    private static void drain(RssQueue queue, PacketHandler handler) {
        try {
            while (true) {
                queue.await(handler, 16, Duration.ofSeconds(1));
            }
        } catch (ResourceClosedException | InterruptedException end) {
            System.out.println("Queue " + queue.index() + ": " + queue.counters());
        }
    }
}
