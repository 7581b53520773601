package io.github.verbs4j.tool.perftest;

import static java.util.Objects.requireNonNullElse;

import io.github.verbs4j.QueuePair;
import io.github.verbs4j.tool.cli.BadUsage;
import io.github.verbs4j.tool.measure.Pace;
import io.github.verbs4j.tool.measure.Workload;
import java.util.List;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that hold messages back, in the test's own loop or in the adapter. */
final class PaceOptions {
    private static final double BYTES_IN_GIGABIT = 1e9 / Byte.SIZE;

    private enum Limiter {
        /** The test's own loop. */
        SW,
        /** The path's static rate. */
        HW,
        /** The adapter's packet pacing. */
        PP
    }

    @Option(names = "--rate_limit", paramLabel = "RATE", description = "Send no faster than this.")
    private @Nullable Double rate;

    @Option(
            names = "--rate_units",
            paramLabel = "g|M|p",
            description = "Gb (default), MiB or packets a second. With PP it is always kb.")
    private String unit = "g";

    @Option(
            names = "--rate_limit_type",
            paramLabel = "SW|HW|PP",
            description = "Limit in the loop (default), by a static rate, or by packet pacing.")
    private Limiter limiter = Limiter.SW;

    @Option(
            names = "--burst_size",
            paramLabel = "COUNT",
            description = "Messages in each burst (default: -t); with PP, bytes.")
    private @Nullable Integer burst;

    @Option(names = "--typical_pkt_size", paramLabel = "BYTES", description = "A hint for PP.")
    private int typicalPacket;

    @Option(
            names = "--latency_gap",
            paramLabel = "MICROS",
            description = "Wait this long before each post. The wait is part of the round trip.")
    private int gap;

    void check(Workload workload) {
        BadUsage.unless(List.of("g", "M", "p").contains(unit), "--rate_units is g, M or p, not '" + unit + "'.");
        BadUsage.unless(rate == null || (rate >= 1e-6 && rate <= 1e12), "--rate_limit is from 0.000001 to 10^12.");
        BadUsage.unless(rate != null || limiter == Limiter.SW, "--rate_limit_type needs --rate_limit.");
        BadUsage.unlessWithin("--burst_size", requireNonNullElse(burst, 1), 1, Integer.MAX_VALUE);
        BadUsage.unlessWithin("--typical_pkt_size", typicalPacket, 0, 0xffff);
        BadUsage.unlessWithin("--latency_gap", gap, 0, 10_000_000);
        boolean raw = workload.benchmark().isRaw();
        BadUsage.unless(limiter != Limiter.PP || raw, "Packet pacing is for the raw Ethernet tests. Use SW or HW.");
        BadUsage.unless(limiter != Limiter.HW || !raw, "Raw Ethernet has no static rate. Use SW or PP.");
        BadUsage.unless(limiter != Limiter.HW || !unit.equals("p"), "A static rate cannot be in packets. Use SW.");
    }

    /** What the loop itself must do, on queues of this depth. */
    Pace pace(int sendDepth) {
        if (rate == null || limiter != Limiter.SW) {
            return gap == 0 ? Pace.NONE : new Pace(0, gap * 1e3, 1);
        }
        int messages = requireNonNullElse(burst, sendDepth);
        return unit.equals("p") ? new Pace(0, 1e9 / rate, messages) : new Pace(1e9 / bytesPerSecond(rate), 0, messages);
    }

    private double bytesPerSecond(double value) {
        return value * (unit.equals("M") ? 1 << 20 : BYTES_IN_GIGABIT);
    }

    /** In Gb/s. */
    OptionalDouble staticRate() {
        return rate != null && limiter == Limiter.HW
                ? OptionalDouble.of(bytesPerSecond(rate) / BYTES_IN_GIGABIT)
                : OptionalDouble.empty();
    }

    /** Turns on the adapter's pacing, if that was asked for. */
    void applyTo(QueuePair pair) {
        if (rate != null && limiter == Limiter.PP) {
            pair.limitRate((int) Math.ceil(rate), requireNonNullElse(burst, 0), typicalPacket);
        }
    }
}
