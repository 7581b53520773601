package io.github.verbs4j.safety;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.MemoryWindow;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.RequestQueue;
import io.github.verbs4j.Resource;
import io.github.verbs4j.Worker;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.testing.DeviceFixture;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;

/** What a random program is owed: which resources are open, what they take, and which requests have yet to end. */
final class Reference {
    /** Whether a request's end is reported. */
    enum Report {
        ALWAYS,
        /** It is unsignalled. */
        IF_FAILED,
        /** It was added, and it is not known whether a submit has made it signalled. */
        PERHAPS
    }

    private record Owed(RequestQueue queue, Report report) {}

    /** The queue pairs that have reached RTS since they were last reset. */
    final Set<QueuePair> sending = new HashSet<>();

    /** The queue pairs whose last send may have been unsignalled. */
    final Set<QueuePair> unsignalled = new HashSet<>();

    /** The windows that can be invalidated, and through what. */
    final Map<MemoryWindow, QueuePair> bound = new HashMap<>();

    /** The most scatter entries that each queue pair takes. */
    final Map<QueuePair, Integer> scatter = new HashMap<>();

    /** The workers, by their completion queues. */
    final Map<CompletionQueue, Worker> workers = new HashMap<>();

    /** The queues that {@code receiveInto} has taken, with true, or may have. */
    final Map<RequestQueue, Boolean> recycling = new HashMap<>();

    /** For each queue pair, the last request that was added and may not have been submitted. */
    private final Map<QueuePair, Long> lastAdded = new HashMap<>();

    /** Those of the queue pairs on which a post that failed may have submitted it. */
    private final Set<QueuePair> maybeSubmitted = new HashSet<>();

    private final Map<Resource, List<Resource>> parents = new LinkedHashMap<>();
    private final Map<Resource, List<Resource>> bindings = new HashMap<>();
    private final Set<Resource> closed = new HashSet<>();
    private final Set<Resource> closing = new HashSet<>();
    private final Set<Resource> inDoubt = new HashSet<>();
    private final Map<Long, Owed> owed = new HashMap<>();
    private final Set<CompletionQueue> completionQueues = new LinkedHashSet<>();

    <R extends Resource> R created(R resource, List<? extends Resource> madeFrom) {
        parents.put(resource, List.copyOf(madeFrom));
        if (madeFrom.stream().anyMatch(closing::contains)) {
            closing.add(resource);
        }
        if (resource instanceof Worker worker) {
            workers.put(worker.completionQueue(), worker);
        }
        if (resource instanceof RequestQueue queue) {
            completionQueues.add(queue.receiveCompletions());
            completionQueues.add(queue instanceof QueuePair pair ? pair.sendCompletions() : queue.receiveCompletions());
        }
        return resource;
    }

    /** One of the newer resources of a type, now and then a closed one. */
    <R> R pick(Class<R> type, Random random) {
        boolean any = random.nextInt(12) == 0;
        List<R> candidates = parents.keySet().stream()
                .filter(resource -> type.isInstance(resource) && (any || resource.isOpen()))
                .map(type::cast)
                .toList();
        return candidates.isEmpty()
                ? null
                : candidates.get(candidates.size() - 1 - random.nextInt(Math.min(candidates.size(), any ? 99 : 5)));
    }

    boolean isClosed(Resource resource) {
        return closed.contains(resource);
    }

    /** Whether a close that was cut short may have reached it. */
    boolean isClosing(Resource resource) {
        return closing.contains(resource);
    }

    boolean isInDoubt(Resource resource) {
        return inDoubt.contains(resource) || isClosing(resource) || isClosed(resource);
    }

    void doubt(Resource resource) {
        inDoubt.add(resource);
    }

    void wasReset(RequestQueue queue) {
        inDoubt.remove(queue);
        sending.remove(queue);
        unsignalled.remove(queue);
        lastAdded.remove(queue);
        bound.values().removeIf(queue::equals);
    }

    /** A window closes with the region and the queue pair of its last binding. */
    void wasBound(MemoryWindow window, MemoryRegion region, QueuePair pair) {
        bound.put(window, pair);
        bindings.put(window, List.of(region, pair));
        if (isClosing(region) || isClosing(pair)) {
            closing.add(window);
        }
    }

