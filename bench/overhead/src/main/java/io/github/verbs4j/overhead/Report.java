package io.github.verbs4j.overhead;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The results of the cases, as a table and as JSON.
 *
 * @param mixedBytes the garbage that {@link Allocation} found for a message, of the cases that it has run
 */
record Report(List<Case> cases, Timings timings, Map<Case, Double> mixedBytes) {
    private static final String METHOD = """
            On the mlx5 model, not hardware. Nanoseconds and bytes of garbage for each message, round trip or block.
            Each is the median of its rounds, in which new processes take short turns; +- is half of the rounds' range.
            Netty's and NIO's cases count CPU time, beside loopback TCP. The others count elapsed time, beside C.

            """;

    private record Column(String heading, boolean isText, Function<Case, String> cell) {}

    String table() {
        List<Column> columns = columns();
        return METHOD
                + line(columns, Column::heading)
                + cases.stream()
                        .map(row -> line(columns, column -> column.cell().apply(row)))
                        .collect(Collectors.joining());
    }

    /** Those that would be empty are left out. */
    private List<Column> columns() {
        List<Column> columns = new ArrayList<>();
        columns.add(new Column("case", true, Case::name));
        columns.add(nanos("Java", row -> Optional.of(timings.of(row))));
        for (Baseline.Column baseline : Baseline.Column.values()) {
            columns.add(nanos(baseline.heading, row -> timings.baseline(row.task(), baseline)));
            if (baseline == Baseline.Column.MAIN) {
                columns.add(figure("ratio", "%.2f", row -> Optional.of(timings.ratio(row))));
            }
        }
        columns.add(nanos("beside", timings::ofOtherBuild));
        columns.add(figure("over it", "%.2f", row -> timings.ofOtherBuild(row).map(timings.of(row)::over)));
        columns.add(new Column(
                "rounds", false, row -> Integer.toString(timings.of(row).rounds())));
        columns.add(new Column("bytes", false, row -> format("%.2f", bytes(row))));
        columns.add(new Column("TCP's bytes", false, row -> ifPresent("%.2f", baselineBytes(row))));
        columns.add(new Column("model", false, row -> ifPresent("%.1f", modelNanos(row))));
        columns.add(new Column("fastest baseline", true, this::variant));
        columns.removeIf(column -> cases.stream().map(column.cell()).allMatch(String::isEmpty));
        return columns;
    }

    private static Column nanos(String heading, Function<Case, Optional<Series>> series) {
        return figure(heading, "%.1f", row -> series.apply(row).map(Series::nanos));
    }

    private static Column figure(String heading, String pattern, Function<Case, Optional<Figure>> figure) {
        return new Column(
                heading,
                false,
                row -> figure.apply(row)
                        .map(found -> format(pattern, found.value()) + " " + spread(found))
                        .orElse(""));
    }

    static String spread(Figure figure) {
        return format("%5s", format("+-%.0f%%", 100 * figure.spread()));
    }

    private String line(List<Column> columns, Function<Column, String> text) {
        return columns.stream()
                        .map(column ->
                                format("%" + (column.isText() ? "-" : "") + width(column) + "s", text.apply(column)))
                        .collect(Collectors.joining("  "))
                        .stripTrailing()
                + "\n";
    }

    private int width(Column column) {
        return cases.stream()
                .map(column.cell())
                .mapToInt(String::length)
                .reduce(column.heading().length(), Math::max);
    }

    String json() {
        return cases.stream()
                .map(this::json)
                .collect(Collectors.joining(",\n", "{\"version\": 1, \"cases\": [\n", "\n]}\n"));
    }

    private String json(Case row) {
        return format("  {\"name\": \"%s\"", row.name())
                + field("javaNanos", timings.of(row).nanos())
                + Stream.of(Baseline.Column.values())
                        .flatMap(
                                column -> timings
                                        .baseline(row.task(), column)
                                        .map(series -> field(column.field, series.nanos()))
                                        .stream())
                        .collect(Collectors.joining())
                + field("ratio", timings.ratio(row))
                + format(", \"rounds\": %d", timings.of(row).rounds())
                + format(", \"bytesPerMessage\": %.3f", bytes(row))
                + ifPresent(", \"cBytesPerMessage\": %.3f", baselineBytes(row))
                + format(", \"baseline\": \"%s\"}", variant(row));
    }

    private static String field(String name, Figure figure) {
        return format(", \"%1$s\": %2$.3f, \"%1$sSpread\": %3$.3f", name, figure.value(), figure.spread());
    }

    private double bytes(Case row) {
        return Math.max(timings.of(row).bytes(), mixedBytes.getOrDefault(row, 0.0));
    }

    /** Only the baselines on TCP are in Java. */
    private Optional<Double> baselineBytes(Case row) {
        return isBesideTcp(row) ? Optional.of(timings.baseline(row.task()).bytes()) : Optional.empty();
    }

    /** It is C's, since the model does the same for Java. */
    private Optional<Double> modelNanos(Case row) {
        return isBesideTcp(row) || row.task().kind == Task.Kind.CONCURRENT
                ? Optional.empty()
                : Optional.of(timings.baseline(row.task()).modelNanos());
    }

    private static boolean isBesideTcp(Case row) {
        return row.task().kind == Task.Kind.SOCKETS;
    }

    private String variant(Case row) {
        return timings.baseline(row.task()).variant();
    }

    private static String ifPresent(String pattern, Optional<Double> value) {
        return value.map(found -> format(pattern, found)).orElse("");
    }

    @SuppressWarnings("AnnotateFormatMethod")
    static String format(String pattern, Object... values) {
        return String.format(Locale.ROOT, pattern, values);
    }
}
