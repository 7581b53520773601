package io.github.verbs4j.tool.perftest;

import io.github.verbs4j.tool.cli.BadUsage;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.cli.JsonDocument;
import io.github.verbs4j.tool.measure.Unit;
import io.github.verbs4j.tool.report.HtmlReport;
import io.github.verbs4j.tool.report.JsonReport;
import io.github.verbs4j.tool.report.Run;
import io.github.verbs4j.tool.report.Table;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say where results go. */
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

    @Option(names = "--json", description = "Print JSON instead of the table.")
    private boolean json;

    @Option(names = "--html", paramLabel = "FILE", description = "Also write a report with curves by size.")
    private @Nullable Path html;

    void check() {
        BadUsage.unless(!json || !keepsSamples(), "-H and -U add to the table, so they cannot go with --json.");
        if (html != null) {
            Path existing = Files.exists(html) ? html : html.toAbsolutePath().getParent();
            BadUsage.unless(
                    existing != null && Files.isWritable(existing) && !Files.isDirectory(html),
                    "--html cannot write to " + html + ". Name a file in a folder that exists.");
        }
    }

    Unit unit() {
        return gigabits ? Unit.GIGABITS : Unit.MEGABYTES;
    }

    boolean keepsSamples() {
        return sorted || unsorted;
    }

    /** Where the table goes. */
    Table table(PrintWriter out) {
        return new Table(json ? new PrintWriter(Writer.nullWriter()) : out, unit(), unsorted, sorted);
    }

    void write(Run run, PrintWriter out) {
        if (json) {
            JsonDocument.print(JsonReport.of(run), out);
        }
        if (html != null) {
            try {
                Files.writeString(html, HtmlReport.of(run, unit()));
            } catch (IOException e) {
                throw new Failure("The report could not be written to " + html + ": " + e.getMessage(), e);
            }
        }
    }
}
