package io.github.verbs4j.overhead;

import java.util.List;
import java.util.stream.Collectors;

/** A ratio that shows how a cost grows, and its target. */
record Scale(String label, double ratio, double target, boolean isFloor) {
    static Scale atMost(String label, double ratio, double target) {
        return new Scale(label, ratio, target, false);
    }

    static Scale atLeast(String label, double ratio, double target) {
        return new Scale(label, ratio, target, true);
    }

    static String table(List<Scale> scales) {
        return Report.format("%-52s %7s %8s\n", "scale", "ratio", "target")
                + scales.stream().map(Scale::row).collect(Collectors.joining());
    }

    private String row() {
        return Report.format(
                "%-52s %7.2f %s %5.2f %s\n",
                label,
                ratio,
                isFloor ? ">=" : "<=",
                target,
                Report.verdict(isFloor ? ratio >= target : ratio <= target));
    }
}
