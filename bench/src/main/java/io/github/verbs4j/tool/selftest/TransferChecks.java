package io.github.verbs4j.tool.selftest;

import static io.github.verbs4j.tool.selftest.Testbed.DEPTH;
import static io.github.verbs4j.tool.selftest.Testbed.expect;
import static io.github.verbs4j.tool.selftest.Testbed.expectOnly;

import io.github.verbs4j.Destination;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RcBatch;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.address.RouteHeader;
import io.github.verbs4j.tool.selftest.Testbed.Link;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.TimeoutException;

/** Sends, writes and reads, in each form and on each kind of queue pair. */
final class TransferChecks {
    /** Around the sizes at which a message leaves the completion, and the packet. */
    private static final List<Integer> SIZES = List.of(0, 1, 32, 33, 64, 65, 1024, 1025, 4097, 65_536);

    private static final int ROOM = SIZES.getLast() + 64;
    private static final int IMMEDIATE = 0x01020304;

    static final List<Check> ALL = List.of(
            new Check("rc-send", bed -> send(bed, bed.reliableLink())),
            new Check("rc-write", TransferChecks::write),
            new Check("rc-read", TransferChecks::read),
            new Check("rc-immediate", bed -> immediate(bed, bed.reliableLink())),
            new Check("rc-inline", TransferChecks::inline),
            new Check("rc-scatter", TransferChecks::scatter),
            new Check("rc-batch", TransferChecks::batch),
            new Check("uc-send", bed -> send(bed, bed.link(bed.domain.ucQueuePair()))),
            new Check("uc-immediate", bed -> immediate(bed, bed.link(bed.domain.ucQueuePair()))),
            new Check("ud-send", TransferChecks::datagrams));

    private TransferChecks() {}

    static String send(Testbed bed, Link<?> link) throws InterruptedException, TimeoutException {
        MemoryRegion source = bed.filled(ROOM);
        MemoryRegion target = bed.blank(ROOM);
        for (int size : SIZES) {
            MemorySegment sent = bed.refill(source).asSlice(0, size);
            link.far().receive(size, target, 0, ROOM);
            link.near().send(size, source, 0, size);
            bed.succeed(link.near().sendCompletions(), size);
            expect(
                    "the length",
                    bed.succeed(link.far().receiveCompletions(), size).bytes(),
                    size);
            expectOnly(sent, target.segment());
        }
        return "messages of 0 to 64K";
    }

    private static String write(Testbed bed) throws InterruptedException, TimeoutException {
        Link<RcQueuePair> link = bed.reliableLink();
        MemoryRegion source = bed.filled(ROOM);
        MemoryRegion target = bed.blank(ROOM);
        for (int size : SIZES) {
            MemorySegment sent = bed.refill(source).asSlice(0, size);
            link.near().write(size, source, 0, size, target.remoteBuffer(), 0);
            bed.succeed(link.near().sendCompletions(), size);
            awaitWrites(bed, link, source, target);
            expectOnly(sent, target.segment());
        }
        return "writes of 0 to 64K";
    }

    /** On iWARP a write completes before it has landed. A send that follows it arrives after it everywhere. */
    static void awaitWrites(Testbed bed, Link<RcQueuePair> link, MemoryRegion source, MemoryRegion target)
            throws InterruptedException, TimeoutException {
        link.far().receive(-1, target, 0, 1);
        link.near().send(-1, source, 0, 0);
        bed.succeed(link.near().sendCompletions(), -1);
        bed.succeed(link.far().receiveCompletions(), -1);
    }

    private static String read(Testbed bed) throws InterruptedException, TimeoutException {
        NotOffered.unless(bed.claims.maxResponderReadDepth() > 0, "the device claims no reads");
        RcQueuePair near = bed.reliableLink().near();
        MemoryRegion source = bed.filled(ROOM);
        MemoryRegion target = bed.blank(ROOM);
        for (int size : SIZES.subList(1, SIZES.size())) {
            MemorySegment offered = bed.refill(source).asSlice(0, size);
            near.read(size, target, 0, size, source.remoteBuffer(), 0);
            bed.succeed(near.sendCompletions(), size);
            expectOnly(offered, target.segment());
        }
        return "reads of 1 to 64K";
    }

