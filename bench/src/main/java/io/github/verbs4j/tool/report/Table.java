package io.github.verbs4j.tool.report;

import io.github.verbs4j.tool.exchange.Figures;
import io.github.verbs4j.tool.exchange.Keys;
import io.github.verbs4j.tool.measure.Bandwidth;
import io.github.verbs4j.tool.measure.Latency;
import io.github.verbs4j.tool.measure.Result;
import io.github.verbs4j.tool.measure.Unit;
import java.io.PrintWriter;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** perftest's table, row by row. The headings and the spacing are what scripts match, tabs included. */
public final class Table {
    private static final String RULE = "-".repeat(87);

    private final PrintWriter out;
    private final Unit unit;
    private final boolean unsorted;
    private final boolean sorted;
    private boolean timed;

    public Table(PrintWriter out, Unit unit, boolean unsorted, boolean sorted) {
        this.out = out;
        this.unit = unit;
        this.unsorted = unsorted;
        this.sorted = sorted;
    }

    public void waiting() {
        line("* Waiting for client to connect... *");
    }

    public void begin(Setup setup, int inline, List<Keys> local, List<Keys> remote) {
        timed = setup.workload().isTimed();
        line("%s%n%20s%s", RULE, "", setup.title());
        setup.settings(inline).forEach((label, value) -> line(" %-16s: %s", label, value));
        out.println(RULE);
        local.forEach(keys -> address("local", keys));
        remote.forEach(keys -> address("remote", keys));
        out.println(RULE);
        if (!setup.workload().benchmark().isLatency()) {
            line(" #bytes     #iterations    BW peak[%1$s]    BW average[%1$s]   MsgRate[Mpps]", unit.label());
        } else if (setup.workload().posts(setup.client())) {
            latencyHeading();
        }
    }

    private void address(String side, Keys keys) {
        line(
                " %s address: LID %#04x QPN %#06x PSN %#06x%s",
                side,
                keys.lid(),
                keys.number(),
                keys.sequenceNumber(),
                keys.gid()
                        .map(gid -> " GID " + gid.toInetAddress().getHostAddress())
                        .orElse(""));
    }

    private void latencyHeading() {
        out.println(
                timed
                        ? " #bytes        #iterations       t_avg[usec]    tps average"
                        : " #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]    t_avg[usec]    "
                                + "t_stdev[usec]   99% percentile[usec]   99.9% percentile[usec] ");
    }

    public void add(Result result) {
        switch (result) {
            case Bandwidth bandwidth -> add(bandwidth.in(unit));
            case Latency latency -> add(latency);
        }
    }

    private void add(Figures row) {
        String format = unit == Unit.GIGABITS && row.average() < 0.1
                ? " %-7d    %d           %-7.6f            %-7.6f            %-7.6f"
                : " %-7d    %-10d       %-7.2f            %-7.2f\t\t   %-7.6f";
        line(format, row.size(), row.iterations(), row.peak(), row.average(), row.megamessages());
    }

    private void add(Latency row) {
        if (timed) {
            line(
                    " %-7d       %d            %-7.2f        %-7.2f",
                    row.size(), row.iterations(), row.mean(), row.roundTripsPerSecond());
            return;
        }
        samples(row.samples());
        line(
                " %-7d %d          %-7.2f        %-7.2f      %-7.2f  \t       %-7.2f     \t%-7.2f\t\t%-7.2f \t\t%-7.2f",
                row.size(),
                row.iterations(),
                row.min(),
                row.max(),
                row.percentile(50),
                row.mean(),
                row.deviation(),
                row.percentile(99),
                row.percentile(99.9));
    }

    private void samples(double[] samples) {
        if (unsorted) {
            list(samples);
        }
        if (sorted) {
            Arrays.sort(samples);
            list(samples);
        }
        if (unsorted || sorted) {
            out.println(RULE);
            latencyHeading();
        }
    }

    private void list(double[] samples) {
        out.println("#, usec");
        for (int i = 0; i < samples.length; i++) {
            line("%d, %.3f", i + 1, samples[i]);
        }
    }

    public void end(Run run) {
        out.println(RULE);
        if (run.setup().workload().verify()) {
            line(" Verified %d payloads.", run.verified());
        }
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private void line(String format, Object... values) {
        out.println(String.format(Locale.ROOT, format, values));
    }
}
