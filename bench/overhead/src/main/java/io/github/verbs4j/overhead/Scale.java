package io.github.verbs4j.overhead;

import java.util.List;
import java.util.stream.Collectors;

/** A ratio that shows how a cost grows. */
record Scale(String label, Figure ratio) {
    static String table(List<Scale> scales) {
        return Report.format("%-52s %7s\n", "scale", "ratio")
                + scales.stream().map(Scale::row).collect(Collectors.joining());
    }

    private String row() {
        return Report.format("%-52s %7.2f %s\n", label, ratio.value(), Report.spread(ratio));
    }
}
