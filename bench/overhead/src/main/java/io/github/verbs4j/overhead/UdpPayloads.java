package io.github.verbs4j.overhead;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.github.verbs4j.rss.Packet;
import io.github.verbs4j.rss.PacketHandler;
import io.github.verbs4j.rss.RssEngine;
import io.github.verbs4j.rss.RssQueue;
import io.github.verbs4j.rss.frame.FrameView;

/** Receives 16 frames a poll, parses each, and reads the first word of its UDP payload. */
final class UdpPayloads implements Workload, PacketHandler {
    private final RssQueue queue =
            Packets.group(RssEngine.HARDWARE, 1, MESSAGES, this).queue(0);
    private final long source = Card.queue(queue.deviceQueueNumber());
    long sum;

    @Override
    public void complete() {
        Card.completeReceives(source, MESSAGES);
    }

    @Override
    public void run() {
        for (int left = MESSAGES; left > 0; left -= BATCH) {
            Workload.expect(BATCH, queue.poll(this, BATCH));
        }
    }

    @Override
    public void onPacket(Packet packet) {
        FrameView frame = packet.frame();
        if (!frame.isUdp() || frame.payloadLength() < Long.BYTES) {
            throw new IllegalStateException("The benchmark has only UDP with a payload, unlike " + frame);
        }
        sum += frame.memory().get(JAVA_LONG_UNALIGNED, frame.payloadOffset());
    }
}
