package io.github.verbs4j.tool.rss;

import com.google.gson.JsonObject;
import io.github.verbs4j.rss.RssCounters;
import io.github.verbs4j.rss.RssTraffic;
import io.github.verbs4j.tool.cli.JsonDocument;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;

/** Shows a run as JSON, or as text: its totals, and a bar for each queue. */
final class Spread {
    private static final int WIDTH = 40;

    private Spread() {}

    static String describe(Drain.Outcome run, String device) {
        List<RssCounters> queues = run.queues();
        long received = run.all().packets();
        long bytes = run.all().bytes();
        OptionalLong dropped = run.all().dropped();
        long most = Math.max(
                1, queues.stream().mapToLong(RssCounters::packets).max().orElse(0));
        double perSecond = run.seconds() > 0 ? 1 / run.seconds() : 0;
        StringBuilder text = new StringBuilder();
        text.append(String.format(
                Locale.ROOT,
                "RSS on %s: %s, %s engine, %d queues, %s path%n",
                device,
                run.traffic() == RssTraffic.ETHERNET ? "Ethernet frames" : "UD datagrams",
                run.engine().name().toLowerCase(Locale.ROOT),
                queues.size(),
                run.dataPath().name().toLowerCase(Locale.ROOT)));
        text.append(String.format(
                Locale.ROOT, "rate     %.0f packets/s, %.2f MB/s%n", received * perSecond, bytes * perSecond / 1e6));
        text.append(String.format(
                Locale.ROOT,
                "packets  %d sent, %d received, %s%n%n",
                run.sent(),
                received,
                dropped.isPresent()
                        ? dropped.getAsLong() + " dropped here, "
                                + Math.max(0, run.sent() - received - dropped.getAsLong()) + " lost on the way"
                        : Math.max(0, run.sent() - received)
                                + " missing, of which an unknown number were dropped here"));
        for (int index = 0; index < queues.size(); index++) {
            RssCounters queue = queues.get(index);
            text.append(String.format(
                    "%s  dropped %s%n",
                    bar(index, queue.packets(), most, received),
                    queue.dropped().isPresent() ? queue.dropped().getAsLong() : "unknown"));
        }
        return text.toString();
    }

    static JsonObject toJson(Drain.Outcome run, String device) {
        JsonObject document = JsonDocument.begin("rss_bw", 1);
        document.addProperty("device", device);
        document.addProperty("traffic", run.traffic().name());
        document.addProperty("engine", run.engine().name());
        document.addProperty("data_path", run.dataPath().name());
        document.addProperty("seconds", run.seconds());
        document.addProperty("sent", run.sent());
        document.add("total", toJson(run.all()));
        document.add("queues", JsonDocument.array(run.queues(), Spread::toJson));
        return document;
    }

    private static JsonObject toJson(RssCounters counters) {
        JsonObject object = new JsonObject();
        OptionalLong dropped = counters.dropped();
        object.addProperty("packets", counters.packets());
        object.addProperty("bytes", counters.bytes());
        object.addProperty("dropped", dropped.isPresent() ? Long.valueOf(dropped.getAsLong()) : null);
        object.addProperty("oversized", counters.oversized());
        return object;
    }

    /** A queue's row. Its bar is full at {@code most} packets. */
    static String bar(int queue, long packets, long most, long total) {
        return String.format(
                Locale.ROOT,
                "queue %4d  %-" + WIDTH + "s %5.1f%% %10d",
                queue,
                "#".repeat((int) Math.ceilDiv(WIDTH * packets, Math.max(1, most))),
                100.0 * packets / Math.max(1, total),
                packets);
    }
}
