package io.github.verbs4j.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Access;
import io.github.verbs4j.AddressHandle;
import io.github.verbs4j.ConnectedQueuePair;
import io.github.verbs4j.Destination;
import io.github.verbs4j.DomainResource;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.MemoryWindow;
import io.github.verbs4j.QueueCounters;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.RcBatch;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.RequestQueue;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.TransitionException;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.WorkQueue;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.error.QueueFullException;
import io.github.verbs4j.safety.Caller.Ending;
import io.github.verbs4j.safety.Reference.Report;
import io.github.verbs4j.testing.Rig;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongConsumer;

/** The steps of a {@link RandomProgram} that post requests. */
final class RandomPosts {
    static final List<SendFlags> FLAGS = List.of(
            SendFlags.NONE,
            SendFlags.NONE,
            SendFlags.UNSIGNALLED,
            SendFlags.INLINE,
            SendFlags.FENCE.with(SendFlags.SOLICITED));

    private final Caller caller;
    private final Reference reference;
    private final Set<MemoryWindow> everBound = new HashSet<>();
    private final Set<MemoryWindow> notInvalidated = new HashSet<>();
    private long lastId;

    /** During a bind on a worker. It may look for a peer's invalidation, which retires the worker's other requests. */
    private boolean mayCollect;

    RandomPosts(Caller caller) {
        this.caller = caller;
        reference = caller.reference;
    }

    /** On a software device, the library collects completions by itself while a request waits behind a fence. */
    private boolean onlyPollsMakeRoom() {
        return Rig.current() == Rig.MODEL && !mayCollect;
    }

    long nextId() {
        return ++lastId;
    }

    /** What any way of posting receives can meet. */
    Prediction receives(RequestQueue queue, MemoryRegion region) {
        return caller.expect()
                .together(queue, region)
                .failsIf(!isWritable(region), IllegalArgumentException.class)
                .failsIf(shares(queue), IllegalStateException.class)
                .failsIf(
                        queue,
                        () -> queue instanceof WorkQueue work && work.state() == WorkQueue.State.RESET,
                        IllegalStateException.class)
                // The first receive takes a queue pair to INIT.
                .failsIf(queue, () -> false, TransitionException.class);
    }

    private static boolean shares(RequestQueue queue) {
        return queue instanceof QueuePair pair && pair.sharedReceives().isPresent();
    }

    Ending receive(RequestQueue queue, Prediction prediction, Runnable call) {
        Ending ending = caller.call(prediction, call);
        if (ending == Ending.CUT_SHORT && queue instanceof QueuePair pair && !reference.sending.contains(pair)) {
            reference.doubt(pair);
        }
        return ending;
    }

    void receive() {
        RequestQueue queue = caller.any(RequestQueue.class);
        MemoryRegion region = caller.any(MemoryRegion.class);
        long offset = caller.number(99);
        int length = (int) caller.number(150);
        long id = ++lastId;
        QueueCounters before = queue.receiveCounters();
        Boolean recycling = reference.recycling.get(queue);
        Prediction prediction = receives(queue, region)
                .inside(region.size(), offset, length)
                .failsIf(Boolean.TRUE.equals(recycling), IllegalStateException.class)
                .mayFailIf(recycling != null, IllegalStateException.class)
                .failsIf(
                        queue,
                        () -> onlyPollsMakeRoom() && queue.receiveSpace() == 0 && !shares(queue),
                        QueueFullException.class)
                .mayFailIf(!onlyPollsMakeRoom() && queue.receiveSpace() == 0, QueueFullException.class);
        if (recycling != null) {
            // The step to INIT may post its buffers, so the counters would not tell what became of this one.
            Runnable spared = () -> caller.inHandler(() -> queue.receive(id, region, offset, length));
            if (receive(queue, prediction, spared) == Ending.RETURNED) {
                reference.recycling.remove(queue);
                reference.posted(id, queue, Report.ALWAYS);
            }
            return;
        }
        Ending ending = receive(queue, prediction, () -> queue.receive(id, region, offset, length));
        record(id, queue, before, queue.receiveCounters(), ending, Report.ALWAYS);
    }

