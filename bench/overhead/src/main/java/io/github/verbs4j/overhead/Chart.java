package io.github.verbs4j.overhead;

import static io.github.verbs4j.overhead.Report.format;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Bars for C and for each data path, for the workloads of one queue. A wake-up would dwarf them. */
record Chart(List<Case> cases, Timings timings) {
    private static final List<String> WORKLOADS = List.of("write-1", "write-16", "send-16", "receive-16", "rss-16");
    private static final int BAR_PITCH = 18;
    private static final int GAP = 12;

    String svg() {
        List<Case> shown =
                cases.stream().filter(row -> WORKLOADS.contains(row.workload())).toList();
        Map<String, List<Case>> groups =
                shown.stream().collect(Collectors.groupingBy(Case::workload, LinkedHashMap::new, Collectors.toList()));
        double scale = 360
                / shown.stream()
                        .mapToDouble(row -> Math.max(timings.java(row), c(row)))
                        .max()
                        .orElseThrow();
        StringBuilder bars = new StringBuilder();
        int y = 40;
        for (List<Case> group : groups.values()) {
            double c = c(group.getFirst());
            bars.append(format(
                    "<text x=\"10\" y=\"%d\">%s</text>\n",
                    y + 13, group.getFirst().workload()));
            bars.append(bar(y, c * scale, "#8a94a0", format("C %.1f", c)));
            for (Case row : group) {
                y += BAR_PITCH;
                double java = timings.java(row);
                String label = format("Java, %s %.1f (%.2f times)", row.direct() ? "direct" : "verbs", java, java / c);
                bars.append(bar(y, java * scale, row.direct() ? "#1f9a5c" : "#1f6fb2", label));
            }
            y += BAR_PITCH + GAP;
        }
        return format("""
                <svg xmlns="http://www.w3.org/2000/svg" width="680" height="%d" font-family="sans-serif" font-size="13">
                <rect width="100%%" height="100%%" fill="white"/>
                <text x="10" y="22" font-weight="bold">Nanoseconds for each 64-byte message, on the mlx5 model</text>
                %s</svg>
                """, y, bars);
    }

    private double c(Case row) {
        return timings.nanosInC(row, Programs.Style.VERBS).orElseThrow();
    }

    private static String bar(int y, double width, String colour, String label) {
        return format(
                "<rect x=\"100\" y=\"%d\" width=\"%.0f\" height=\"16\" fill=\"%s\"/><text x=\"%.0f\" "
                        + "y=\"%d\">%s</text>\n",
                y, width, colour, 106 + width, y + 13, label);
    }
}
