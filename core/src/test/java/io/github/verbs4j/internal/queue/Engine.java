package io.github.verbs4j.internal.queue;

import io.github.verbs4j.internal.memory.Mapping;
import io.github.verbs4j.internal.memory.Registration;
import io.github.verbs4j.internal.memory.Storage;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.path.Completions;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.QueueLimits;
import io.github.verbs4j.internal.path.Requests;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** A poller on a {@link MemoryPath}, with queues and regions put together as the API's classes do it. */
final class Engine {
    static final int REGION_BYTES = 64;

    /** A completion as a handler gets it. */
    record Ended(long id, int status) {}

    /** A region with no memory, which notes when that would be freed. */
    final class Region {
        final Registration registration;
        volatile int freed;

        private final Lifetime lifetime;

        Region() {
            Storage storage = Storage.create(
                    domain,
                    release -> {
                        release.add(() -> freed++);
                        return new Mapping(0, REGION_BYTES, false);
                    },
                    () -> Runnable::run);
            registration = new Registration("the region", domain, storage, 0, 0, 0);
            lifetime = Lifetime.create(Lifetime.Rank.LENT, List.of(domain, storage.lifetime), region -> {
                region.onClose(registration::recall);
                return region;
            });
        }

        void close() {
            lifetime.close();
        }
    }

    final MemoryPath path = new MemoryPath();
    final Poller poller;
    final AtomicInteger wakeUps = new AtomicInteger();

    private final Lifetime domain = Lifetime.createRoot(root -> root);

    Engine(int capacity) {
        poller = new Poller(_ -> wakeUps.incrementAndGet(), path, capacity, Completions.PLAIN_WORDS, false, 0);
    }

    Region region() {
        return new Region();
    }

    SubmissionQueue queue(NativeQueue.Kind kind, int depth) {
        NativeQueue target = new NativeQueue(kind, 0, QueueLimits.ofSends(depth, 2, 0, REGION_BYTES, false));
        SubmissionQueue queue = kind.sends()
                ? new SendQueue("the queue", domain, target, poller, _ -> {})
                : new ReceiveQueue("the queue", domain, target, poller, _ -> {});
        queue.attach();
        return queue;
    }

    /** Returns the native id, if the request is still outstanding. */
    Long receive(SubmissionQueue queue, long id, Region region) {
        ((ReceiveQueue) queue).postReceive(id, region.registration, 0, 1);
        return path.accepted.peekLast();
    }

    Long send(SubmissionQueue queue, long id, Region region, boolean signalled) {
        ((SendQueue) queue)
                .postSend(
                        id,
                        SendList.header(Opcode.SEND, signalled ? Requests.SIGNALED : 0, 0),
                        region.registration,
                        0,
                        1);
        return path.accepted.peekLast();
    }

    /** One poll, and the freeing that it causes. Returns what {@link Poller#begin} said. */
    int poll(int limit, Consumer<Ended> handler) {
        int result = poller.begin(limit, false);
        if (result == Poller.BUSY) {
            return Poller.BUSY;
        }
        try {
            CompletionBuffer buffer = poller.buffer;
            for (int left = limit; result == Poller.READY && left > 0 && buffer.next != buffer.end; left--) {
                int at = buffer.next;
                buffer.next += buffer.stride;
                handler.accept(new Ended(
                        buffer.words[at + Completions.CALLERS_ID], (int) buffer.words[at + Completions.STATUS]));
            }
            return result;
        } finally {
            poller.finish();
            poller.releaseDue();
        }
    }

    /** Polls until there is nothing more. */
    List<Ended> drain() {
        List<Ended> ended = new ArrayList<>();
        int result;
        do {
            result = poll(8, ended::add);
        } while (result == Poller.READY || result == Poller.ONLY_ROOM);
        return ended;
    }

    List<Long> drainIds() {
        return drain().stream().map(Ended::id).toList();
    }
}
