package io.github.verbs4j.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.Operation;
import io.github.verbs4j.PreparedReceives;
import io.github.verbs4j.PreparedRequests;
import io.github.verbs4j.PreparedSends;
import io.github.verbs4j.PreparedTransfers;
import io.github.verbs4j.QueueCounters;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.RequestQueue;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.safety.Caller.Ending;
import io.github.verbs4j.safety.Reference.Report;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** The steps of a {@link RandomProgram} that prepare requests and receives, and use them. */
final class RandomPrepared {
    /** {@code remote} is null for sends. */
    private record Prepared(
            PreparedRequests requests, RcQueuePair pair, MemoryRegion region, RemoteBuffer remote, SendFlags flags) {}

    /** The receive buffers of one call of {@code receiveInto}. */
    private final class Inbox implements CompletionHandler {
        final RequestQueue queue;
        final Set<Integer> kept = new HashSet<>();

        /** Null if an error has cut that call short. */
        PreparedReceives buffers;

        Inbox(RequestQueue queue) {
            this.queue = queue;
        }

        @Override
        public void onCompletion(Completion done) {
            caller.inHandler(() -> {
                received.merge(queue, 1L, Long::sum);
                caller.count("buffer " + done.status());
                assertThat(kept).as("buffers that are kept").doesNotContain((int) done.id());
                if (buffers != null && caller.oneIn(3)) {
                    kept.add(buffers.keep(done));
                }
                afterHandling.accept(done);
            });
        }
    }

    private final Caller caller;
    private final Reference reference;
    private final RandomPosts posts;
    private final Consumer<Completion> afterHandling;
    private final List<Prepared> prepared = new ArrayList<>();
    private final List<Inbox> inboxes = new ArrayList<>();
    private final Map<RequestQueue, Long> received = new HashMap<>();

    RandomPrepared(Caller caller, RandomPosts posts, Consumer<Completion> afterHandling) {
        this.caller = caller;
        this.posts = posts;
        this.afterHandling = afterHandling;
        reference = caller.reference;
    }

    private <T> T recent(List<T> all) {
        if (all.isEmpty()) {
            throw new Caller.CannotGoOn();
        }
        return caller.oneOf(all.subList(Math.max(0, all.size() - 3), all.size()));
    }

    void prepare(RcQueuePair pair) {
        MemoryRegion region = caller.any(MemoryRegion.class);
        MemoryRegion target = caller.any(MemoryRegion.class);
        SendFlags flags = caller.oneOf(RandomPosts.FLAGS);
        Operation operation = caller.oneOf(List.of(Operation.SEND, Operation.SEND, Operation.WRITE, Operation.READ));
        RemoteBuffer remote =
                operation == Operation.SEND ? null : caller.get(caller.expect().open(target), target::remoteBuffer);
        boolean cannotRead = flags == SendFlags.INLINE || !RandomPosts.isWritable(region);
        PreparedRequests requests = caller.get(
                caller.expect()
                        .together(pair, region)
                        .failsIf(operation == Operation.READ && cannotRead, IllegalArgumentException.class),
                () -> switch (operation) {
                    case SEND -> pair.prepareSends(region, flags);
                    case WRITE -> pair.prepareWrites(region, remote, flags);
                    default -> pair.prepareReads(region, remote, flags);
                });
        prepared.add(new Prepared(requests, pair, region, remote, flags));
    }

    void add() {
        Prepared chosen = recent(prepared);
        RcQueuePair pair = chosen.pair();
        long id = posts.nextId();
        long offset = caller.number(99);
        long there = caller.number(99);
        int length = (int) caller.number(40);
        Prediction prediction = posts.sends(pair, chosen.region())
                .inside(chosen.region().size(), offset, length)
                .failsIf(
                        chosen.flags() == SendFlags.INLINE && length > pair.maxInline(),
                        IllegalArgumentException.class);
        if (chosen.remote() != null) {
            prediction.inside(chosen.remote().size(), there, length);
        }
        QueueCounters before = pair.sendCounters();
        boolean[] fitted = {true};
        Ending ending = caller.call(
                prediction,
                () -> fitted[0] = chosen.requests() instanceof PreparedTransfers transfers
                        ? transfers.add(id, offset, there, length)
                        : ((PreparedSends) chosen.requests()).add(id, offset, length));
        if (!fitted[0]) {
            assertThat(before.outstanding()).isEqualTo(before.depth());
            caller.count("did not fit");
        }
        QueueCounters after = pair.sendCounters();
        posts.record(id, pair, before, after, fitted[0] ? ending : Ending.REFUSED, Report.IF_FAILED);
        if (after.posted() != before.posted()) {
            reference.added(id, pair);
            reference.unsignalled.add(pair);
        }
    }

    void submit() {
        Prepared chosen = recent(prepared);
        boolean signalled = !caller.oneIn(4);
        Ending ending = caller.call(
                posts.sends(chosen.pair()),
                signalled ? chosen.requests()::submit : chosen.requests()::submitUnsignalled);
        if (signalled && ending != Ending.REFUSED) {
            reference.submitted(chosen.pair(), ending == Ending.RETURNED);
        } else {
            reference.submittedQuietly(chosen.pair(), ending == Ending.RETURNED);
        }
    }

    void receiveInto(RequestQueue queue) {
        MemoryRegion region = caller.any(MemoryRegion.class);
        int size = caller.size(99);
        boolean onWorker = reference.workers.containsKey(queue.receiveCompletions());
        Prediction prediction = posts.receives(queue, region)
                .inRange(size, 1, region.size())
                .failsIf(!onWorker || queue.receiveCounters().posted() > 0, IllegalStateException.class)
                // The step to INIT posts the buffers of an earlier call that was cut short.
                .mayFailIf(reference.recycling.containsKey(queue), IllegalStateException.class);
        Inbox inbox = new Inbox(queue);
        Ending ending = posts.receive(queue, prediction, () -> inbox.buffers = queue.receiveInto(region, size, inbox));
        if (ending == Ending.RETURNED) {
            reference.recycling.put(queue, true);
            inboxes.add(inbox);
        } else if (ending == Ending.CUT_SHORT) {
            reference.recycling.putIfAbsent(queue, false);
        }
    }

    void release() {
        Inbox inbox = recent(inboxes);
        int index = inbox.kept.isEmpty() || caller.oneIn(9)
                ? (int) caller.number(8)
                : caller.oneOf(List.copyOf(inbox.kept));
        // In an array, -1 stands for a buffer that has been released.
        Runnable release = index == -1 || caller.oneIn(2)
                ? () -> inbox.buffers.release(index)
                : () -> inbox.buffers.release(new int[] {-1, index}, 1, 1);
        boolean wasKept = inbox.kept.remove(index);
        Ending ending = caller.call(caller.expect().failsIf(!wasKept, IllegalStateException.class), release);
        while (ending == Ending.CUT_SHORT) {
            ending = caller.call(caller.expect().mayFailIf(true, IllegalStateException.class), release);
        }
    }

    /** Once everything is closed, and polled to its end. */
    void assertEveryPostedBufferEnded() {
        inboxes.forEach(inbox -> received.putIfAbsent(inbox.queue, 0L));
        received.forEach((queue, count) -> assertThat(count)
                .as("the completions of the buffers of %s", queue)
                .isEqualTo(queue.receiveCounters().posted()));
    }
}