    /** Whatever ended the call, the counters tell whether the requests were posted: all, or none. */
    void record(
            long firstId,
            RequestQueue queue,
            QueueCounters before,
            QueueCounters after,
            Ending ending,
            Report... reports) {
        int taken = (int) (after.posted() - before.posted());
        int count = reports.length;
        if (ending == Ending.CUT_SHORT) {
            assertThat(taken).as("slots taken by a post that was cut short").isIn(0, count);
        } else {
            assertThat(taken).as("slots taken").isEqualTo(ending == Ending.RETURNED ? count : 0);
        }
        // Any call may finish a reset that was cut short.
        if (onlyPollsMakeRoom() && !reference.isInDoubt(queue)) {
            assertThat(after.outstanding()).isEqualTo(before.outstanding() + taken);
        }
        for (int i = 0; i < taken; i++) {
            reference.posted(firstId + i, queue, reports[i]);
        }
    }

    private void recordSends(long firstId, QueuePair pair, QueueCounters before, Ending ending, Report... reports) {
        reference.submittedQuietly(pair, ending == Ending.RETURNED);
        record(firstId, pair, before, pair.sendCounters(), ending, reports);
        if (ending == Ending.RETURNED && reports[reports.length - 1] == Report.ALWAYS) {
            reference.unsignalled.remove(pair);
        } else if (ending != Ending.REFUSED) {
            reference.unsignalled.add(pair);
        }
    }

    static boolean isWritable(MemoryRegion region) {
        return region.access().contains(Access.LOCAL_WRITE);
    }

    Prediction sends(QueuePair pair, DomainResource... named) {
        return caller.expect()
                .together(pair, named)
                .failsIf(pair, () -> !reference.sending.contains(pair), IllegalStateException.class);
    }

    private Prediction takes(QueuePair pair, int count, DomainResource... named) {
        return sends(pair, named)
                .failsIf(pair, () -> onlyPollsMakeRoom() && pair.sendSpace() < count, QueueFullException.class)
                .mayFailIf(!onlyPollsMakeRoom() && pair.sendSpace() < count, QueueFullException.class);
    }

    private Prediction carries(QueuePair pair, MemoryRegion region, long offset, int length, SendFlags flags) {
        return takes(pair, 1, region)
                .inside(region.size(), offset, length)
                .failsIf(flags == SendFlags.INLINE && length > pair.maxInline(), IllegalArgumentException.class);
    }

    private Prediction fetches(QueuePair pair, MemoryRegion region, long offset, int length, SendFlags flags) {
        return carries(pair, region, offset, length, flags)
                .failsIf(flags == SendFlags.INLINE || !isWritable(region), IllegalArgumentException.class);
    }

    private Ending post(QueuePair pair, SendFlags flags, Prediction prediction, LongConsumer post) {
        long id = ++lastId;
        QueueCounters before = pair.sendCounters();
        Ending ending = caller.call(prediction, () -> post.accept(id));
        Report report = flags == SendFlags.UNSIGNALLED ? Report.IF_FAILED : Report.ALWAYS;
        recordSends(id, pair, before, ending, report);
        return ending;
    }

    void send() {
        ConnectedQueuePair pair = caller.any(ConnectedQueuePair.class);
        MemoryRegion region = caller.any(MemoryRegion.class);
        SendFlags flags = caller.oneOf(FLAGS);
        long offset = caller.number(99);
        int length = (int) caller.number(40);
        post(
                pair,
                flags,
                carries(pair, region, offset, length, flags),
                id -> pair.sendWithImmediate(id, region, offset, length, 1, flags));
    }

    void oneSided() {
        RcQueuePair pair = caller.any(RcQueuePair.class);
        MemoryRegion region = caller.any(MemoryRegion.class);
        MemoryRegion target = caller.any(MemoryRegion.class);
        RemoteBuffer remote = caller.oneIn(20)
                ? new RemoteBuffer(caller.random.nextInt(99), caller.random.nextInt(999), caller.random.nextInt())
                : caller.get(caller.expect().open(target), target::remoteBuffer);
        SendFlags flags = caller.oneOf(FLAGS);
        long offset = caller.number(99);
        int length = (int) caller.number(99);
        long there = caller.number(99);
        switch (caller.random.nextInt(3)) {
            case 0 ->
                post(
                        pair,
                        flags,
                        carries(pair, region, offset, length, flags).inside(remote.size(), there, length),
                        id -> pair.write(id, region, offset, length, remote, there, flags));
            case 1 ->
                post(
                        pair,
                        flags,
                        fetches(pair, region, offset, length, flags).inside(remote.size(), there, length),
                        id -> pair.read(id, region, offset, length, remote, there, flags));
            default -> {
                long word = caller.oneIn(10) ? there : there & -Long.BYTES;
                post(
                        pair,
                        flags,
                        fetches(pair, region, offset, Long.BYTES, flags)
                                .inside(remote.size(), word, Long.BYTES)
                                .failsIf((remote.address() + word) % Long.BYTES != 0, IllegalArgumentException.class),
                        id -> pair.compareAndSwap(id, region, offset, remote, word, 0, 1, flags));
            }
        }
    }

