package io.github.verbs4j.overhead;

import java.util.List;
import java.util.Locale;
import java.util.OptionalDouble;
import java.util.stream.Collectors;

/** The results, as a table, as JSON and as a chart. */
record Report(List<Case> cases, List<Scale> scales) {
    /** {@code bareNanos} is the time of {@link BareCalls}. */
    record Case(
            String name,
            double javaNanos,
            OptionalDouble bareNanos,
            Programs.Baseline c,
            double target,
            double bytesPerMessage) {
        double ratio() {
            return javaNanos / c.nanos();
        }
    }

    record Scale(String label, double ratio, double target, boolean isFloor) {
        static Scale atMost(String label, double ratio, double target) {
            return new Scale(label, ratio, target, false);
        }

        static Scale atLeast(String label, double ratio, double target) {
            return new Scale(label, ratio, target, true);
        }

        boolean isMet() {
            return isFloor ? ratio >= target : ratio <= target;
        }
    }

    String table() {
        StringBuilder table = new StringBuilder(
                "On the mlx5 model, not hardware. Nanoseconds for each 64-byte message, post and poll.\n\n");
        table.append(format(
                "%-11s %7s %7s %6s %7s %-7s %10s %6s %15s  %s%n",
                "case", "Java", "C", "ratio", "target", "", "bare calls", "bytes", "model, untimed", "C's fastest"));
        for (Case row : cases) {
            table.append(format(
                    "%-11s %7.1f %7.1f %6.2f %7.2f %-7s %10s %6.2f %15.1f  %s%n",
                    row.name(),
                    row.javaNanos(),
                    row.c().nanos(),
                    row.ratio(),
                    row.target(),
                    verdict(row.ratio() <= row.target()),
                    row.bareNanos().isPresent()
                            ? format(
                                    "%.2f",
                                    row.bareNanos().getAsDouble() / row.c().nanos())
                            : "",
                    row.bytesPerMessage(),
                    row.c().modelNanos(),
                    row.c().variant()));
        }
        table.append(format("%n%-46s %6s %8s%n", "scale", "ratio", "target"));
        for (Scale row : scales) {
            table.append(format(
                    "%-46s %6.2f %s %5.2f %s%n",
                    row.label(), row.ratio(), row.isFloor() ? ">=" : "<=", row.target(), verdict(row.isMet())));
        }
        return table.toString();
    }

    String json() {
        return cases.stream()
                .map(row -> format(
                        "  {\"name\": \"%s\", \"javaNanos\": %.3f, \"cNanos\": %.3f, \"ratio\": %.3f, "
                                + "\"bytesPerMessage\": %.3f}",
                        row.name(), row.javaNanos(), row.c().nanos(), row.ratio(), row.bytesPerMessage()))
                .collect(Collectors.joining(",\n", "{\"version\": 1, \"cases\": [\n", "\n]}\n"));
    }

    String chart() {
        double scale = 400
                / cases.stream()
                        .mapToDouble(row -> Math.max(row.javaNanos(), row.c().nanos()))
                        .max()
                        .orElseThrow();
        StringBuilder svg = new StringBuilder(format("""
                <svg xmlns="http://www.w3.org/2000/svg" width="680" height="%d" font-family="sans-serif" font-size="13">
                <rect width="100%%" height="100%%" fill="white"/>
                <text x="10" y="22" font-weight="bold">Nanoseconds for each 64-byte message, on the mlx5 model</text>
                """, 45 + 48 * cases.size()));
        int y = 40;
        for (Case row : cases) {
            svg.append(format("<text x=\"10\" y=\"%d\">%s</text>\n", y + 22, row.name()));
            svg.append(bar(
                    y,
                    row.c().nanos() * scale,
                    "#8a94a0",
                    format("C %.1f", row.c().nanos())));
            svg.append(bar(
                    y + 18,
                    row.javaNanos() * scale,
                    "#1f6fb2",
                    format("Java %.1f (%.2f times)", row.javaNanos(), row.ratio())));
            y += 48;
        }
        return svg.append("</svg>\n").toString();
    }

    private static String bar(int y, double width, String colour, String label) {
        return format(
                "<rect x=\"100\" y=\"%d\" width=\"%.0f\" height=\"16\" fill=\"%s\"/><text x=\"%.0f\" "
                        + "y=\"%d\">%s</text>\n",
                y, width, colour, 106 + width, y + 13, label);
    }

    private static String verdict(boolean met) {
        return met ? "met" : "MISSED";
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private static String format(String pattern, Object... values) {
        return String.format(Locale.ROOT, pattern, values);
    }
}
