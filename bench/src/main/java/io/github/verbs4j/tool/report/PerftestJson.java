package io.github.verbs4j.tool.report;

import com.google.gson.JsonObject;
import io.github.verbs4j.tool.cli.JsonDocument;
import io.github.verbs4j.tool.exchange.Figures;
import io.github.verbs4j.tool.exchange.Keys;
import io.github.verbs4j.tool.measure.Bandwidth;
import io.github.verbs4j.tool.measure.Latency;
import io.github.verbs4j.tool.measure.Result;
import io.github.verbs4j.tool.measure.Unit;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The file of perftest's {@code --out_json}, with its keys and units. Each result replaces the one before. */
public final class PerftestJson implements Reporter {
    private final Path file;
    private final Unit unit;
    private final @Nullable Figure only;
    private final boolean cpu;
    private final JsonObject document = new JsonObject();
    private boolean timed;

    public PerftestJson(Path file, Unit unit, @Nullable Figure only, boolean cpu) {
        this.file = file;
        this.unit = unit;
        this.only = only;
        this.cpu = cpu;
    }

    @Override
    public void begin(Setup setup, int inline, List<Keys> local, List<Keys> remote) {
        timed = setup.workload().isTimed();
        JsonObject info = new JsonObject();
        info.addProperty("test", setup.title().replace(' ', '_'));
        setup.settings(inline).forEach((label, value) -> {
            String key = label.replace(' ', '_');
            String text = value.toString().replace("[B]", "");
            if (value instanceof Integer || value.toString().endsWith("[B]")) {
                info.addProperty(key, Integer.valueOf(text));
            } else {
                info.addProperty(key, text);
            }
        });
        document.add("test_info", info);
    }

    @Override
    public void add(Result result, double cpuPercent) {
        JsonObject row = new JsonObject();
        if (only != null) {
            row.addProperty(only.key, only.of(result, unit));
        } else {
            row.addProperty("MsgSize", result.size());
            row.addProperty("n_iterations", result.iterations());
            switch (result) {
                case Bandwidth bandwidth -> add(row, bandwidth.in(unit));
                case Latency latency -> add(row, latency);
            }
        }
        if (cpu) {
            row.addProperty("CPU_util", cpuPercent);
        }
        document.add("results", row);
        StringWriter text = new StringWriter();
        JsonDocument.print(document, new PrintWriter(text));
        ReportFile.write(file, text.toString());
    }

    private static void add(JsonObject row, Figures figures) {
        row.addProperty("BW_peak", figures.peak());
        row.addProperty("BW_average", figures.average());
        row.addProperty("MsgRate", figures.megamessages());
    }

    private void add(JsonObject row, Latency latency) {
        if (timed) {
            row.addProperty("t_avg", latency.mean());
            row.addProperty("tps_average", latency.roundTripsPerSecond());
            return;
        }
        row.addProperty("t_min", latency.min());
        row.addProperty("t_max", latency.max());
        row.addProperty("t_typical", latency.percentile(50));
        row.addProperty("t_avg", latency.mean());
        row.addProperty("t_stdev", latency.deviation());
        row.addProperty("percentile_99", latency.percentile(99));
        row.addProperty("percentile_99.9", latency.percentile(99.9));
    }
}
