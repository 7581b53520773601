package io.github.verbs4j.tool.report;

import static java.util.stream.Collectors.joining;

import io.github.verbs4j.tool.cli.Release;
import io.github.verbs4j.tool.exchange.Figures;
import io.github.verbs4j.tool.measure.Bandwidth;
import io.github.verbs4j.tool.measure.Latency;
import io.github.verbs4j.tool.measure.Result;
import io.github.verbs4j.tool.measure.Unit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** A run as one HTML file that loads nothing and runs no script. */
public final class HtmlReport {
    @SuppressWarnings("InlineFormatString")
    private static final String PAGE = """
            <!DOCTYPE html>
            <html lang="en">
            <meta charset="utf-8">
            <meta name="viewport" content="width=device-width, initial-scale=1">
            <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
            <title>%1$s</title>
            <style>
            :root { color-scheme: light dark }
            body { font: 15px/1.5 system-ui, sans-serif; max-width: 50rem; margin: 2rem auto; padding: 0 1rem }
            h1 { font-size: 1.5rem } h2 { font-size: 1.1rem; margin: 1.8rem 0 .3rem }
            svg { width: 100%%; font-size: 12px } svg text { fill: currentColor }
            .grid { stroke: #8884 } polyline { fill: none; stroke-width: 2 }
            table { border-collapse: collapse; width: 100%%; font-variant-numeric: tabular-nums }
            th, td { padding: .15rem .5rem; text-align: right; border-bottom: 1px solid #8884 }
            dl { display: grid; grid-template-columns: repeat(auto-fill, minmax(9rem, 1fr)); gap: .5rem }
            dt { opacity: .7; font-size: .85em } dd { margin: 0; overflow-wrap: anywhere }
            </style>
            <h1>%1$s</h1>
            <dl>%2$s</dl>
            %3$s
            <p>Measured by verbs4j %4$s.</p>
            </html>
            """;

    private HtmlReport() {}

    public static String of(Run run, Unit unit) {
        Map<String, Object> settings = run.setup().settings(run.inline());
        if (run.setup().workload().verify()) {
            settings.put("Verified payloads", run.verified());
        }
        String facts = settings.entrySet().stream()
                .map(fact -> "<div><dt>" + fact.getKey() + "</dt><dd>" + escape(fact.getValue()) + "</dd></div>")
                .collect(joining("\n"));
        String title = escape(run.setup().title() + " on " + run.setup().device());
        return PAGE.formatted(title, facts, figures(run, unit), escape(Release.version()));
    }

    private static String figures(Run run, Unit unit) {
        List<Integer> sizes = run.results().stream().map(Result::size).toList();
        if (sizes.isEmpty()) {
            return "<p>In this test only the client measures. Its report has the results.</p>";
        }
        if (run.setup().workload().benchmark().isLatency()) {
            List<Latency> rows = run.results().stream().map(Latency.class::cast).toList();
            List<Series> curves = List.of(
                    Series.of("median", rows, row -> row.percentile(50)),
                    Series.of("99th percentile", rows, row -> row.percentile(99)),
                    Series.of("minimum", rows, Latency::min));
            List<Series> columns = new ArrayList<>(curves);
            columns.add(Series.of("mean", rows, Latency::mean));
            columns.add(Series.of("maximum", rows, Latency::max));
            return new Chart("Latency, µs", sizes, curves, true).toHtml() + table("Results, µs", sizes, columns);
        }
        List<Figures> rows =
                run.results().stream().map(row -> ((Bandwidth) row).in(unit)).toList();
        List<Series> curves = new ArrayList<>(List.of(Series.of("average", rows, Figures::average)));
        if (rows.getFirst().peak() > 0) {
            curves.add(Series.of("peak", rows, Figures::peak));
        }
        Series rate = Series.of("thousand messages a second", rows, row -> row.megamessages() * 1e3);
        List<Series> columns = new ArrayList<>(curves);
        columns.add(rate);
        return new Chart("Bandwidth, " + unit.label(), sizes, curves, false).toHtml()
                + new Chart("Message rate", sizes, List.of(rate), false).toHtml()
                + table("Results, " + unit.label(), sizes, columns);
    }

    private static String table(String title, List<Integer> sizes, List<Series> columns) {
        StringBuilder html = new StringBuilder("<h2>" + title + "</h2>\n<table>\n<tr><th>bytes</th>");
        columns.forEach(column -> html.append("<th>").append(column.name()).append("</th>"));
        for (int row = 0; row < sizes.size(); row++) {
            html.append("</tr>\n<tr><td>").append(sizes.get(row)).append("</td>");
            for (Series column : columns) {
                html.append(String.format(
                        Locale.ROOT, "<td>%.2f</td>", column.values().get(row)));
            }
        }
        return html.append("</tr>\n</table>").toString();
    }

    private static String escape(Object text) {
        return text.toString().replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
    }
}
