package io.github.verbs4j.examples;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.Context;
import io.github.verbs4j.IndirectionTable;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RssQueuePair;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.WorkQueue;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.HashField;
import io.github.verbs4j.flow.IpVersion;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.rss.hash.RssKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Has the adapter spread the UDP frames for port 9000 over four work queues, without an RSS group, and counts them. Its
 * arguments are a device and the number of frames to wait for.
 */
public final class SpreadFrames {
    private static final int QUEUES = 4;
    private static final int DEPTH = 64;
    private static final int FRAME = 2048;

    private SpreadFrames() {}

    public static void main(String[] arguments) {
        try (Context context = Verbs.open(arguments[0])) {
            ProtectionDomain domain = context.createProtectionDomain();

            List<WorkQueue> queues = new ArrayList<>();
            for (int i = 0; i < QUEUES; i++) {
                WorkQueue queue = domain.workQueue().depth(DEPTH).create();
                MemoryRegion buffers = domain.allocate(DEPTH * FRAME, Access.LOCAL_WRITE);
                for (long offset = 0; offset < buffers.size(); offset += FRAME) {
                    queue.receive(offset, buffers, offset, FRAME);
                }
                queue.attach(buffers);
                queues.add(queue);
            }
            Set<HashField> fields = Set.of(
                    HashField.SOURCE_IPV4, HashField.DESTINATION_IPV4,
                    HashField.SOURCE_UDP_PORT, HashField.DESTINATION_UDP_PORT);
            IndirectionTable table = domain.createIndirectionTable(queues);
            RssQueuePair pair = table.createRssQueuePair(1, RssKey.standard().toBytes(), fields);
            pair.createFlow(FlowRule.all().withIpVersion(IpVersion.V4).withDestinationPort(Protocol.UDP, 9000));

            System.out.println("Receiving");
            count(queues, Integer.parseInt(arguments[1]));
        }
    }

    private static void count(List<WorkQueue> queues, int frames) {
        int[] counts = new int[QUEUES];
        for (int seen = 0, i = 0; seen < frames && !Thread.currentThread().isInterrupted(); i = (i + 1) % QUEUES) {
            int polled = queues.get(i).receiveCompletions().poll(SpreadFrames::postAgain, 16);
            counts[i] += polled;
            seen += polled;
        }
        for (int i = 0; i < QUEUES; i++) {
            System.out.println("Queue " + i + ": " + counts[i] + " frames");
        }
    }

    private static void postAgain(Completion done) {
        if (done.requireSuccess().attachment() instanceof MemoryRegion buffers) {
            done.queue().receive(done.id(), buffers, done.id(), FRAME);
        }
    }
}