    private static String immediate(Testbed bed, Link<?> link) throws InterruptedException, TimeoutException {
        NotOffered.unless(!bed.isIwarp(), "iWARP has no immediate data");
        MemoryRegion source = bed.filled(200);
        MemoryRegion target = bed.blank(256);
        link.far().receive(0, target, 0, 100);
        link.far().receive(1, target, 255, 1);
        link.near().sendWithImmediate(0, source, 0, 100, IMMEDIATE, SendFlags.NONE);
        link.near().writeWithImmediate(1, source, 100, 100, target.remoteBuffer(), 100, IMMEDIATE + 1, SendFlags.NONE);
        for (int id = 0; id < 2; id++) {
            bed.succeed(link.near().sendCompletions(), id);
            expect(
                    "the immediate data",
                    bed.succeed(link.far().receiveCompletions(), id).immediate(),
                    OptionalInt.of(IMMEDIATE + id));
        }
        expectOnly(source.segment(), target.segment());
        return "with a send and with a write";
    }

    private static String inline(Testbed bed) throws InterruptedException, TimeoutException {
        Link<RcQueuePair> link = bed.reliableLink();
        int most = link.near().maxInline();
        NotOffered.unless(most > 0, "the device takes no inline data");
        MemoryRegion source = bed.filled(most);
        MemoryRegion target = bed.blank(most);
        for (int size = 1; size <= most; size++) {
            MemorySegment sent = bed.refill(source).asSlice(0, size);
            link.far().receive(size, target, 0, most);
            link.near().send(size, source, 0, size, SendFlags.INLINE);
            // A device that only pretends to copy the data sends these zeros.
            source.segment().fill((byte) 0);
            bed.succeed(link.near().sendCompletions(), size);
            bed.succeed(link.far().receiveCompletions(), size);
            expectOnly(sent, target.segment());
        }
        return "every length up to " + most + ", overwritten once posted";
    }

    private static String scatter(Testbed bed) throws InterruptedException, TimeoutException {
        NotOffered.unless(bed.claims.maxScatter() >= 2, "the device claims one scatter entry");
        Link<RcQueuePair> link = bed.link(bed.domain.rcQueuePair().maxScatter(2));
        MemoryRegion source = bed.filled(3000);
        MemoryRegion target = bed.blank(4096);
        // Each end puts the later range first, so the bytes end up in order only if both follow their lists.
        link.far()
                .newReceiveBatch(1)
                .receive(1, target, 7, 2993)
                .and(target, 0, 7)
                .post();
        link.near().newBatch(1).send(1, source, 7, 2993).and(source, 0, 7).post();
        bed.succeed(link.near().sendCompletions(), 1);
        bed.succeed(link.far().receiveCompletions(), 1);
        expectOnly(source.segment(), target.segment());
        return "gathered from and scattered to ranges of unequal length";
    }

    private static String batch(Testbed bed) throws InterruptedException, TimeoutException {
        // No power of two, so that batches straddle the ring's end.
        int each = DEPTH - 3;
        int rounds = 20;
        Link<RcQueuePair> link = bed.reliableLink();
        MemoryRegion source = bed.filled(each * rounds * 8);
        MemoryRegion target = bed.blank(each * rounds * 8);
        RcBatch batch = link.near().newBatch(each);
        for (int id = 0; id < each * rounds; id++) {
            boolean last = batch.size() == each - 1;
            SendFlags flags = last ? SendFlags.NONE : SendFlags.UNSIGNALLED;
            batch.write(id, source, id * 8L, 8, target.remoteBuffer(), id * 8L, flags);
            if (last) {
                batch.post();
                bed.succeed(link.near().sendCompletions(), id);
            }
        }
        awaitWrites(bed, link, source, target);
        expectOnly(source.segment(), target.segment());
        return rounds + " batches of " + each + " writes, the last of each signalled";
    }

    private static String datagrams(Testbed bed) throws InterruptedException, TimeoutException {
        NotOffered.unless(!bed.isIwarp(), "iWARP has no datagrams");
        int mtu = bed.port.activeMtu().bytes();
        UdQueuePair near = bed.addressed(bed.domain.udQueuePair()).create();
        UdQueuePair far = bed.addressed(bed.domain.udQueuePair()).create();
        Destination to = near.createDestination(far.localAddress());
        MemoryRegion source = bed.filled(mtu);
        MemoryRegion target = bed.blank(RouteHeader.BYTES + mtu);
        for (int size : List.of(1, 64, mtu)) {
            MemorySegment sent = bed.refill(source).asSlice(0, size);
            far.receive(size, target, 0, RouteHeader.BYTES + mtu);
            near.send(size, source, 0, size, to);
            bed.succeed(near.sendCompletions(), size);
            expect("the length", bed.succeed(far.receiveCompletions(), size).bytes(), RouteHeader.BYTES + size);
            expectOnly(sent, target.segment().asSlice(RouteHeader.BYTES));
        }
        return "datagrams of 1 to " + mtu + " bytes";
    }
}
