package io.github.verbs4j.tool.report;

import io.github.verbs4j.Port;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.exchange.Keys;
import io.github.verbs4j.tool.measure.Result;
import java.io.PrintWriter;
import java.util.List;
import java.util.Map;

/** Prints, after each result, how far some of the port's counters have moved since the one before. */
public final class CounterChanges implements Reporter {
    private final Port port;
    private final List<String> names;
    private final PrintWriter out;
    private Map<String, Long> last;

    /** A name may have its folder before it, as in {@code hw_counters/out_of_buffer}. */
    public CounterChanges(Port port, List<String> names, PrintWriter out) {
        this.port = port;
        this.names = names;
        this.out = out;
        last = port.counters();
        for (String name : names) {
            if (!last.containsKey(withoutFolder(name))) {
                throw new Failure(port + " has no counter '" + name + "'. It has " + last.keySet() + ".");
            }
        }
    }

    private static String withoutFolder(String name) {
        return name.substring(name.lastIndexOf('/') + 1).strip();
    }

    @Override
    public void begin(Setup setup, int inline, List<Keys> local, List<Keys> remote) {
        last = port.counters();
    }

    @Override
    public void add(Result result, double cpuPercent) {
        Map<String, Long> now = port.counters();
        for (String name : names) {
            String key = withoutFolder(name);
            out.println("\t" + name + "=" + (now.getOrDefault(key, 0L) - last.getOrDefault(key, 0L)));
        }
        last = now;
    }
}
