package org.example.metrics;

import io.github.verbs4j.Context;
import io.github.verbs4j.ContextSnapshot;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.MultiGauge.Row;
import io.micrometer.core.instrument.Tags;
import java.util.ArrayList;
import java.util.List;

/** Publishes a context to Micrometer. Schedule it every few seconds. */
public final class RdmaMetrics implements Runnable {
    private final Context context;
    private final MultiGauge gauges;

    public RdmaMetrics(Context context, MeterRegistry registry) {
        this.context = context;
        gauges = MultiGauge.builder("rdma")
                .tag("device", context.device().name())
                .register(registry);
    }

    @Override
    public void run() {
        ContextSnapshot now = context.snapshot();
        List<Row<?>> rows = new ArrayList<>();
        rows.add(row("context", "registered_bytes", now.registeredBytes()));
        for (ContextSnapshot.Queue queue : now.queues()) {
            // Name a queue with attach(). Those without a name are left out, so that labels stay few.
            if (queue.owner().attachment() instanceof String name) {
                String side = name + (queue.sends() ? " sends" : " receives");
                rows.add(row(side, "outstanding", queue.counters().outstanding()));
                rows.add(row(side, "failed", queue.counters().failed()));
            }
        }
        now.portCounters()
                .forEach((port, counters) ->
                        counters.forEach((name, value) -> rows.add(row("port " + port, name, value))));
        gauges.register(rows, true);
    }

    private static Row<?> row(String of, String measure, long value) {
        return Row.of(Tags.of("of", of, "measure", measure), value);
    }
}
