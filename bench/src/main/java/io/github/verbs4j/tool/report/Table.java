package io.github.verbs4j.tool.report;

import io.github.verbs4j.tool.exchange.Figures;
import io.github.verbs4j.tool.exchange.Keys;
import io.github.verbs4j.tool.measure.Bandwidth;
import io.github.verbs4j.tool.measure.Benchmark;
import io.github.verbs4j.tool.measure.Latency;
import io.github.verbs4j.tool.measure.Result;
import io.github.verbs4j.tool.measure.Unit;
import java.io.PrintWriter;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** perftest's table, row by row. The headings and the spacing are what scripts match, tabs included. */
public final class Table implements Reporter {
    private static final String RULE = "-".repeat(87);

    private final PrintWriter out;
    private final Unit unit;
    private final boolean unsorted;
    private final boolean sorted;
    private final boolean cpu;
    private final boolean eachDirection;
    private boolean timed;
    private boolean flows;

    /** What a table shows besides each result. */
    public enum Extra {
        UNSORTED_SAMPLES,
        SORTED_SAMPLES,
        CPU,
        EACH_DIRECTION
    }

    public Table(PrintWriter out, Unit unit, Set<Extra> extras) {
        this.out = out;
        this.unit = unit;
        unsorted = extras.contains(Extra.UNSORTED_SAMPLES);
        sorted = extras.contains(Extra.SORTED_SAMPLES);
        cpu = extras.contains(Extra.CPU);
        eachDirection = extras.contains(Extra.EACH_DIRECTION);
    }

    @Override
    public void waiting() {
        line("* Waiting for client to connect... *");
    }

    @Override
    public void begin(Setup setup, int inline, List<Keys> local, List<Keys> remote) {
        timed = setup.workload().isTimed();
        flows = setup.workload().benchmark() == Benchmark.RAW_ETHERNET_FS_RATE;
        line("%s%n%20s%s", RULE, "", setup.title());
        setup.settings(inline).forEach((label, value) -> line(" %-16s: %s", label, value));
        out.println(RULE);
        local.forEach(keys -> address("local", keys));
        remote.forEach(keys -> address("remote", keys));
        if (!local.isEmpty()) {
            out.println(RULE);
        }
        if (!setup.workload().benchmark().isLatency()) {
            bandwidthHeading();
        } else if (setup.workload().timesAt(setup.client())) {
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

    private void bandwidthHeading() {
        heading(text(" #bytes     #iterations    BW peak[%1$s]    BW average[%1$s]   MsgRate[Mpps]", unit.label()));
    }

    private void latencyHeading() {
        if (flows) {
            heading(" #flows\tfs_min_time[usec]\tfs_max_time[usec]\tfs_typical_time[usec]\tfs_avg_time[usec]\t"
                    + "fps[flow per sec]");
        } else if (timed) {
            heading(" #bytes        #iterations       t_avg[usec]    tps average");
        } else {
            heading(" #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]    t_avg[usec]    "
                    + "t_stdev[usec]   99% percentile[usec]   99.9% percentile[usec] ");
        }
    }

    private void heading(String columns) {
        out.println(columns + (cpu ? "    CPU_Util[%]" : ""));
    }

    @Override
    public void add(Result result, double cpuPercent) {
        if (result instanceof Latency latency && !timed) {
            samples(latency.samples());
        }
        String columns = switch (result) {
            case Bandwidth bandwidth -> columns(bandwidth.in(unit));
            case Latency latency -> columns(latency);
        };
        out.println(columns + (cpu ? text("\t    %-3.2f", cpuPercent) : ""));
    }

    @Override
    public void split(Bandwidth local, Bandwidth remote) {
        if (eachDirection) {
            direction("Local", local);
            direction("Remote", remote);
        }
    }

    private void direction(String whose, Bandwidth result) {
        line("%1$s%n%n %2$s results: %n%1$s", RULE, whose);
        bandwidthHeading();
        out.println(columns(result.in(unit)));
    }

    private String columns(Figures row) {
        String format = unit == Unit.GIGABITS && row.average() < 0.1
                ? " %-7d    %d           %-7.6f            %-7.6f            %-7.6f"
                : " %-7d    %-10d       %-7.2f            %-7.2f\t\t   %-7.6f";
        return text(format, row.size(), row.iterations(), row.peak(), row.average(), row.megamessages());
    }

    private String columns(Latency row) {
        if (flows) {
            return text(
                    " %d          %-7.2f        \t\t%-7.2f      \t%-7.2f  \t       \t\t%-7.2f     \t%-7.2f",
                    row.iterations(), row.min(), row.max(), row.percentile(50), row.mean(), row.roundTripsPerSecond());
        }
        if (timed) {
            return text(
                    " %-7d       %d            %-7.2f        %-7.2f",
                    row.size(), row.iterations(), row.mean(), row.roundTripsPerSecond());
        }
        return text(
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

    @Override
    public void end(Run run) {
        out.println(RULE);
        if (run.setup().workload().verify()) {
            line(" Verified %d payloads.", run.verified());
        }
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private void line(String format, Object... values) {
        out.println(text(format, values));
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private static String text(String format, Object... values) {
        return String.format(Locale.ROOT, format, values);
    }
}
