package io.github.verbs4j.tool.selftest;

import static io.github.verbs4j.tool.selftest.Testbed.DEPTH;
import static io.github.verbs4j.tool.selftest.Testbed.expect;
import static io.github.verbs4j.tool.selftest.Testbed.expectOnly;

import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.Context;
import io.github.verbs4j.LinkLayer;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RawPacketQueuePair;
import io.github.verbs4j.RequestQueue;
import io.github.verbs4j.WorkQueue;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.flow.HashField;
import io.github.verbs4j.rss.hash.RssKey;
import io.github.verbs4j.rss.hash.Toeplitz;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.function.IntUnaryOperator;

/** Raw packet queue pairs, flow rules and hardware RSS. */
final class EthernetChecks {
    private static final int EPERM = 1;
    private static final int FLOWS = 16;
    private static final int QUEUES = 4;
    private static final Set<HashField> HASHED = Set.of(
            HashField.SOURCE_IPV4,
            HashField.DESTINATION_IPV4,
            HashField.SOURCE_UDP_PORT,
            HashField.DESTINATION_UDP_PORT);

    static final List<Check> ALL = List.of(
            new Check("raw-packet", EthernetChecks::rawPacket),
            new Check("hardware-rss", EthernetChecks::rss),
            new Check("multicast", _ -> {
                throw new NotOffered("not tried, since joining a group tells the network");
            }));

    private EthernetChecks() {}

    private static String rawPacket(Testbed bed) throws InterruptedException, TimeoutException {
        RawPacketQueuePair receiver = rawPair(bed);
        OwnFrames frames = OwnFrames.of(bed.port);
        receiver.createFlow(frames.rule());
        steer(bed, frames, List.of(receiver), _ -> 0);
        return FLOWS + " frames through a flow rule";
    }

    private static String rss(Testbed bed) throws InterruptedException, TimeoutException {
        NotOffered.unless(
                bed.claims.supportsRss() && bed.claims.hashFields().containsAll(HASHED), "the device claims no RSS");
        rawPair(bed).close();
        OwnFrames frames = OwnFrames.of(bed.port);
        // Some adapters need work queues with consecutive numbers, and a completion queue for each.
        List<WorkQueue> queues = new ArrayList<>();
        for (int i = 0; i < QUEUES; i++) {
            CompletionQueue completions = bed.completionQueue().create();
            queues.add(
                    bed.domain.workQueue().depth(DEPTH).completions(completions).create());
        }
        RssKey key = RssKey.standard();
        bed.domain
                .createIndirectionTable(queues)
                .createRssQueuePair(bed.port.number(), key.toBytes(), HASHED)
                .createFlow(frames.rule());
        Toeplitz toeplitz = new Toeplitz(key);
        steer(bed, frames, queues, flow -> toeplitz.hash(OwnFrames.key(flow)) & (QUEUES - 1));
        return FLOWS + " flows, each in the one of " + QUEUES + " queues that its hash names";
    }

    private static RawPacketQueuePair rawPair(Testbed bed) {
        NotOffered.unless(
                bed.port.linkLayer() == LinkLayer.ETHERNET && bed.claims.supportsFlows(),
                "the port claims no steering of Ethernet frames");
        try {
            return bed.prepare(bed.domain.rawPacketQueuePair()).create();
        } catch (VerbsException e) {
            NotOffered.unless(e.errno() != EPERM, "this process lacks CAP_NET_RAW");
            throw e;
        }
    }

    private static void steer(
            Testbed bed, OwnFrames frames, List<? extends RequestQueue> queues, IntUnaryOperator queueOf)
            throws InterruptedException, TimeoutException {
        // A ConnectX does not loop a frame back to the context that sent it.
        try (Context other = bed.domain.context().device().open();
                Testbed sending = bed.on(other)) {
            RawPacketQueuePair sender = rawPair(sending);
            MemoryRegion source = sending.filled(OwnFrames.BYTES);
            MemoryRegion target = bed.blank(OwnFrames.BYTES);
            for (int flow = 0; flow < FLOWS; flow++) {
                RequestQueue queue = queues.get(queueOf.applyAsInt(flow));
                queue.receive(flow, target, 0, OwnFrames.BYTES);
                sending.refill(source);
                frames.writeHeaders(source.buffer(0, OwnFrames.BYTES), flow);
                sender.send(flow, source, 0, OwnFrames.BYTES);
                sending.succeed(sender.sendCompletions(), flow);
                expect(
                        "the length",
                        bed.succeed(queue.receiveCompletions(), flow).bytes(),
                        OwnFrames.BYTES);
                expectOnly(source.segment(), target.segment());
            }
        }
    }
}
