package io.github.verbs4j.tool.selftest;

import static io.github.verbs4j.tool.selftest.Testbed.DEPTH;
import static io.github.verbs4j.tool.selftest.Testbed.expect;
import static io.github.verbs4j.tool.selftest.Testbed.expectOnly;

import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.PreparedReceives;
import io.github.verbs4j.PreparedSends;
import io.github.verbs4j.PreparedTransfers;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.Worker;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.function.UnaryOperator;

/** Prepared requests and receives, between two queue pairs that each have a worker. */
final class WorkerChecks {
    private static final int BUFFER_BYTES = 256;
    private static final int LIST_LENGTH = 8;

    static final List<Check> ALL = List.of(
            new Check("worker", bed -> new WorkerChecks(bed, builder -> builder).everyVerb()),
            new Check("thread-domain", bed -> new WorkerChecks(bed, QueuePairBuilder::threadDomain).loneSends()));

    private final Testbed bed;
    private final Worker sender;
    private final Worker receiver;
    private final RcQueuePair near;
    private final MemoryRegion source;
    private final MemoryRegion inbox;
    private final PreparedReceives buffers;
    private final List<Ended> sent = new ArrayList<>();
    private final List<Ended> received = new ArrayList<>();

    private WorkerChecks(Testbed bed, UnaryOperator<QueuePairBuilder<RcQueuePair>> options)
            throws InterruptedException {
        this.bed = bed;
        sender = bed.completionQueue().createWorker();
        receiver = bed.completionQueue().createWorker();
        near = options.apply(pairOn(sender)).create();
        RcQueuePair far = bed.connect(near, pairOn(receiver).create()).far();
        source = bed.filled(LIST_LENGTH * BUFFER_BYTES);
        inbox = bed.blank(DEPTH * BUFFER_BYTES);
        near.onCompletion(bed.recordIn(sent));
        buffers = far.receiveInto(inbox, BUFFER_BYTES, bed.recordIn(received));
    }

    private QueuePairBuilder<RcQueuePair> pairOn(Worker worker) {
        return bed.addressed(bed.domain.rcQueuePair()).worker(worker);
    }

    private String everyVerb() throws InterruptedException, TimeoutException {
        MemoryRegion target = bed.blank((int) source.size());
        transfer(near.prepareWrites(source, target.remoteBuffer()));
        // On iWARP a write completes before it has landed. A send that follows it arrives after it everywhere.
        PreparedSends sends = near.prepareSends(source);
        bed.wakesFor(() -> post(sends, 1), () -> bed.next(receiver));
        bed.next(sender);
        expectOnly(source.segment(), target.segment());
        expectMessage(1);
        if (bed.claims.maxResponderReadDepth() > 0) {
            bed.refill(source);
            transfer(near.prepareReads(target, source.remoteBuffer()));
            expectOnly(source.segment(), target.segment());
        }
        sendEachLength(sends, 3 * DEPTH);
        return "prepared requests, receive buffers that are used again, and a sleep";
    }

    /** On mlx5 each of these is copied into the doorbell register, if it fits. */
    private String loneSends() throws InterruptedException, TimeoutException {
        sendEachLength(near.prepareSends(source), 3 * DEPTH);
        if (near.maxInline() > 0) {
            sendEachLength(near.prepareSends(source, SendFlags.INLINE), Math.min(near.maxInline(), BUFFER_BYTES));
        }
        return "lone sends, which mlx5 posts by BlueFlame";
    }

    /** Moves as many bytes as the source has, in one list of requests. */
    private void transfer(PreparedTransfers transfers) throws InterruptedException, TimeoutException {
        for (long id = 0; id < LIST_LENGTH; id++) {
            expect("room for a request", transfers.add(id, id * BUFFER_BYTES, id * BUFFER_BYTES, BUFFER_BYTES), true);
        }
        transfers.submit();
        bed.next(sender);
        expect("the request that completed", sent.getLast().id(), LIST_LENGTH - 1L);
    }

    private void sendEachLength(PreparedSends sends, int longest) throws InterruptedException, TimeoutException {
        for (int length = 1; length <= longest; length++) {
            bed.refill(source);
            post(sends, length);
            bed.next(sender);
            bed.next(receiver);
            expectMessage(length);
        }
    }

    private static void post(PreparedSends sends, int length) {
        expect("room for a request", sends.add(length, 0, length), true);
        sends.submit();
    }

    /** Checks the last message, and leaves its buffer blank for the next. */
    private void expectMessage(int length) {
        expect("the request that completed", sent.getLast().id(), (long) length);
        expect("the length", received.getLast().bytes(), length);
        MemorySegment buffer =
                inbox.segment().asSlice(buffers.offsetOf(received.getLast().id()), BUFFER_BYTES);
        expectOnly(source.segment().asSlice(0, length), buffer);
        buffer.fill((byte) 0);
    }
}