    void datagram() {
        UdQueuePair pair = caller.any(UdQueuePair.class);
        MemoryRegion region = caller.any(MemoryRegion.class);
        AddressHandle handle = caller.any(AddressHandle.class);
        Destination to = handle.destination(caller.any(UdQueuePair.class).number(), QueuePairAddress.DEFAULT_QUEUE_KEY);
        long offset = caller.number(99);
        int length = (int) caller.number(40);
        post(
                pair,
                SendFlags.NONE,
                carries(pair, region, offset, length, SendFlags.NONE)
                        .together(pair, handle)
                        .failsIf(length > pair.localAddress().mtu().bytes(), IllegalArgumentException.class),
                id -> pair.send(id, region, offset, length, to));
    }

    /** Fills a batch, and returns the step that posts it, perhaps after what it names has closed. */
    Runnable batch() {
        RcQueuePair pair = caller.any(RcQueuePair.class);
        MemoryRegion first = caller.any(MemoryRegion.class);
        MemoryRegion second = caller.any(MemoryRegion.class);
        int capacity = caller.size(3);
        long offset = caller.number(99);
        int length = caller.size(20);
        long id = lastId + 1;
        lastId += 2;
        RcBatch batch = caller.get(
                caller.expect()
                        .open(pair)
                        .inRange(capacity, 1, pair.sendCounters().depth())
                        .mayFailIf(reference.unsignalled.contains(pair), IllegalStateException.class),
                () -> pair.newBatch(capacity));
        caller.get(
                adds(pair, first)
                        .inside(first.size(), offset, length)
                        .inRange(length, Long.MIN_VALUE, pair.maxInline()),
                () -> batch.send(id, first, offset, length, SendFlags.INLINE.with(SendFlags.UNSIGNALLED)));
        caller.get(
                adds(pair, second)
                        .inside(second.size(), offset, 1)
                        .inRange(length + 1, 1, pair.maxInline())
                        .inRange(length == 0 ? 1 : 2, 1, reference.scatter.get(pair)),
                () -> batch.and(second, offset, 1));
        caller.get(
                adds(pair, first).failsIf(capacity == 1, IllegalStateException.class),
                () -> batch.send(id + 1, first, 0, length));
        return () -> {
            QueueCounters before = pair.sendCounters();
            Ending ending = caller.call(takes(pair, 2, first, second), batch::post);
            recordSends(id, pair, before, ending, Report.IF_FAILED, Report.ALWAYS);
        };
    }

    private Prediction adds(QueuePair pair, MemoryRegion region) {
        return caller.expect().open(region).failsIf(region.domain() != pair.domain(), IllegalArgumentException.class);
    }

    void window() {
        RcQueuePair pair = caller.any(RcQueuePair.class);
        MemoryWindow window = caller.any(MemoryWindow.class);
        Ending ending;
        if (caller.oneIn(2)) {
            MemoryRegion region = caller.any(MemoryRegion.class);
            long offset = caller.number(99);
            long length = caller.number(99);
            mayCollect = reference.workers.containsKey(pair.sendCompletions());
            Prediction prediction = takes(pair, 1, window, region)
                    .inside(region.size(), offset, length)
                    .failsIf(window, () -> notInvalidated.contains(window), IllegalStateException.class)
                    // Its invalidation may have failed.
                    .mayFailIf(everBound.contains(window), IllegalStateException.class)
                    .failsIf(
                            length == 0 || !region.access().contains(Access.WINDOW_BIND),
                            IllegalArgumentException.class);
            ending = post(
                    pair,
                    SendFlags.NONE,
                    prediction,
                    id -> pair.bind(id, window, region, offset, length, Access.REMOTE_READ));
            mayCollect = false;
            if (ending == Ending.RETURNED) {
                reference.wasBound(window, region, pair);
                notInvalidated.add(window);
                if (!everBound.add(window)) {
                    reference.mayBeBound(window);
                }
            }
        } else {
            Prediction prediction = takes(pair, 1, window)
                    .failsIf(window, () -> reference.bound.get(window) != pair, IllegalStateException.class);
            ending = post(pair, SendFlags.NONE, prediction, id -> pair.invalidate(id, window));
            if (ending == Ending.RETURNED) {
                reference.bound.remove(window);
                notInvalidated.remove(window);
            }
        }
        if (ending == Ending.CUT_SHORT) {
            reference.mayBeBound(window);
        }
    }
}
