package io.github.verbs4j.tool.rss;

import io.github.verbs4j.rss.RssCounters;
import io.github.verbs4j.rss.RssTraffic;
import java.util.List;
import java.util.Locale;

/** Shows a run as text: its totals, and a bar for each queue. */
final class Spread {
    private static final int WIDTH = 40;

    private Spread() {}

    static String describe(Drain.Outcome run, String device) {
        List<RssCounters> queues = run.queues();
        long received = queues.stream().mapToLong(RssCounters::packets).sum();
        long bytes = queues.stream().mapToLong(RssCounters::bytes).sum();
        long dropped =
                queues.stream().mapToLong(queue -> queue.dropped().orElse(0)).sum();
        long most = Math.max(
                1, queues.stream().mapToLong(RssCounters::packets).max().orElse(0));
        double perSecond = run.seconds() > 0 ? 1 / run.seconds() : 0;
        StringBuilder text = new StringBuilder();
        text.append(String.format(
                Locale.ROOT,
                "RSS on %s: %s, %s engine, %d queues%n",
                device,
                run.traffic() == RssTraffic.ETHERNET ? "Ethernet frames" : "UD datagrams",
                run.engine().name().toLowerCase(Locale.ROOT),
                queues.size()));
        text.append(String.format(
                Locale.ROOT, "rate     %.0f packets/s, %.2f MB/s%n", received * perSecond, bytes * perSecond / 1e6));
        text.append(String.format(
                Locale.ROOT,
                "packets  %d sent, %d received, %d dropped by a queue, %d lost or dropped by the device%n%n",
                run.sent(),
                received,
                dropped,
                Math.max(0, run.sent() - received - dropped)));
        for (int index = 0; index < queues.size(); index++) {
            RssCounters queue = queues.get(index);
            text.append(String.format(
                    "%s  dropped %s%n",
                    bar(index, queue.packets(), most, received),
                    queue.dropped().isPresent() ? queue.dropped().getAsLong() : "unknown"));
        }
        return text.toString();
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