    /** Its last binding is unknown, so it may close with anything. */
    void mayBeBound(MemoryWindow window) {
        bindings.remove(window);
        closing.add(window);
    }

    void wasClosed(Resource resource) {
        spread(resource, closed);
        for (Resource each : parents.keySet()) {
            if (isClosed(each) || !isClosing(each)) {
                assertThat(each.isOpen()).as("%s is open", each).isEqualTo(!isClosed(each));
            }
        }
    }

    void mayBeClosed(Resource resource) {
        spread(resource, closing);
    }

    private void spread(Resource resource, Set<Resource> marked) {
        marked.add(resource);
        for (Map<Resource, List<Resource>> dependencies : List.of(parents, bindings)) {
            dependencies.forEach((dependant, needed) -> {
                if (needed.stream().anyMatch(marked::contains)) {
                    marked.add(dependant);
                }
            });
        }
    }

    /** How many completions the open queues of {@code queue} can have outstanding. */
    int reservedOn(CompletionQueue queue) {
        return queuesOn(queue)
                .filter(user -> !isClosed(user))
                .mapToInt(user -> user.receiveCounters().depth()
                        + (user instanceof QueuePair pair ? pair.sendCounters().depth() : 0))
                .sum();
    }

    /** Whether an {@link Error} has left that unknown. */
    boolean isReservationInDoubt(CompletionQueue queue) {
        return isInDoubt(queue) || queuesOn(queue).anyMatch(user -> isClosing(user) && !isClosed(user));
    }

    private Stream<RequestQueue> queuesOn(CompletionQueue queue) {
        return parents.entrySet().stream()
                .filter(entry -> entry.getValue().contains(queue))
                .map(entry -> (RequestQueue) entry.getKey());
    }

    void posted(long id, RequestQueue queue, Report report) {
        owed.put(id, new Owed(queue, report));
    }

    void added(long id, QueuePair pair) {
        lastAdded.put(pair, id);
        maybeSubmitted.remove(pair);
    }

    /** After a post, or a submit that signals nothing. One that failed may not have got as far as what was added. */
    void submittedQuietly(QueuePair pair, boolean surely) {
        if (surely) {
            lastAdded.remove(pair);
        } else {
            maybeSubmitted.add(pair);
        }
    }

    /** After a submit that signals the last request. */
    void submitted(QueuePair pair, boolean surely) {
        Report report = surely && !maybeSubmitted.contains(pair) && !isInDoubt(pair) ? Report.ALWAYS : Report.PERHAPS;
        owed.computeIfPresent(lastAdded.get(pair), (_, _) -> new Owed(pair, report));
        submittedQuietly(pair, surely);
    }

    /** Polls a completion queue, or its worker, whose queues have their own handlers. */
    int poll(CompletionQueue queue, CompletionHandler handler, int limit) {
        return workers.containsKey(queue) ? workers.get(queue).poll(limit) : queue.poll(handler, limit);
    }

    void ended(Completion done) {
        Owed request = owed.remove(done.id());
        assertThat(request).as("%s ends once", done).isNotNull();
        assertThat(done.queue() == request.queue()
                        || ((QueuePair) done.queue()).sharedReceives().orElseThrow() == request.queue())
                .isTrue();
        assertThat(request.report() == Report.IF_FAILED && done.isSuccess())
                .as("an unsignalled success is reported")
                .isFalse();
    }

    /** Once everything is closed. */
    void assertAllEnd() {
        for (CompletionQueue queue : completionQueues) {
            assertThatExceptionOfType(ResourceClosedException.class).isThrownBy(() -> {
                while (poll(queue, this::ended, 64) > 0) {
                    Thread.onSpinWait();
                }
            });
        }
        owed.values().removeIf(request -> request.report() != Report.ALWAYS);
        assertThat(owed).as("requests that never ended").isEmpty();
        parents.keySet().stream()
                .filter(MemoryRegion.class::isInstance)
                .forEach(region ->
                        assertThat(((MemoryRegion) region).released()).succeedsWithin(DeviceFixture.PATIENCE));
    }
}
