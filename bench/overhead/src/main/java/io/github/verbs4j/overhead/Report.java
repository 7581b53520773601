package io.github.verbs4j.overhead;

import io.github.verbs4j.overhead.Programs.Style;
import io.github.verbs4j.overhead.Timings.Contender;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The results of the cases, as a table and as JSON. */
record Report(List<Case> cases, Timings timings, Map<Case, Double> bytesPerMessage) {
    private record Column(String heading, boolean isText, Function<Case, String> cell) {}

    /** Columns that would be empty are left out. */
    String table(Programs.Statistic statistic) {
        List<Column> columns = Stream.of(
                        new Column("case", true, Case::name),
                        figure("Java", "%.1f", row -> timings.java(row, Contender.THIS_BUILD)),
                        figure("C", "%.1f", this::c),
                        figure("ratio", "%.2f", this::ratio),
                        figure("target", "%.2f", Case::target),
                        new Column("", true, this::verdict),
                        figure("beside", "%.1f", row -> timings.java(row, Contender.OTHER_BUILD)),
                        figure("over it", "%.2f", this::overOtherBuild),
                        figure("C, thread domain", "%.1f", row -> timings.nanosInC(row, Style.THREAD_DOMAIN)),
                        figure("C, rings", "%.1f", row -> timings.nanosInC(row, Style.RINGS)),
                        figure("bare ratio", "%.2f", row -> over(timings.java(row, Contender.BARE_CALLS), c(row))),
                        figure("bytes", "%.2f", this::bytes),
                        new Column("model", false, row -> ofC(row, c -> format("%.1f", c.modelNanos()))),
                        new Column("C's fastest", true, row -> ofC(row, Programs.Baseline::variant)))
                .filter(column -> cases.stream().map(column.cell()).anyMatch(cell -> !cell.isEmpty()))
                .toList();
        return format(
                        "On the mlx5 model, not hardware. Nanoseconds for each message, round trip or block, in the "
                                + "%s cycle.\n\n",
                        statistic.name().toLowerCase(Locale.ROOT))
                + line(columns, Column::heading)
                + cases.stream()
                        .map(row -> line(columns, column -> column.cell().apply(row)))
                        .collect(Collectors.joining());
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

    private static Column figure(String heading, String pattern, Function<Case, OptionalDouble> value) {
        return new Column(heading, false, row -> ifPresent(pattern, value.apply(row)));
    }

    String json() {
        return cases.stream()
                .filter(row -> row.target().isPresent() || row.workload().equals(Case.NETTY))
                .map(row -> format("  {\"name\": \"%s\", \"javaNanos\": %.3f", row.name(), timings.java(row))
                        + field("cNanos", c(row))
                        + field("ratio", ratio(row))
                        + field("bytesPerMessage", bytes(row))
                        + field("cThreadDomainNanos", timings.nanosInC(row, Style.THREAD_DOMAIN))
                        + field("cRingsNanos", timings.nanosInC(row, Style.RINGS))
                        + "}")
                .collect(Collectors.joining(",\n", "{\"version\": 1, \"cases\": [\n", "\n]}\n"));
    }

    private static String field(String name, OptionalDouble value) {
        return ifPresent(", \"" + name + "\": %.3f", value);
    }

    private OptionalDouble c(Case row) {
        return timings.nanosInC(row, Style.VERBS);
    }

    private String ofC(Case row, Function<Programs.Baseline, String> text) {
        return timings.c(row, Style.VERBS).map(text).orElse("");
    }

    private OptionalDouble ratio(Case row) {
        return over(timings.java(row, Contender.THIS_BUILD), c(row));
    }

    private OptionalDouble overOtherBuild(Case row) {
        return over(timings.java(row, Contender.THIS_BUILD), timings.java(row, Contender.OTHER_BUILD));
    }

    private OptionalDouble bytes(Case row) {
        Double bytes = bytesPerMessage.get(row);
        return bytes == null ? OptionalDouble.empty() : OptionalDouble.of(bytes);
    }

    private String verdict(Case row) {
        return row.target().isPresent()
                ? verdict(ratio(row).orElseThrow() <= row.target().getAsDouble())
                : "";
    }

    static String verdict(boolean met) {
        return met ? "met" : "MISSED";
    }

    private static OptionalDouble over(OptionalDouble dividend, OptionalDouble divisor) {
        return dividend.isPresent() && divisor.isPresent()
                ? OptionalDouble.of(dividend.getAsDouble() / divisor.getAsDouble())
                : OptionalDouble.empty();
    }

    private static String ifPresent(String pattern, OptionalDouble value) {
        return value.isPresent() ? format(pattern, value.getAsDouble()) : "";
    }

    @SuppressWarnings("AnnotateFormatMethod")
    static String format(String pattern, Object... values) {
        return String.format(Locale.ROOT, pattern, values);
    }
}
