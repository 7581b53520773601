package io.github.verbs4j.overhead;

import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.rss.Packet;
import io.github.verbs4j.rss.PacketHandler;
import io.github.verbs4j.rss.RssCounters;
import io.github.verbs4j.rss.RssEngine;
import io.github.verbs4j.rss.RssGroup;
import io.github.verbs4j.rss.RssQueue;
import io.github.verbs4j.rss.RssQueueOptions;
import io.github.verbs4j.rss.RssTraffic;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;

/** One thread drains an RSS group, up to 16 packets a poll, queue after queue. */
final class Packets implements Workload, PacketHandler {
    private static final int FLOWS = 4096;
    private static final AtomicInteger PORTS = new AtomicInteger(4000);

    private final RssQueue[] queues;
    private final long source;
    private int next;
    long sum;

    Packets(RssEngine engine, int queueCount) {
        // A cycle's packets arrive at once, and the hash gives a queue a little more than its share of them.
        int depth = Math.clamp(5L * MESSAGES / 4 / queueCount, 4 * BATCH, MESSAGES);
        RssGroup group = group(engine, queueCount, depth, this);
        queues = group.queues().toArray(RssQueue[]::new);
        source = Card.queue(queues[0].deviceQueueNumber());
    }

    /**
     * The model's quick completions move no data, so first every buffer is given a real frame, which then stays in it.
     * Those go to the {@code handler} that is to be timed, so that the JIT sees no other.
     */
    static RssGroup group(RssEngine engine, int queueCount, int depth, PacketHandler handler) {
        // Groups share the model's one port, so each takes its own.
        int port = PORTS.incrementAndGet();
        RssGroup group = RssGroup.builder(Card.open(), RssTraffic.ETHERNET, engine)
                .queues(queueCount)
                .parentDepth(MESSAGES)
                .eachQueue(RssQueueOptions.defaults().withDepth(depth).withBufferSize(SIZE))
                .filter(FlowRule.all().withDestinationPort(Protocol.UDP, port))
                .create();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment frame = arena.allocate(SIZE);
            ByteBuffer headers = frame.asByteBuffer()
                    .putShort(12, (short) 0x0800)
                    .putInt(14, 0x45000000 | (SIZE - 14))
                    .put(23, (byte) 17)
                    .putInt(30, 0xc0000201)
                    .putShort(38, (short) (SIZE - 34));
            SplittableRandom random = new SplittableRandom(1);
            for (int sent = 0; sent < 16 * FLOWS; sent++) {
                int flow = random.nextInt(FLOWS);
                headers.putInt(26, 0xc6336400 + flow % 251).putInt(34, ((1024 + flow) << Short.SIZE) | port);
                Card.inject(frame);
                // Queues take nothing at first, so that they fill up, and every buffer of theirs gets a frame.
                if (sent % BATCH == BATCH - 1 && sent < 8 * FLOWS) {
                    RssCounters _ = group.queue(0).counters();
                } else if (sent % BATCH == BATCH - 1) {
                    group.queues().forEach(queue -> empty(queue, handler));
                }
            }
        }
        return group;
    }

    private static void empty(RssQueue queue, PacketHandler handler) {
        int handled;
        do {
            handled = queue.poll(handler, BATCH);
        } while (handled == BATCH);
    }

    @Override
    public void complete() {
        Card.completeReceives(source, MESSAGES);
    }

    @Override
    public void run() {
        for (int left = MESSAGES, idle = 0; left > 0; next = next + 1 == queues.length ? 0 : next + 1) {
            int handled = queues[next].poll(this, BATCH);
            left -= handled;
            idle = handled == 0 ? idle + 1 : 0;
            if (idle > MESSAGES) {
                throw new IllegalStateException(left + " packets were dropped");
            }
        }
    }

    @Override
    public void onPacket(Packet packet) {
        sum += packet.length();
    }
}
