package io.github.verbs4j.internal.queue;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.error.QueueFullException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.path.NativeQueue.Kind;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.Stencil;
import io.github.verbs4j.internal.queue.Engine.Ended;
import io.github.verbs4j.internal.queue.Engine.Region;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Both kinds of ledger: which request a completion ends, and how long memory is kept for those that are left. */
class LedgerTest {
    private static final int FAILED = 12;

    private final Engine engine = new Engine(64);
    private final MemoryPath path = engine.path;
    private final Region region = engine.region();

    @Test
    void signalledSendEndsTheUnsignalledOnesBeforeIt() {
        SubmissionQueue queue = engine.queue(Kind.SENDS, 8);
        engine.send(queue, 1, region, false);
        long second = engine.send(queue, 2, region, true);
        engine.send(queue, 3, region, false);
        path.succeed(second);
        assertThat(engine.drainIds()).containsExactly(2L);
        assertThat(queue.outstanding()).isOne();
    }

    @Test
    void unsignalledSendIsReportedOnlyIfItFails() {
        SubmissionQueue queue = engine.queue(Kind.SENDS, 8);
        path.succeed(engine.send(queue, 1, region, false));
        path.complete(engine.send(queue, 2, region, false), FAILED);
        assertThat(engine.drain()).containsExactly(new Ended(2, FAILED));
        assertThat(queue.failures()).isOne();
    }

    @ParameterizedTest
    @EnumSource(names = {"RECEIVES", "SHARED_RECEIVES"})
    void fullQueueRefusesUntilARequestHasEnded(Kind kind) {
        SubmissionQueue queue = engine.queue(kind, 3);
        LongStream.range(0, 3).forEach(id -> engine.receive(queue, id, region));
        assertThatExceptionOfType(QueueFullException.class).isThrownBy(() -> engine.receive(queue, 3, region));
        path.succeed(path.accepted.getFirst());
        assertThat(engine.drainIds()).containsExactly(0L);
        engine.receive(queue, 3, region);
        queue.leave();
        assertThat(engine.drainIds()).containsExactlyInAnyOrder(1L, 2L, 3L);
    }

    @ParameterizedTest
    @EnumSource(names = {"RECEIVES", "SHARED_RECEIVES"})
    void completionThatIsRepeatedOrForNoRequestIsDropped(Kind kind) {
        SubmissionQueue queue = engine.queue(kind, 1);
        List<Long> stale = new ArrayList<>(List.of(-1L));
        for (long id = 0; id < 5; id++) {
            long current = engine.receive(queue, id, region);
            stale.forEach(path::succeed);
            path.succeed(current + RequestId.NEXT_TICKET);
            assertThat(engine.drain()).isEmpty();
            path.succeed(current);
            assertThat(engine.drainIds()).containsExactly(id);
            stale.add(current);
        }
    }

    @Test
    void ticketsWrapAt32Bits() {
        SubmissionQueue queue = engine.queue(Kind.SENDS, 4);
        queue.ledger.head = (1L << Integer.SIZE) - 2;
        queue.ledger.tail = queue.ledger.head;
        LongStream.range(0, 4).forEach(id -> engine.send(queue, id, region, true));
        region.close();
        for (long id = 0; id < 4; id++) {
            assertThat(region.freed).isZero();
            path.succeed(path.accepted.getFirst());
            assertThat(engine.drainIds()).containsExactly(id);
        }
        assertThat(region.freed).isOne();
    }

    @ParameterizedTest
    @CsvSource({"RECEIVES,false", "RECEIVES,true", "SHARED_RECEIVES,false", "SHARED_RECEIVES,true"})
    void requestsThatTheDeviceDidNotTakeAreForgotten(Kind kind, boolean byError) {
        SubmissionQueue queue = engine.queue(kind, 4);
        Region other = engine.region();
        RequestList batch = new RequestList(queue, queue.admitBatch(2));
        batch.addReceive(1, region.registration, 0, 1);
        batch.addReceive(2, other.registration, 0, 1);
        path.room = 1;
        path.afterwards = () -> {
            path.afterwards = () -> {};
            if (byError) {
                throw new StackOverflowError();
            }
        };
        assertThatThrownBy(() -> queue.post(batch))
                .isInstanceOf(byError ? StackOverflowError.class : VerbsException.class);
        assertThat(queue.outstanding()).isOne();

        region.close();
        assertThat(region.freed).isZero();
        other.close();
        queue.leave();
        assertThat(engine.drainIds()).containsExactly(1L);
        assertThat(List.of(region.freed, other.freed)).containsOnly(1);
    }

