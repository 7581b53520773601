package io.github.verbs4j.tool.report;

import java.util.List;
import java.util.function.Function;

/** One value for each size. */
record Series(String name, List<Double> values) {
    static <T> Series of(String name, List<T> rows, Function<T, Double> value) {
        return new Series(name, rows.stream().map(value).toList());
    }
}
