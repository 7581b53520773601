package io.github.verbs4j.tool.report;

import com.google.gson.JsonObject;
import io.github.verbs4j.tool.cli.JsonDocument;
import io.github.verbs4j.tool.measure.Bandwidth;
import io.github.verbs4j.tool.measure.Latency;
import io.github.verbs4j.tool.measure.Result;
import io.github.verbs4j.tool.measure.Tuning;
import io.github.verbs4j.tool.measure.Verb;
import io.github.verbs4j.tool.measure.Workload;

/** A run as JSON. Its units are in the names, and do not change with the flags. */
public final class JsonReport {
    private JsonReport() {}

    public static JsonObject of(Run run) {
        Setup setup = run.setup();
        JsonObject document = JsonDocument.begin("results", 1);
        document.addProperty("test", setup.workload().benchmark().command());
        document.addProperty("role", setup.client() ? "client" : "server");
        document.addProperty("peer", setup.peer());
        document.addProperty("device", setup.device());
        document.addProperty("port", setup.port());
        document.addProperty(
                "gid_index",
                setup.gidIndex().isPresent() ? Integer.valueOf(setup.gidIndex().getAsInt()) : null);
        document.addProperty("transport", setup.transport().name());
        document.addProperty("data_path", setup.dataPath().name());
        document.add("settings", settings(run));
        document.addProperty("verified_payloads", setup.workload().verify() ? Long.valueOf(run.verified()) : null);
        document.add("results", JsonDocument.array(run.results(), JsonReport::result));
        return document;
    }

    private static JsonObject settings(Run run) {
        Workload workload = run.setup().workload();
        Tuning tuning = run.setup().tuning();
        JsonObject settings = new JsonObject();
        settings.addProperty("connection", workload.service().name());
        settings.addProperty(
                "atomic_type",
                workload.verb() == Verb.ATOMIC ? workload.atomic().name() : null);
        settings.addProperty(
                "duration_seconds",
                workload.isTimed() ? Integer.valueOf(workload.extent().seconds()) : null);
        settings.addProperty("queue_pairs", workload.queuePairs());
        settings.addProperty("bidirectional", workload.duplex());
        settings.addProperty("rdma_cm", run.setup().managed());
        settings.addProperty("mtu", run.setup().mtu());
        settings.addProperty("tx_depth", tuning.sendDepth());
        settings.addProperty("rx_depth", tuning.receiveDepth());
        settings.addProperty("post_list", tuning.postList());
        settings.addProperty("cq_mod", tuning.signalPeriod());
        settings.addProperty("inline_size", run.inline());
        settings.addProperty("outs", tuning.readDepth());
        settings.addProperty("events", tuning.events());
        settings.addProperty("srq", tuning.sharedReceives());
        return settings;
    }

    private static JsonObject result(Result result) {
        JsonObject row = new JsonObject();
        row.addProperty("bytes", result.size());
        row.addProperty("iterations", result.iterations());
        switch (result) {
            case Bandwidth bandwidth -> {
                double peak = bandwidth.peakRate() * result.size();
                row.addProperty("seconds", bandwidth.seconds());
                row.addProperty("messages_per_second", bandwidth.rate());
                row.addProperty("bytes_per_second", bandwidth.rate() * result.size());
                row.addProperty("peak_bytes_per_second", peak > 0 ? Double.valueOf(peak) : null);
            }
            case Latency latency -> {
                row.addProperty("min_usec", latency.min());
                row.addProperty("median_usec", latency.percentile(50));
                row.addProperty("mean_usec", latency.mean());
                row.addProperty("stdev_usec", latency.deviation());
                row.addProperty("p99_usec", latency.percentile(99));
                row.addProperty("p99_9_usec", latency.percentile(99.9));
                row.addProperty("max_usec", latency.max());
            }
        }
        return row;
    }
}
