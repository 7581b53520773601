package io.github.verbs4j.tool.report;

import io.github.verbs4j.tool.exchange.Keys;
import io.github.verbs4j.tool.measure.Bandwidth;
import io.github.verbs4j.tool.measure.Result;
import java.util.List;
import java.util.function.Consumer;

/** Hears of a test as it goes, and shows or stores it in one form. */
public interface Reporter {
    /** A server has begun to listen. */
    default void waiting() {}

    /** The ends are connected, and this one sends up to {@code inline} bytes inline. */
    default void begin(Setup setup, int inline, List<Keys> local, List<Keys> remote) {}

    /** One size is done. The process took {@code cpuPercent} of one CPU meanwhile. */
    default void add(Result result, double cpuPercent) {}

    /** The two directions whose sum was the last result. */
    default void split(Bandwidth local, Bandwidth remote) {}

    default void end(Run run) {}

    /** One that tells each of these in turn. */
    static Reporter of(List<Reporter> all) {
        return new Reporter() {
            @Override
            public void waiting() {
                all.forEach(Reporter::waiting);
            }

            @Override
            public void begin(Setup setup, int inline, List<Keys> local, List<Keys> remote) {
                all.forEach(each -> each.begin(setup, inline, local, remote));
            }

            @Override
            public void add(Result result, double cpuPercent) {
                all.forEach(each -> each.add(result, cpuPercent));
            }

            @Override
            public void split(Bandwidth local, Bandwidth remote) {
                all.forEach(each -> each.split(local, remote));
            }

            @Override
            public void end(Run run) {
                all.forEach(each -> each.end(run));
            }
        };
    }

    /** One that wants only the finished run. */
    static Reporter atEnd(Consumer<Run> action) {
        return new Reporter() {
            @Override
            public void end(Run run) {
                action.accept(run);
            }
        };
    }
}
