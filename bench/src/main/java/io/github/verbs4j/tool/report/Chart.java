package io.github.verbs4j.tool.report;

import io.github.verbs4j.tool.cli.ByteSize;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.stream.IntStream;

/** Curves by message size, as inline SVG. The sizes double, so they are evenly spaced. */
final class Chart {
    private static final List<String> COLOURS = List.of("#2f7ed8", "#d9730d", "#2a9d78");
    private static final int LEFT = 64;
    private static final int WIDTH = 720;
    private static final int TOP = 32;
    private static final int HEIGHT = 230;
    private static final int LEGEND_STEP = 150;
    private static final int MOST_LABELS = 12;
    private static final double SMALLEST = 1e-3;

    private final String title;
    private final List<Integer> sizes;
    private final List<Series> curves;
    private final boolean logarithmic;
    private final List<Double> ticks;

    Chart(String title, List<Integer> sizes, List<Series> curves, boolean logarithmic) {
        this.title = title;
        this.sizes = sizes;
        this.curves = curves;
        this.logarithmic = logarithmic;
        List<Double> all =
                curves.stream().flatMap(curve -> curve.values().stream()).toList();
        double most = Math.max(SMALLEST, Collections.max(all));
        ticks = logarithmic ? decades(Math.max(SMALLEST, Collections.min(all)), most) : evenSteps(most);
    }

    private static List<Double> decades(double least, double most) {
        return IntStream.rangeClosed((int) Math.floor(Math.log10(least)), (int) Math.floor(Math.log10(most)) + 1)
                .mapToObj(power -> Math.pow(10, power))
                .toList();
    }

    private static List<Double> evenSteps(double most) {
        double decade = Math.pow(10, Math.floor(Math.log10(most)));
        double step = decade * (most / decade > 5 ? 2 : most / decade > 2 ? 1 : 0.5);
        return IntStream.rangeClosed(0, (int) Math.ceil(most / step))
                .mapToObj(count -> count * step)
                .toList();
    }

    String toHtml() {
        StringBuilder svg = new StringBuilder("<h2>" + title + "</h2>\n");
        svg.append("<svg viewBox='0 0 800 304' role='img' aria-label='" + title + " by message size'>\n");
        for (double tick : ticks) {
            svg.append("<path class='grid' d='M" + LEFT + " " + y(tick) + "h" + WIDTH + "'/>");
            String label = String.format(Locale.ROOT, "%.4f", tick).replaceFirst("\\.?0*$", "");
            svg.append(text(LEFT - 8, y(tick) + 4, "end", label));
        }
        for (int i = 0; i < sizes.size(); i += Math.ceilDiv(sizes.size(), MOST_LABELS)) {
            svg.append(text(x(i), TOP + HEIGHT + 18, "middle", ByteSize.format(sizes.get(i))));
        }
        svg.append(text(LEFT + WIDTH / 2, TOP + HEIGHT + 38, "middle", "message size, bytes"));
        for (int i = 0; i < curves.size(); i++) {
            svg.append(curve(curves.get(i), COLOURS.get(i), LEFT + i * LEGEND_STEP));
        }
        return svg.append("</svg>\n").toString();
    }

    private String curve(Series curve, String colour, int legend) {
        StringJoiner points = new StringJoiner(" ");
        StringBuilder dots = new StringBuilder(dot(legend + 4, 12, colour));
        for (int i = 0; i < sizes.size(); i++) {
            points.add(x(i) + "," + y(curve.values().get(i)));
            dots.append(dot(x(i), y(curve.values().get(i)), colour));
        }
        return "<polyline stroke='" + colour + "' points='" + points + "'/>" + dots
                + text(legend + 14, 16, "start", curve.name());
    }

    private static String dot(long x, long y, String colour) {
        return "<circle cx='" + x + "' cy='" + y + "' r='3.5' fill='" + colour + "'/>";
    }

    private static String text(long x, long y, String anchor, String text) {
        return "<text x='" + x + "' y='" + y + "' text-anchor='" + anchor + "'>" + text + "</text>\n";
    }

    private long x(int index) {
        return Math.round(LEFT + WIDTH * (index + 0.5) / sizes.size());
    }

    private long y(double value) {
        double bottom = scaled(ticks.getFirst());
        return Math.round(TOP + HEIGHT * (1 - (scaled(value) - bottom) / (scaled(ticks.getLast()) - bottom)));
    }

    private double scaled(double value) {
        return logarithmic ? Math.log10(Math.max(SMALLEST, value)) : value;
    }
}
