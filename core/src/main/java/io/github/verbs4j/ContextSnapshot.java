package io.github.verbs4j;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a context holds at one moment, for metrics. Taking it does not hold up posting or polling. */
public final class ContextSnapshot {
    /**
     * One send or receive queue.
     *
     * @param owner the queue pair, work queue or shared receive queue that it is a part of
     * @param sends whether it is the owner's send queue
     * @param counters its depth and counts
     */
    public record Queue(RequestQueue owner, boolean sends, QueueCounters counters) {}

    private final List<Queue> queues;
    private final long registeredBytes;
    private final Map<Integer, Map<String, Long>> portCounters;

    ContextSnapshot(Context context) {
        queues = context.liveResources().stream()
                .flatMap(resource -> resource instanceof RequestQueue queue ? queue.snapshots() : Stream.empty())
                .toList();
        registeredBytes = context.registeredBytes();
        portCounters = context.ports().stream().collect(Collectors.toUnmodifiableMap(Port::number, Port::counters));
    }

    /** Every open queue that takes requests. */
    public List<Queue> queues() {
        return queues;
    }

    /** As {@link Context#registeredBytes}. */
    public long registeredBytes() {
        return registeredBytes;
    }

    /** Each port's {@link Port#counters}, by its number. They count all the host's traffic. */
    public Map<Integer, Map<String, Long>> portCounters() {
        return portCounters;
    }

    @Override
    public String toString() {
        return queues.size() + " queues, " + registeredBytes + " bytes registered";
    }
}
