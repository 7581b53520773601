package io.github.verbs4j.tool.selftest;

import static io.github.verbs4j.tool.selftest.Testbed.DEPTH;
import static io.github.verbs4j.tool.selftest.Testbed.expect;
import static io.github.verbs4j.tool.selftest.Testbed.expectOnly;

import io.github.verbs4j.CompletionField;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.LinkLayer;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.SharedReceiveQueue;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.measure.SelfConnection;
import io.github.verbs4j.tool.selftest.Testbed.Link;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeoutException;

/** What queues do besides carrying messages: sharing, waking, resizing, timing, flushing and connecting. */
final class QueueChecks {

    static final List<Check> ALL = List.of(
            new Check("shared-receives", QueueChecks::sharedReceives),
            new Check("events", QueueChecks::events),
            new Check("resize", QueueChecks::resize),
            new Check("timestamps", QueueChecks::timestamps),
            new Check("reset", QueueChecks::reset),
            new Check("connection-manager", QueueChecks::connectionManager));

    private QueueChecks() {}

    private static RcQueuePair pair(Testbed bed) {
        return bed.addressed(bed.domain.rcQueuePair()).create();
    }

    private static String sharedReceives(Testbed bed) throws InterruptedException, TimeoutException {
        NotOffered.unless(bed.claims.maxSharedReceiveQueues() > 0, "the device claims no shared receive queues");
        CompletionQueue received = bed.completionQueue().create();
        SharedReceiveQueue shared = bed.domain
                .sharedReceiveQueue()
                .depth(DEPTH)
                .completions(received)
                .create();
        MemoryRegion source = bed.filled(200);
        MemoryRegion target = bed.blank(256);
        for (int id = 0; id < 2; id++) {
            RcQueuePair far = bed.addressed(bed.domain.rcQueuePair())
                    .receiveCompletions(received)
                    .sharedReceives(shared)
                    .create();
            RcQueuePair near = bed.connect(pair(bed), far).near();
            shared.receive(id, target, id * 100L, 100);
            near.send(id, source, id * 100L, 100);
            bed.succeed(near.sendCompletions(), id);
            bed.succeed(received, id);
        }
        expectOnly(source.segment(), target.segment());
        return "two queue pairs on one queue";
    }

    private static String events(Testbed bed) throws InterruptedException, TimeoutException {
        Link<RcQueuePair> link = bed.reliableLink();
        MemoryRegion source = bed.filled(100);
        MemoryRegion target = bed.blank(256);
        link.far().receive(1, target, 0, 256);
        bed.wakesFor(
                () -> link.near().send(1, source, 0, 100),
                () -> bed.succeed(link.far().receiveCompletions(), 1));
        expectOnly(source.segment(), target.segment());
        return "a message wakes a receiver that sleeps";
    }

    private static String resize(Testbed bed) throws InterruptedException, TimeoutException {
        Link<RcQueuePair> link = bed.reliableLink();
        MemoryRegion source = bed.filled(100);
        MemoryRegion target = bed.blank(256);
        link.far().receive(1, target, 0, 256);
        link.near().send(1, source, 0, 100);
        bed.succeed(link.near().sendCompletions(), 1);
        link.far().receiveCompletions().resize(16 * DEPTH);
        bed.succeed(link.far().receiveCompletions(), 1);
        expectOnly(source.segment(), target.segment());
        TransferChecks.send(bed, link);
        return "a completion queue grows, and keeps what it holds";
    }

    private static String timestamps(Testbed bed) throws InterruptedException, TimeoutException {
        NotOffered.unless(bed.claims.supportsTimestamps(), "the device claims no timestamps");
        CompletionQueue timed =
                bed.completionQueue().extended(CompletionField.TIMESTAMP).create();
        RcQueuePair near =
                bed.addressed(bed.domain.rcQueuePair()).sendCompletions(timed).create();
        bed.connect(near, pair(bed));
        MemoryRegion source = bed.filled(100);
        MemoryRegion target = bed.blank(256);
        long[] ticks = new long[2];
        for (int id = 0; id < ticks.length; id++) {
            Thread.sleep(id * 2L);
            near.write(id, source, 0, 100, target.remoteBuffer(), 0);
            bed.next(
                    timed,
                    done -> ticks[(int) done.id()] = done.requireSuccess().timestamp());
        }
        long millis = ((ticks[1] - ticks[0]) & bed.claims.timestampMask()) / Math.max(1, bed.claims.clockKilohertz());
        if (millis < 1 || millis > Duration.ofMinutes(1).toMillis()) {
            throw new Failure("completions that were 2 ms apart have timestamps " + millis + " ms apart");
        }
        return "they advance with the clock";
    }

    private static String reset(Testbed bed) throws InterruptedException, TimeoutException {
        NotOffered.unless(!bed.isIwarp(), "an iWARP queue pair serves one connection");
        NotOffered.unless(
                bed.claims.supportsReuseAfterReset(), "the device cannot use a queue pair again after a reset");
        Link<RcQueuePair> link = bed.reliableLink();
        link.far().receive(1, bed.blank(100), 0, 100);
        link.far().reset();
        link.near().reset();
        expect("the status", bed.next(link.far().receiveCompletions(), _ -> {}).status(), CompletionStatus.FLUSHED);
        TransferChecks.send(bed, bed.connect(link.near(), link.far()));
        return "requests are flushed, and the queue pairs connect again";
    }

    private static String connectionManager(Testbed bed) throws InterruptedException, TimeoutException {
        NotOffered.unless(
                bed.port.linkLayer() == LinkLayer.ETHERNET, "not tried, since it would ask the subnet manager");
        Link<RcQueuePair> link = new Link<>(pair(bed), pair(bed));
        NotOffered.unless(
                SelfConnection.addressOf(bed.manager(), link.near()).isPresent(), "the port has no IP address");
        SelfConnection.make(bed.manager(), link.near(), link.far());
        TransferChecks.send(bed, link);
        return "connects to the port's own address";
    }
}