    /** With more regions than a ledger always keeps notes of, shared by several queues. */
    @ParameterizedTest
    @ValueSource(ints = {1, 3, 200})
    void closedRegionIsFreedExactlyWhenTheLastRequestThatNamesItEnds(int regionCount) {
        record Outstanding(long id, long nativeId, SubmissionQueue queue, Set<Region> named) {}
        Random random = new Random(regionCount);
        SubmissionQueue shared = engine.queue(Kind.SHARED_RECEIVES, 13);
        List<SubmissionQueue> queues =
                List.of(shared, engine.queue(Kind.RECEIVES, 5), engine.queue(Kind.WORK_QUEUE, 40));
        List<RequestList> batches = queues.stream()
                .map(queue -> new RequestList(queue, queue.admitBatch(1)))
                .toList();
        List<Region> open = new ArrayList<>(
                Stream.generate(engine::region).limit(regionCount).toList());
        List<Region> closed = new ArrayList<>();
        List<Outstanding> outstanding = new ArrayList<>();
        for (long id = 0; id < 30_000; id++) {
            int which = random.nextInt(queues.size());
            SubmissionQueue queue = queues.get(which);
            List<Outstanding> own = outstanding.stream()
                    .filter(request -> request.queue() == queue)
                    .toList();
            int step = random.nextInt(20);
            if (step < 10 && queue.space() > 0) {
                List<Region> named =
                        random.ints(2, 0, regionCount).mapToObj(open::get).toList();
                batches.get(which).addReceive(id, named.getFirst().registration, 0, 1);
                batches.get(which).extend(named.getLast().registration, 0, 1);
                queue.post(batches.get(which));
                outstanding.add(new Outstanding(id, path.accepted.getLast(), queue, Set.copyOf(named)));
            } else if (step < 19 && !own.isEmpty()) {
                Outstanding request = own.get(queue == shared ? random.nextInt(own.size()) : 0);
                path.succeed(request.nativeId());
                assertThat(engine.drainIds()).containsExactly(request.id());
                outstanding.remove(request);
            } else if (step == 19) {
                closed.add(open.set(random.nextInt(regionCount), engine.region()));
                closed.getLast().close();
            }
            for (Region each : closed) {
                boolean named =
                        outstanding.stream().anyMatch(request -> request.named().contains(each));
                assertThat(each.freed).as("times freed, at step %d", id).isEqualTo(named ? 0 : 1);
            }
            closed.removeIf(each -> each.freed > 0);
        }
    }

    @Test
    void regionThatClosedUnderAddedRequestsIsFreedThoughTheProviderRefusesThem() {
        SendQueue queue = (SendQueue) engine.queue(Kind.SENDS, 8);
        Stencil sends = queue.prepare(SendList.header(Opcode.SEND, 0, 0), region.registration, 0);
        queue.add(sends, 1, region.registration, 0, 1, 0, 0);
        region.close();
        assertThat(region.freed).isZero();
        path.room = 0;
        assertThatExceptionOfType(VerbsException.class).isThrownBy(() -> queue.submit(true));
        queue.leave();
        assertThat(region.freed).isOne();
    }

    @Test
    void regionThatIsRecalledWhileItsBuffersAreStagedEndsTheirPostingQuietly() {
        ReceiveQueue queue = (ReceiveQueue) engine.queue(Kind.SHARED_RECEIVES, 2);
        AtomicBoolean closing = new AtomicBoolean();
        Recycler recycler = new Recycler(queue, region.registration, 2, (list, index) -> {
            if (closing.get()) {
                // This is the first step of a close on another thread, which then waits for the guard.
                region.registration.lentTo = null;
            }
            list.addReceive(index, region.registration, index, 1);
        });
        queue.handTo(recycler, () -> closing.set(true));
        assertThat(queue.posted()).isZero();
    }
}
