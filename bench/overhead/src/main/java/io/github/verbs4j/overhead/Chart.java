package io.github.verbs4j.overhead;

import static io.github.verbs4j.overhead.Report.format;

import java.util.List;

/**
 * A bar for each task's baseline and for each of its cases. The tasks' times are far apart, so each has its own scale,
 * on which its baseline is as long as any other's.
 */
record Chart(List<Case> cases, Timings timings) {
    private static final List<Task> TASKS = List.of(
            Task.WRITE_1,
            Task.WRITE_16,
            Task.SEND_16,
            Task.RECEIVE_16,
            Task.RSS_16,
            Task.STREAM_64,
            Task.NETTY_BUSY,
            Task.NETTY_BULK,
            Task.NETTY_PACED,
            Task.NIO_BUSY);
    private static final int LONGEST_BAR = 360;
    private static final int BAR_PITCH = 18;
    private static final int GAP = 12;

    String svg() {
        List<Case> shown = cases.stream()
                .filter(row -> TASKS.contains(row.task())
                        && row.name().endsWith(row.task().label()))
                .toList();
        double unit = LONGEST_BAR / shown.stream().mapToDouble(this::ratio).reduce(1, Math::max);
        StringBuilder bars = new StringBuilder();
        int y = 40;
        for (Task task : TASKS) {
            Series baseline = timings.baseline(task);
            String name = task.kind == Task.Kind.SOCKETS ? "Java on TCP" : "C";
            bars.append(bar(y, name, unit, "#8a94a0", time(baseline)));
            for (Case row : shown.stream().filter(row -> row.task() == task).toList()) {
                y += BAR_PITCH;
                String label = format("%s (%.2f times)", time(timings.of(row)), ratio(row));
                bars.append(bar(y, row.name(), ratio(row) * unit, row.isDirect() ? "#1f9a5c" : "#1f6fb2", label));
            }
            y += BAR_PITCH + GAP;
        }
        return format("""
                <svg xmlns="http://www.w3.org/2000/svg" width="720" height="%d" font-family="sans-serif" font-size="13">
                <rect width="100%%" height="100%%" fill="white"/>
                <text x="10" y="22" font-weight="bold">Each message or round trip, on the mlx5 model</text>
                %s</svg>
                """, y, bars);
    }

    private double ratio(Case row) {
        return timings.ratio(row).value();
    }

    private static String time(Series series) {
        double nanos = series.nanos().value();
        return nanos < 1000 ? format("%.1f ns", nanos) : format("%.1f µs", nanos / 1000);
    }

    private static String bar(int y, String name, double width, String colour, String label) {
        return format("""
                <text x="184" y="%1$d" text-anchor="end">%2$s</text>\
                <rect x="190" y="%3$d" width="%4$.0f" height="16" fill="%5$s"/><text x="%6$.0f" y="%1$d">%7$s</text>
                """, y + 13, name, y, width, colour, 196 + width, label);
    }
}
