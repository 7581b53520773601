package io.github.verbs4j.tool.selftest;

import static io.github.verbs4j.tool.selftest.Testbed.expect;
import static io.github.verbs4j.tool.selftest.Testbed.expectOnly;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.github.verbs4j.Access;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.MemoryWindow;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.selftest.Testbed.Link;
import java.util.List;
import java.util.concurrent.TimeoutException;

/** Atomics, windows, and the refusal of what a peer may not do. */
final class RemoteAccessChecks {
    static final List<Check> ALL = List.of(
            new Check("atomics", RemoteAccessChecks::atomics),
            new Check("memory-window", RemoteAccessChecks::window),
            new Check("protection", RemoteAccessChecks::protection));

    private RemoteAccessChecks() {}

    private static String atomics(Testbed bed) throws InterruptedException, TimeoutException {
        NotOffered.unless(bed.claims.supportsAtomics(), "the device claims no atomics");
        RcQueuePair near = bed.reliableLink().near();
        MemoryRegion counter = bed.domain.allocate(Long.BYTES, Access.REMOTE_ATOMIC);
        MemoryRegion old = bed.blank(3 * Long.BYTES);
        long start = 0x0102030405060708L;
        counter.segment().set(JAVA_LONG, 0, start);
        near.fetchAndAdd(0, old, 0, counter.remoteBuffer(), 0, 0xff, SendFlags.NONE);
        near.compareAndSwap(1, old, 8, counter.remoteBuffer(), 0, start, 1, SendFlags.NONE);
        near.compareAndSwap(2, old, 16, counter.remoteBuffer(), 0, start + 0xff, 2, SendFlags.NONE);
        for (int id = 0; id < 3; id++) {
            bed.succeed(near.sendCompletions(), id);
            expect("the old value", old.segment().getAtIndex(JAVA_LONG, id), id == 0 ? start : start + 0xff);
        }
        expect("the new value", counter.segment().get(JAVA_LONG, 0), 2L);
        return "fetch and add; compare and swap, equal and not";
    }

    private static String window(Testbed bed) throws InterruptedException, TimeoutException {
        NotOffered.unless(bed.claims.supportsMemoryWindows(), "the device claims no type 2 windows");
        Link<RcQueuePair> link = bed.reliableLink();
        MemoryRegion source = bed.filled(100);
        MemoryRegion target = bed.domain.allocate(4096, Access.LOCAL_WRITE, Access.WINDOW_BIND);
        MemoryWindow window = bed.domain.createMemoryWindow();
        TransferChecks.awaitWrites(bed, link, source, target);
        RemoteBuffer opened = link.far().bind(1, window, target, 0, 100, Access.REMOTE_WRITE, Access.REMOTE_READ);
        bed.succeed(link.far().sendCompletions(), 1);
        link.near().write(2, source, 0, 100, opened, 0);
        bed.succeed(link.near().sendCompletions(), 2);
        TransferChecks.awaitWrites(bed, link, source, target);
        expectOnly(source.segment(), target.segment());
        link.far().invalidate(3, window);
        bed.succeed(link.far().sendCompletions(), 3);
        expectRefusal(bed, link.near(), opened);
        return "bound, written through, and refused once invalidated";
    }

    private static String protection(Testbed bed) throws InterruptedException, TimeoutException {
        MemoryRegion secret = bed.domain.allocate(100);
        bed.refill(secret);
        expectRefusal(bed, bed.reliableLink().near(), secret.remoteBuffer());
        return "a read without the right fails, and gets nothing";
    }

    private static void expectRefusal(Testbed bed, RcQueuePair pair, RemoteBuffer forbidden)
            throws InterruptedException, TimeoutException {
        MemoryRegion target = bed.blank(100);
        pair.read(9, target, 0, 100, forbidden, 0);
        if (bed.next(pair.sendCompletions(), _ -> {}).status() == CompletionStatus.SUCCESS) {
            throw new Failure("a read of memory that peers may not read succeeded");
        }
        expectOnly(target.segment().asSlice(0, 0), target.segment());
    }
}
