package io.github.verbs4j.stream.internal;

import io.github.verbs4j.internal.support.Beans;
import io.github.verbs4j.stream.management.StreamsMXBean;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/** Gathers the figures of all streams. */
public final class Counters implements StreamsMXBean {
    public static final String TYPE = "Streams";
    public static final Counters ALL = new Counters();

    private final AtomicBoolean published = new AtomicBoolean();
    private final AtomicLong refusals = new AtomicLong();
    private final Map<String, Long> fallbacks = new TreeMap<>();

    private Counters() {}

    /** Registers the MXBean, the first time. */
    public void publish() {
        if (!published.getAndSet(true)) {
            Beans.publish(TYPE, this);
        }
    }

    /** The caller registers it, when and if it sees fit. */
    public void neverPublish() {
        published.set(true);
    }

    public void countRefusal() {
        refusals.incrementAndGet();
    }

    public synchronized void countFallback(String reason) {
        fallbacks.merge(reason, 1L, Long::sum);
    }

    @Override
    public int getOpenConnections() {
        return OpenStreams.count();
    }

    @Override
    public long getRdmaConnections() {
        return OpenStreams.made();
    }

    @Override
    public long getTcpConnections() {
        return getFallbacks().values().stream().mapToLong(Long::longValue).sum();
    }

    @Override
    public synchronized Map<String, Long> getFallbacks() {
        return Collections.unmodifiableMap(new TreeMap<>(fallbacks));
    }

    @Override
    public long getBytesSent() {
        return OpenStreams.traffic().sent();
    }

    @Override
    public long getBytesReceived() {
        return OpenStreams.traffic().received();
    }

    @Override
    public long getPinnedBytes() {
        return LockedMemory.pinned();
    }

    @Override
    public long getStalls() {
        return OpenStreams.traffic().stalls();
    }

    @Override
    public long getRefusals() {
        return refusals.get();
    }
}
