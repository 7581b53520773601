package io.github.verbs4j.tool.rss;

import io.github.verbs4j.DataPath;
import io.github.verbs4j.Port;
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
import io.github.verbs4j.tool.cli.Failure;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** An RSS group with a thread for each queue. */
final class Drain implements AutoCloseable {
    /** What a run came to. */
    record Outcome(
            RssEngine engine,
            DataPath dataPath,
            RssTraffic traffic,
            long sent,
            double seconds,
            RssCounters all,
            List<RssCounters> queues) {}

    private static final int BURST = 64;
    private static final int DEPTH = 256;
    private static final Duration STALL = Duration.ofMillis(500);
    private static final Duration PAUSE = Duration.ofNanos(20_000);

    /** Asking the adapter takes longer than a burst does. */
    private static final Duration ASK_FOR_DROPS_AFTER = Duration.ofMillis(2);

    private final RssGroup group;
    private final Target target;
    private final List<Thread> threads;
    private final AtomicLong firstPacket = new AtomicLong();
    private final AtomicLong lastPacket = new AtomicLong();
    private final AtomicReference<@Nullable VerbsException> failure = new AtomicReference<>();
    private final LongAdder received = new LongAdder();

    /** Packets that the group has dropped, or that have stayed away for so long that they are taken for lost. */
    private long writtenOff;

    Drain(RssGroupBuilder builder, Port port, RssTraffic traffic, int bufferSize) {
        builder.port(port.number())
                .eachQueue(RssQueueOptions.defaults().withDepth(DEPTH).withBufferSize(bufferSize));
        if (traffic == RssTraffic.ETHERNET) {
            builder.filter(FlowRule.all().withDestination(Subnet.of(Flows.DESTINATION)))
                    .filter(FlowRule.all().withSourceMac(Replay.MARK));
        }
        group = builder.parentDepth(DEPTH).create();
        target = traffic == RssTraffic.ETHERNET
                ? new Target.Frames(EthernetPort.macOf(port), bufferSize)
                : new Target.Datagrams(group.localAddress(), bufferSize);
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
                int count = queue.await(discard, BURST, STALL);
                if (count > 0) {
                    long now = System.nanoTime();
                    firstPacket.compareAndSet(0, now);
                    lastPacket.setRelease(now);
                    received.add(count);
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

    private void awaitAccounted(long packets) throws InterruptedException {
        for (long start = System.nanoTime(); received.sum() + writtenOff < packets; Thread.sleep(PAUSE)) {
            long waited = System.nanoTime() - start;
            if (waited > STALL.toNanos()) {
                writtenOff = packets - received.sum();
            } else if (waited > ASK_FOR_DROPS_AFTER.toNanos()) {
                writtenOff = Math.max(writtenOff, group.counters().droppedAtLeast());
            }
        }
    }

    Outcome finish(long sent) throws InterruptedException {
        awaitAccounted(sent);
        RssCounters all = group.counters();
        List<RssCounters> queues =
                group.queues().stream().map(RssQueue::counters).toList();
        group.close();
        for (Thread thread : threads) {
            thread.join();
        }
        VerbsException failed = failure.get();
        if (failed != null) {
            throw failed;
        }
        if (all.packets() + all.droppedAtLeast() == 0) {
            throw new Failure("None of " + sent
                    + " packets arrived. If this port does not loop them back, run with --listen "
                    + "here and send from a peer.");
        }
        return new Outcome(
                group.engine(),
                group.queue(0).dataPath(),
                group.traffic(),
                sent,
                (lastPacket.get() - firstPacket.get()) / 1e9,
                all,
                queues);
    }

    @Override
    public void close() {
        group.close();
    }
}
