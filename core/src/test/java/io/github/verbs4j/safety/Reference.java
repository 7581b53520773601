package io.github.verbs4j.safety;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.MemoryWindow;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.RequestQueue;
import io.github.verbs4j.Resource;
import io.github.verbs4j.error.ResourceClosedException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;

/** What a random program is owed: which resources are open, and which requests have yet to end. */
final class Reference {
    private final Map<Resource, List<Resource>> parents = new LinkedHashMap<>();
    private final Set<Resource> closed = new HashSet<>();
    private final Map<Long, RequestQueue> owed = new HashMap<>();
    private final Set<Long> unsignalled = new HashSet<>();
    private final Set<CompletionQueue> completionQueues = new LinkedHashSet<>();

    <R extends Resource> R created(R resource, Resource... madeFrom) {
        assertThat(madeFrom).as("nothing is made from what is closed").noneMatch(closed::contains);
        parents.put(resource, List.of(madeFrom));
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

    void close(Resource resource) {
        resource.close();
        closed.add(resource);
        parents.forEach((child, madeFrom) -> {
            if (madeFrom.stream().anyMatch(closed::contains)) {
                closed.add(child);
            }
            // A window also closes with whatever it is bound to.
            assertThat(child.isOpen() || child instanceof MemoryWindow && !closed.contains(child))
                    .as("%s is open", child)
                    .isEqualTo(!closed.contains(child));
        });
    }

    void posted(long id, RequestQueue queue, boolean signalled, Resource... named) {
        assertThat(named).as("nothing closed is posted").noneMatch(closed::contains);
        assertThat(closed).doesNotContain(queue);
        owed.put(id, queue);
        if (!signalled) {
            unsignalled.add(id);
        }
    }

    void ended(Completion done) {
        RequestQueue queue = owed.remove(done.id());
        assertThat(queue).as("%s ends once", done).isNotNull();
        assertThat(done.queue() == queue
                        || ((QueuePair) done.queue()).sharedReceives().orElseThrow() == queue)
                .isTrue();
        assertThat(unsignalled.remove(done.id()) && done.isSuccess())
                .as("an unsignalled success is reported")
                .isFalse();
    }

    /** Once everything is closed. */
    void assertAllEnd() {
        for (CompletionQueue queue : completionQueues) {
            assertThatExceptionOfType(ResourceClosedException.class).isThrownBy(() -> {
                while (queue.poll(this::ended, 64) > 0) {
                    Thread.onSpinWait();
                }
            });
        }
        owed.keySet().removeAll(unsignalled);
        assertThat(owed).as("requests that never ended").isEmpty();
        parents.keySet().stream()
                .filter(MemoryRegion.class::isInstance)
                .forEach(
                        region -> assertThat(((MemoryRegion) region).released()).isDone());
    }
}
