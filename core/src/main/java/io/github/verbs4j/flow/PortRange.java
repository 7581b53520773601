package io.github.verbs4j.flow;

import io.github.verbs4j.internal.support.Ranges;
import java.util.ArrayList;
import java.util.List;

/**
 * TCP or UDP ports in a row.
 *
 * @param first the lowest
 * @param last the highest, which is included
 */
public record PortRange(int first, int last) {
    private static final int PORTS = 1 << 16;

    /** Checks that both are ports, in order. */
    public PortRange {
        Ranges.check("A port", first, 0, PORTS - 1);
        Ranges.check("The last port of a range", last, first, PORTS - 1);
    }

    /** One port alone. */
    public static PortRange of(int port) {
        return new PortRange(port, port);
    }

    /** The fewest ranges that make up this one, where each is a value under a mask: at most 30. */
    List<PortRange> blocks() {
        List<PortRange> blocks = new ArrayList<>();
        for (int start = first; start <= last; ) {
            int size = Math.min(Integer.lowestOneBit(start | PORTS), Integer.highestOneBit(last - start + 1));
            blocks.add(new PortRange(start, start + size - 1));
            start += size;
        }
        return blocks;
    }

    @Override
    public String toString() {
        return first == last ? Integer.toString(first) : first + "-" + last;
    }
}
