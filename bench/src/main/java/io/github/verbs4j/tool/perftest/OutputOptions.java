package io.github.verbs4j.tool.perftest;

import io.github.verbs4j.Port;
import io.github.verbs4j.tool.cli.BadUsage;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.cli.JsonDocument;
import io.github.verbs4j.tool.measure.Benchmark;
import io.github.verbs4j.tool.measure.Unit;
import io.github.verbs4j.tool.measure.Workload;
import io.github.verbs4j.tool.report.CounterChanges;
import io.github.verbs4j.tool.report.Figure;
import io.github.verbs4j.tool.report.HtmlReport;
import io.github.verbs4j.tool.report.JsonReport;
import io.github.verbs4j.tool.report.PerftestJson;
import io.github.verbs4j.tool.report.ReportFile;
import io.github.verbs4j.tool.report.Reporter;
import io.github.verbs4j.tool.report.Run;
import io.github.verbs4j.tool.report.Table;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say where results go, and what they must reach. */
final class OutputOptions {
    @Option(names = "--report_gbits", description = "Give bandwidth in Gb/sec instead of MB/sec.")
    private boolean gigabits;

    // perftest's own spelling of the long name lacks a letter.
    @Option(
            names = {"-H", "--report-histogram", "--report-histogrm"},
            description = "Print every latency, sorted.")
    private boolean sorted;

    @Option(
            names = {"-U", "--report-unsorted"},
            description = "Print every latency, in the order measured.")
    private boolean unsorted;

    @Option(
            names = {"-N", "--noPeak"},
            description = "Keep no times to find the peak bandwidth from.")
    private boolean noPeak;

    @Option(names = "--report-both", description = "With -b, also give each direction.")
    private boolean eachDirection;

    @Option(names = "--cpu_util", description = "With -D, add the share of one CPU that this process took.")
    private boolean cpu;

    @Option(
            names = {"-W", "--report-counters"},
            paramLabel = "NAMES",
            description = "Print how these counters of the port change, such as counters/port_xmit_data,out_of_buffer.")
    private @Nullable String counters;

    @Option(names = "--output", paramLabel = "FIGURE", description = "Print only bandwidth, message_rate or latency.")
    private @Nullable Figure only;

    @Option(names = "--out_json", description = "Also write perftest's JSON, with the last result.")
    private boolean perftestJson;

    @Option(names = "--out_json_file", paramLabel = "FILE", description = "Where (default: perftest_out.json).")
    private Path perftestJsonFile = Path.of("perftest_out.json");

    @Option(
            names = {"-w", "--limit_bw"},
            paramLabel = "BANDWIDTH",
            description = "Fail unless some size reaches this, in the table's unit.")
    private double leastBandwidth;

    @Option(
            names = {"-y", "--limit_msgrate"},
            paramLabel = "MPPS",
            description = "The same for the message rate.")
    private double leastMessageRate;

    @Option(names = "--json", description = "Print JSON instead of the table.")
    private boolean json;

    @Option(names = "--html", paramLabel = "FILE", description = "Also write a report with curves by size.")
    private @Nullable Path html;

    void check(Workload workload) {
        BadUsage.unless(
                !json || !(sorted || unsorted || counters != null),
                "-H, -U and -W add to the table, so they cannot go with --json.");
        BadUsage.unless(!json || only == null, "--output and --json each replace the table, so give one.");
        BadUsage.unless(
                only == null || (only == Figure.LATENCY) == workload.benchmark().isLatency(),
                "--output is latency in a latency test, and bandwidth or message_rate in a bandwidth test.");
        BadUsage.unless(
                !workload.extent().endless() || (!json && html == null && leastBandwidth == 0 && leastMessageRate == 0),
                "--json, --html, -w and -y wait for the end, which --run_infinitely lacks. Use --out_json.");
        BadUsage.unless(leastBandwidth >= 0 && leastMessageRate >= 0, "-w and -y take numbers of 0 or more.");
        if (html != null) {
            ReportFile.check("--html", html);
        }
        if (perftestJson) {
            ReportFile.check("--out_json", perftestJsonFile);
        }
    }

    Unit unit() {
        return gigabits ? Unit.GIGABITS : Unit.MEGABYTES;
    }

    /** Whether each message's time is needed. */
    boolean keepsSamples(Benchmark benchmark) {
        return benchmark.isLatency() ? sorted || unsorted : !noPeak;
    }

    /** What goes to standard output as the test runs. */
    Reporter console(PrintWriter out) {
        if (json) {
            return Reporter.atEnd(run -> JsonDocument.print(JsonReport.of(run), out));
        }
        if (only != null) {
            return only.printedTo(out, unit());
        }
        Map<Table.Extra, Boolean> asked = Map.of(
                Table.Extra.UNSORTED_SAMPLES, unsorted,
                Table.Extra.SORTED_SAMPLES, sorted,
                Table.Extra.CPU, cpu,
                Table.Extra.EACH_DIRECTION, eachDirection);
        return new Table(out, unit(), asked.keySet().stream().filter(asked::get).collect(Collectors.toSet()));
    }

    /** The console, and every other report that was asked for. */
    Reporter reporter(PrintWriter out, Port port) {
        List<Reporter> all = new ArrayList<>(List.of(console(out)));
        if (counters != null) {
            all.add(new CounterChanges(port, List.of(counters.split(",")), out));
        }
        if (perftestJson) {
            all.add(new PerftestJson(perftestJsonFile, unit(), only, cpu));
        }
        Optional.ofNullable(html)
                .ifPresent(page -> all.add(Reporter.atEnd(run -> ReportFile.write(page, HtmlReport.of(run, unit())))));
        all.add(Reporter.atEnd(run -> {
            require(run, Figure.BANDWIDTH, "-w", leastBandwidth);
            require(run, Figure.MESSAGE_RATE, "-y", leastMessageRate);
        }));
        return Reporter.of(all);
    }

    private void require(Run run, Figure figure, String flag, double least) {
        double best = run.results().stream()
                .mapToDouble(result -> figure.of(result, unit()))
                .max()
                .orElse(0);
        if (best < least) {
            throw new Failure(String.format(
                    Locale.ROOT, "The best result, %f, is below the %f that %s asks for.", best, least, flag));
        }
    }
}
