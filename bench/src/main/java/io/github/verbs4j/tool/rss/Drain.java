package io.github.verbs4j.tool.rss;

import io.github.verbs4j.Port;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.Subnet;
import io.github.verbs4j.rss.PacketHandler;
import io.github.verbs4j.rss.RssCounters;
import io.github.verbs4j.rss.RssEngine;
import io.github.verbs4j.rss.RssGroup;
import io.github.verbs4j.rss.RssGroupBuilder;
import io.github.verbs4j.rss.RssQueue;
import io.github.verbs4j.rss.RssQueueOptions;
import io.github.verbs4j.rss.RssTraffic;
import io.github.verbs4j.rss.hash.RssKey;
import io.github.verbs4j.rss.hash.RssTable;
import io.github.verbs4j.tool.cli.Failure;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** An RSS group with a thread for each queue. */
final class Drain implements AutoCloseable {
    /** What a run came to. */
    record Outcome(RssEngine engine, RssTraffic traffic, long sent, double seconds, List<RssCounters> queues) {}

    private static final int BURST = 64;
    private static final int DEPTH = 256;
    private static final Duration STALL = Duration.ofMillis(500);

    private final RssGroup group;
    private final Target target;
    private final List<Thread> threads;
    private final AtomicLong firstPacket = new AtomicLong();
    private final AtomicLong lastPacket = new AtomicLong();
    private final AtomicReference<@Nullable VerbsException> failure = new AtomicReference<>();
    private long writtenOff;

    Drain(ProtectionDomain domain, Port port, RssTraffic traffic, RssEngine engine, RssTable table, RssKey key) {
        RssGroupBuilder builder = RssGroup.builder(domain, traffic, engine)
                .port(port.number())
                .table(table)
                .key(key)
                .eachQueue(RssQueueOptions.defaults().withDepth(DEPTH).withBufferSize(Flows.MAX_SIZE));
        if (traffic == RssTraffic.ETHERNET) {
            builder.filter(FlowRule.all().withDestination(Subnet.of(Flows.DESTINATION)));
        }
        group = builder.parentDepth(DEPTH).create();
        target = traffic == RssTraffic.ETHERNET
                ? new Target.Frames(Flows.macOf(port))
                : new Target.Datagrams(group.localAddress());
        threads = group.queues().stream()
                .map(queue -> Thread.ofPlatform().daemon().start(() -> drain(queue)))
                .toList();
    }

    Target target() {
        return target;
    }

    private void drain(RssQueue queue) {
        PacketHandler discard = _ -> {};
        try {
            while (true) {
                if (queue.await(discard, BURST, STALL) > 0) {
                    long now = System.nanoTime();
                    firstPacket.compareAndSet(0, now);
                    lastPacket.setRelease(now);
                }
            }
        } catch (VerbsException e) {
            failure.set(e);
        } catch (ResourceClosedException | InterruptedException end) {
            // The run is over.
        }
    }

    /**
     * Holds a sender in this process back until the group has room for another burst, so that the rate is the group's.
     */
    void keepUp(long sent) throws InterruptedException {
        awaitAccounted(sent - (DEPTH - 2 * BURST));
    }

    /** Packets that stay away for a while are lost, and not waited for again. */
    private void awaitAccounted(long packets) throws InterruptedException {
        long deadline = System.nanoTime() + STALL.toNanos();
        while (accounted() + writtenOff < packets) {
            if (System.nanoTime() - deadline > 0) {
                writtenOff = packets - accounted();
            }
            Thread.sleep(Duration.ofNanos(20_000));
        }
    }

    private long accounted() {
        return group.queues().stream()
                .map(RssQueue::counters)
                .mapToLong(queue -> queue.packets() + queue.dropped().orElse(0))
                .sum();
    }

    Outcome finish(long sent) throws InterruptedException {
        awaitAccounted(sent);
        group.close();
        for (Thread thread : threads) {
            thread.join();
        }
        VerbsException failed = failure.get();
        if (failed != null) {
            throw failed;
        }
        if (accounted() == 0) {
            throw new Failure("None of " + sent
                    + " packets arrived. If this port does not loop them back, run with --listen "
                    + "here and send from a peer.");
        }
        return new Outcome(
                group.engine(),
                group.traffic(),
                sent,
                (lastPacket.get() - firstPacket.get()) / 1e9,
                group.queues().stream().map(RssQueue::counters).toList());
    }

    @Override
    public void close() {
        group.close();
    }
}
