package io.github.verbs4j.tool.perftest;

import io.github.verbs4j.Context;
import io.github.verbs4j.Port;
import io.github.verbs4j.RawPacketQueuePair;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.MacAddress;
import io.github.verbs4j.tool.cli.BadUsage;
import io.github.verbs4j.tool.cli.ByteSize;
import io.github.verbs4j.tool.cli.DeviceOptions;
import io.github.verbs4j.tool.measure.Benchmark;
import io.github.verbs4j.tool.measure.BenchmarkEnd;
import io.github.verbs4j.tool.measure.Frames;
import io.github.verbs4j.tool.measure.Latency;
import io.github.verbs4j.tool.measure.Loop;
import io.github.verbs4j.tool.measure.Site;
import io.github.verbs4j.tool.measure.Workload;
import io.github.verbs4j.tool.report.Run;
import io.github.verbs4j.tool.report.Setup;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.UsageMessageSpec;
import picocli.CommandLine.Option;

/** Any of the four raw Ethernet tests. Their ends swap nothing, so only the frames pass between them. */
final class RawEthernetCommand extends BenchmarkCommand {
    @Mixin
    private DeviceOptions device = new DeviceOptions();

    @Mixin
    private FrameOptions frames = new FrameOptions();

    @Option(
            names = {"-m", "--mtu"},
            paramLabel = "BYTES",
            converter = ByteSize.class,
            description = "The largest frame, with its checksum, from 64 to 9600 (default: 1518).")
    private int mtu = 1518;

    @Option(names = "--reply_every", paramLabel = "COUNT", description = "Frames for each answer (default: 1).")
    private int period = 1;

    RawEthernetCommand(Benchmark benchmark) {
        super(benchmark);
    }

    @Override
    void describe(UsageMessageSpec help) {
        String start = "  verbs4j " + benchmark.command() + " -d mlx5_0 ";
        help.footerHeading("%nExamples:%n");
        if (benchmark == Benchmark.RAW_ETHERNET_FS_RATE) {
            help.description("Measure how long the device takes to add a flow rule.")
                    .footer(start + "-J 198.18.0.1 -j 198.18.0.2 -K 1024 -k 1024 -n 1000");
            return;
        }
        String what = switch (benchmark) {
            case RAW_ETHERNET_BW -> "bandwidth";
            case RAW_ETHERNET_LAT -> "latency";
            default -> "latency under load";
        };
        help.description("Measure the " + what + " of Ethernet frames, against verbs4j or " + benchmark.command() + ".")
                .footer(
                        start + "--server -B 02:00:00:00:00:01 -E 02:00:00:00:00:02",
                        start + "--client -B 02:00:00:00:00:02 -E 02:00:00:00:00:01");
    }

    @Override
    Workload check() {
        Workload asked =
                workload.workload(benchmark, BadUsage.unlessWithin("-m", mtu, Frames.SHORTEST, Frames.LONGEST));
        frames.check(asked, benchmark == Benchmark.RAW_ETHERNET_FS_RATE ? asked.iterations() : frames.flows);
        BadUsage.unlessWithin("--reply_every", period, 1, asked.iterations());
        return asked;
    }

    @Override
    void run() throws InterruptedException {
        Workload asked = workload.workload(benchmark, mtu);
        workload.noteCut(asked, this::warn);
        try (Context context = device.open()) {
            Port port = device.activePort(context);
            Site site = Site.of(context, port, Optional.empty()).with(placement.on(context));
            FrameHeader header = frames.header(port.macAddress().orElse(new MacAddress(0)));
            Runner runner = new Runner(patience(), () -> false, output.reporter(out(), port), err());
            try (BenchmarkEnd end = new BenchmarkEnd(site, asked, tuning(asked, context), frames.isClient())) {
                Setup setup = Setup.of(site, end, mtu, false, "unknown");
                if (benchmark != Benchmark.RAW_ETHERNET_FS_RATE) {
                    prepare(end, header);
                }
                runner.reporter.begin(setup, end.inline(), List.of(), List.of());
                measure(end, header, runner);
                runner.reporter.end(new Run(setup, end.inline(), runner.results(), 0));
                linger();
            }
        }
    }

    private void prepare(BenchmarkEnd end, FrameHeader header) {
        Workload asked = end.workload();
        int length = asked.length(asked.largest());
        end.setFrames(new Frames(
                IntStream.range(0, frames.flows)
                        .mapToObj(flow -> header.bytes(flow, length))
                        .toList(),
                frames.run));
        end.pairs().forEach(pace::applyTo);
        end.postReceives();
        if (asked.receives(end.isClient())) {
            Stream<FlowRule> rules = frames.promiscuous
                    ? Stream.of(FlowRule.all())
                    : IntStream.range(0, frames.flows).mapToObj(header::rule);
            rules.forEach(receiver(end)::createFlow);
        }
    }

    private static RawPacketQueuePair receiver(BenchmarkEnd end) {
        return (RawPacketQueuePair) end.pairs().getFirst();
    }

    private void measure(BenchmarkEnd end, FrameHeader header, Runner runner) throws InterruptedException {
        Workload asked = end.workload();
        int size = asked.largest();
        if (benchmark == Benchmark.RAW_ETHERNET_FS_RATE) {
            runner.report(timeRules(receiver(end), header, asked.iterations()));
            return;
        }
        Loop loop = benchmark == Benchmark.RAW_ETHERNET_BURST_LAT ? end.burstLoop(size, period) : end.loop(size);
        if (asked.extent().endless()) {
            runner.runEndlessly(loop, size);
        }
        runner.run(loop, size);
        if (!benchmark.isLatency() || asked.timesAt(end.isClient())) {
            runner.report(loop.result());
        }
    }

    private static Latency timeRules(RawPacketQueuePair pair, FrameHeader header, int count) {
        long[] nanos = new long[count];
        for (int flow = 0; flow < count; flow++) {
            FlowRule rule = header.rule(flow);
            long start = System.nanoTime();
            pair.createFlow(rule);
            nanos[flow] = System.nanoTime() - start;
        }
        return Latency.of(0, count, nanos, false);
    }
}
