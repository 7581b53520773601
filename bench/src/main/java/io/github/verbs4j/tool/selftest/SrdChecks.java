package io.github.verbs4j.tool.selftest;

import static io.github.verbs4j.tool.selftest.Testbed.DEPTH;
import static io.github.verbs4j.tool.selftest.Testbed.expect;
import static io.github.verbs4j.tool.selftest.Testbed.expectOnly;

import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.Destination;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.SrdBatch;
import io.github.verbs4j.SrdQueuePair;
import io.github.verbs4j.tool.cli.Failure;
import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeoutException;

/** EFA's scalable reliable datagrams. */
final class SrdChecks {
    private static final int PIECE = 4096;

    static final List<Check> ALL = List.of(
            new Check("srd-send", bed -> new SrdChecks(bed).send()),
            new Check("srd-read", bed -> new SrdChecks(bed).transfer(true)),
            new Check("srd-write", bed -> new SrdChecks(bed).transfer(false)),
            new Check("srd-events", bed -> new SrdChecks(bed).events()),
            new Check("srd-queue-key", bed -> new SrdChecks(bed).queueKey()));

    private final Testbed bed;
    private final SrdQueuePair near;
    private final SrdQueuePair far;
    private final Destination toFar;

    private SrdChecks(Testbed bed) {
        NotOffered.unless(bed.claims.supportsSrd(), "only EFA has SRD");
        this.bed = bed;
        near = bed.addressed(bed.domain.srdQueuePair()).create();
        far = bed.addressed(bed.domain.srdQueuePair()).create();
        toFar = near.createDestination(far.localAddress());
    }

    private String send() throws InterruptedException, TimeoutException {
        int most = near.maxMessage();
        MemoryRegion source = bed.filled(most);
        MemoryRegion target = bed.blank(most);
        for (int size : List.of(1, 64, most)) {
            MemorySegment sent = bed.refill(source).asSlice(0, size);
            far.receive(size, target, 0, most);
            near.send(size, source, 0, size, toFar, size <= near.maxInline() ? SendFlags.INLINE : SendFlags.NONE);
            bed.succeed(near.sendCompletions(), size);
            expect("the length", bed.succeed(far.receiveCompletions(), size).bytes(), size);
            expectOnly(sent, target.segment());
        }
        return "messages of 1 to " + most + " bytes";
    }

    private String transfer(boolean reads) throws InterruptedException, TimeoutException {
        MemoryRegion source = bed.filled(DEPTH * PIECE);
        MemoryRegion target = bed.blank(DEPTH * PIECE);
        SrdBatch batch = near.newBatch(DEPTH);
        for (long id = 0; id < DEPTH; id++) {
            if (reads) {
                batch.read(id, target, id * PIECE, PIECE, toFar, source.remoteBuffer(), id * PIECE);
            } else {
                batch.write(id, source, id * PIECE, PIECE, toFar, target.remoteBuffer(), id * PIECE);
            }
        }
        batch.post();
        Set<Long> completed = new HashSet<>();
        for (int taken = 0; taken < DEPTH; taken++) {
            completed.add(
                    bed.next(near.sendCompletions(), Completion::requireSuccess).id());
        }
        expect("the number of requests that completed", completed.size(), DEPTH);
        expectOnly(source.segment(), target.segment());
        return "a batch of " + DEPTH + ", in any order";
    }

    private String events() throws InterruptedException, TimeoutException {
        MemoryRegion source = bed.filled(100);
        MemoryRegion target = bed.blank(256);
        far.receive(1, target, 0, 256);
        bed.wakesFor(() -> near.send(1, source, 0, 100, toFar), () -> bed.succeed(far.receiveCompletions(), 1));
        expectOnly(source.segment(), target.segment());
        return "a message wakes a receiver that sleeps";
    }

    /** A block server relies on this to keep out a client whose queue pair's number has been given to another. */
    private String queueKey() throws InterruptedException, TimeoutException {
        MemoryRegion source = bed.filled(100);
        MemoryRegion target = bed.blank(100);
        Destination wrong = bed.domain.createDestination(toFar.handle().path(), far.number(), toFar.queueKey() ^ 1);
        near.read(1, target, 0, 100, wrong, source.remoteBuffer(), 0);
        if (bed.next(near.sendCompletions(), _ -> {}).status() == CompletionStatus.SUCCESS) {
            throw new Failure("a read with the wrong Q_Key was served, so evicting a block client may not keep it out");
        }
        return "a read with the wrong Q_Key is refused";
    }
}
