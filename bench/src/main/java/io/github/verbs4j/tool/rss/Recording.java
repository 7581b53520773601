package io.github.verbs4j.tool.rss;

import io.github.verbs4j.rss.Packet;
import io.github.verbs4j.rss.PacketHandler;
import io.github.verbs4j.rss.RssCounters;
import io.github.verbs4j.rss.RssFilter;
import io.github.verbs4j.rss.RssGroup;
import io.github.verbs4j.rss.RssMembership;
import io.github.verbs4j.rss.RssSelector;
import io.github.verbs4j.tool.pcap.CaptureWriter;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** Takes a group's packets to a file, on one thread. */
final class Recording implements PacketHandler {
    private static final int BURST = 64;

    /** How far the file may be behind, for one who reads it as it grows. */
    private static final Duration FLUSH_INTERVAL = Duration.ofMillis(100);

    private final RssGroup group;
    private final RssSelector queues;
    private final CaptureWriter writer;
    private final long count;
    private volatile boolean stopped;
    private long droppedInFile;

    Recording(RssGroup group, CaptureWriter writer, long count) {
        this.group = group;
        this.writer = writer;
        this.count = count;
        queues = RssSelector.of(group.queues());
    }

    /** Runs until it has its count of packets, the time is over or it is stopped, and returns the last counts. */
    RssCounters run(Duration time) throws InterruptedException {
        long start = System.nanoTime();
        long flushed = start;
        for (long now = start; !stopped && room() > 0 && now - start < time.toNanos(); now = System.nanoTime()) {
            if (now - flushed >= FLUSH_INTERVAL.toNanos()) {
                flush(false);
                flushed = now;
            }
            queues.await(this, room(), FLUSH_INTERVAL);
        }
        group.memberships().forEach(RssMembership::close);
        group.filters().forEach(RssFilter::close);
        for (int given = 1; given > 0 && room() > 0; ) {
            given = queues.poll(this, room());
        }
        return flush(true);
    }

    private int room() {
        return (int) Math.min(BURST, count - writer.packets());
    }

    /** Drops are written as they grow, so that a file that ends early has them too. */
    private RssCounters flush(boolean last) {
        RssCounters counters = group.counters();
        long dropped = counters.dropped().orElse(-1);
        if (last || dropped != droppedInFile) {
            writer.statistics(ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now()), counters.dropped());
            droppedInFile = dropped;
        }
        writer.flush();
        return counters;
    }

    @Override
    public void onPacket(Packet packet) {
        writer.packet(packet.arrivalNanos(), packet.queue().index(), packet.memory(), packet.offset(), packet.length());
    }

    /** Makes {@link #run} finish, from any thread. */
    void stop() {
        stopped = true;
        queues.wake();
    }
}
