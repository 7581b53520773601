package io.github.verbs4j.overhead;

import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.rss.RssEngine;

/**
 * A steady stream of messages. A queue is kept full, the model completes all of it outside the timed part, and the
 * timed part polls and posts by turns until it is full again. So the model has no share in the time.
 */
interface Workload {
    int MESSAGES = 1024;
    int SIZE = 64;
    int BATCH = 16;

    /** Has the model complete what is outstanding. Not timed. */
    void complete();

    /** One cycle, of {@link #messagesIn} messages. */
    void run();

    static int messagesIn(String name) {
        return switch (name) {
            case "wake-1" -> Wakes.CHANNELS;
            case "stream-64", "stream-64k", "netty-64" -> Streams.COUNT;
            case "fetch-1m" -> Fetches.LARGE_BLOCKS;
            default -> MESSAGES;
        };
    }

    /** Fails unless every queue of the workload is on the data path that is asked for. */
    static Workload onPath(String name, boolean direct) {
        return Card.onPath(direct, () -> named(name));
    }

    private static Workload named(String name) {
        return switch (name) {
            case "write-1" -> new SingleWrites(1, 1);
            case "write-1-pairs" -> new SingleWrites(1000, 1);
            case "write-1-regions" -> new SingleWrites(1, 10_000);
            case "write-16" -> new BatchedSends.Writes();
            case "send-16" -> new BatchedSends.InlineSends();
            case "receive-16" -> new Receives();
            case "rss-16" -> new Packets(RssEngine.HARDWARE, 1);
            case "udp-16" -> new UdpPayloads();
            case "wake-1" -> new Wakes();
            case "software-2" -> new Packets(RssEngine.SOFTWARE, 2);
            case "software-64" -> new Packets(RssEngine.SOFTWARE, 64);
            case "stream-64" -> new Streams.RoundTrips();
            case "stream-64k" -> new Streams.Transfers();
            case "netty-64" -> new NettyRoundTrips();
            case "fetch-4k" -> new Fetches(MESSAGES, 4 << 10);
            case "fetch-1m" -> new Fetches(Fetches.LARGE_BLOCKS, 1 << 20);
            case "bare-write-1" -> new BareCalls(1, false);
            case "bare-write-16" -> new BareCalls(BATCH, false);
            case "bare-receive-16" -> new BareCalls(BATCH, true);
            default -> throw new IllegalArgumentException("There is no case named " + name);
        };
    }

    /** A queue pair that is connected to itself. */
    static RcQueuePair looped(QueuePairBuilder<RcQueuePair> builder) {
        RcQueuePair pair = builder.create();
        pair.connect(pair.localAddress());
        return pair;
    }

    static void expect(int count, int handled) {
        if (handled != count) {
            throw new IllegalStateException("A poll gave " + handled + " completions, not " + count);
        }
    }
}
