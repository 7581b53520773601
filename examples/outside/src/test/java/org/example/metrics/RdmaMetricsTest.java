package org.example.metrics;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.junit.ConnectedPair;
import io.github.verbs4j.junit.WithRdma;
import io.github.verbs4j.stream.RdmaChannel;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import org.junit.jupiter.api.Test;

@WithRdma
class RdmaMetricsTest {
    @Test
    void aGaugeCountsTheOpenStreams(RdmaChannel near, RdmaChannel far) {
        MeterRegistry registry = new SimpleMeterRegistry();
        new TransportMetrics().bindTo(registry);
        assertTrue(registry.get("rdma.connections").gauge().value() >= 2);
    }

    @Test
    void gaugesFollowANamedQueue(ConnectedPair pair) {
        MeterRegistry registry = new SimpleMeterRegistry();
        RdmaMetrics metrics = new RdmaMetrics(pair.domain().context(), registry);
        pair.far().attach("orders");
        metrics.run();
        try (MemoryRegion inbox = pair.domain().allocate(4096, Access.LOCAL_WRITE)) {
            pair.far().receive(1, inbox, 0, 8);
            metrics.run();
        }
        assertEquals(
                1,
                registry.get("rdma")
                        .tags("of", "orders receives", "measure", "outstanding")
                        .gauge()
                        .value());
        assertEquals(
                4096,
                registry.get("rdma").tag("measure", "registered_bytes").gauge().value());
    }
}
