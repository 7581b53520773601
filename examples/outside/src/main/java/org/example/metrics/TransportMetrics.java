package org.example.metrics;

import io.github.verbs4j.blocks.BlockStatistics;
import io.github.verbs4j.stream.StreamStatistics;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;

/** Publishes some figures of streams and blocks to Micrometer. */
public final class TransportMetrics implements MeterBinder {
    @Override
    public void bindTo(MeterRegistry registry) {
        Gauge.builder("rdma.connections", () -> StreamStatistics.snapshot().openConnections())
                .register(registry);
        FunctionCounter.builder(
                        "rdma.fallbacks",
                        registry,
                        _ -> StreamStatistics.snapshot().tcpConnections())
                .register(registry);
        FunctionCounter.builder(
                        "rdma.fetched",
                        registry,
                        _ -> BlockStatistics.snapshot().bytesFetched())
                .register(registry);
    }
}
