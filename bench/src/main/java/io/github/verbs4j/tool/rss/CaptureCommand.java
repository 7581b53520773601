package io.github.verbs4j.tool.rss;

import io.github.verbs4j.Context;
import io.github.verbs4j.Port;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.rss.MulticastJoin;
import io.github.verbs4j.rss.PacketField;
import io.github.verbs4j.rss.RssCounters;
import io.github.verbs4j.rss.RssEngine;
import io.github.verbs4j.rss.RssGroup;
import io.github.verbs4j.rss.RssGroupBuilder;
import io.github.verbs4j.rss.RssQueueOptions;
import io.github.verbs4j.rss.RssTraffic;
import io.github.verbs4j.rss.TimeSource;
import io.github.verbs4j.rss.hash.RssTable;
import io.github.verbs4j.tool.cli.BadUsage;
import io.github.verbs4j.tool.cli.DataPathOption;
import io.github.verbs4j.tool.cli.DeviceOptions;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.cli.Release;
import io.github.verbs4j.tool.cli.Subcommand;
import io.github.verbs4j.tool.pcap.CaptureWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "capture",
        description = "Writes the frames that match to a pcapng file. The host does not get what it takes.",
        footerHeading = "%nExamples:%n",
        footer = {
            "  verbs4j capture -w feed.pcapng --group 239.1.1.1:9000 -D 60",
            "  verbs4j capture -w - --port 9000-9010 --from 192.0.2.0/24 -c 1000 | tshark -r -"
        })
public final class CaptureCommand extends Subcommand {
    /** A second VLAN tag, which a port takes beyond what it sends. */
    private static final int SLACK = 4;

    /** How long an interrupted capture may take to finish its file. */
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    @Option(
            names = {"-w", "--write"},
            required = true,
            paramLabel = "FILE",
            description = "The file to write, or - for standard output.")
    private Path file = CaptureWriter.STANDARD_OUTPUT;

    @Mixin
    private final DeviceOptions device = new DeviceOptions();

    @Mixin
    private final DataPathOption dataPath = new DataPathOption();

    @Mixin
    private final MatchOptions match = new MatchOptions();

    @Option(
            names = {"-c", "--count"},
            paramLabel = "N",
            description = "Stop after this many packets.")
    private long count = Long.MAX_VALUE;

    @Option(
            names = {"-D", "--duration"},
            paramLabel = "SECONDS",
            description = "Stop after this long (default: when interrupted).")
    private double seconds = Double.POSITIVE_INFINITY;

    @Option(
            names = "--queues",
            paramLabel = "N",
            description = "The number of queues (default: 1). With more, only each flow is in order.")
    private int queues = 1;

    @Option(names = "--depth", paramLabel = "N", description = "The packets that a queue holds (default: 2048).")
    private int depth = 2048;

    @Option(names = "--engine", paramLabel = "hardware|software", description = "What steers (default: hardware).")
    private RssEngine engine = RssEngine.HARDWARE;

    @Option(
            names = "--time",
            paramLabel = "hardware|host",
            description = "Whose clock gives the times (default: the adapter's, if it has one).")
    private @Nullable TimeSource time;

    @Override
    public Integer call() throws InterruptedException {
        BadUsage.unless(count > 0, "-c is at least 1.");
        BadUsage.unless(seconds > 0, "-D is above 0.");
        BadUsage.unlessWithin("--queues", queues, 1, RssTable.MAX_QUEUES);
        BadUsage.unlessWithin("--depth", depth, 1, 1 << 16);
        List<FlowRule> filters = match.filters();
        List<MulticastJoin> joins = match.joins();
        try (Context context = device.open()) {
            Port port = device.activePort(context);
            RssGroup group = createGroup(context, port);
            filters.forEach(group::addFilter);
            joins.forEach(group::join);
            record(group, port);
        }
        return 0;
    }

    private RssGroup createGroup(Context context, Port port) {
        engine.whyUnavailable(context, port.number(), RssTraffic.ETHERNET).ifPresent(reason -> {
            boolean software = RssEngine.SOFTWARE
                    .whyUnavailable(context, port.number(), RssTraffic.ETHERNET)
                    .isEmpty();
            throw new Failure(
                    software
                            ? reason + " Run with '--engine software'."
                            : port + " cannot receive Ethernet frames through verbs. Use tcpdump there.");
        });
        RssGroupBuilder builder = RssGroup.builder(context.createProtectionDomain(), RssTraffic.ETHERNET, engine)
                .port(port.number())
                .queues(queues)
                .eachQueue(RssQueueOptions.defaults()
                        .withDepth(depth)
                        .withBufferSize(EthernetPort.longestFrame(port) + SLACK))
                .parentDepth(depth)
                .fields(PacketField.ARRIVAL_TIME);
        dataPath.on(context).ifPresent(builder::dataPath);
        return (time == null ? builder : builder.timeSource(time)).create();
    }

    private void record(RssGroup group, Port port) throws InterruptedException {
        String clock =
                "times by the " + (group.timeSource() == TimeSource.HARDWARE ? "adapter's" : "host's") + " clock";
        CompletableFuture<Boolean> finished = new CompletableFuture<>();
        try (CaptureWriter writer = new CaptureWriter(
                file,
                "verbs4j " + Release.version(),
                port.networkInterface().orElse(port.toString()),
                port + ", " + clock)) {
            writer.flush();
            Recording recording = new Recording(group, writer, count);
            Thread onInterrupt = new Thread(() -> {
                recording.stop();
                finished.completeOnTimeout(false, PATIENCE.toSeconds(), TimeUnit.SECONDS)
                        .join();
            });
            Runtime.getRuntime().addShutdownHook(onInterrupt);
            err().println("verbs4j: warning: the host will not get the packets that this capture takes.");
            err().println("Capturing on " + port + ", with " + clock + ".");
            err().println(summary(writer, recording.run(Duration.ofNanos((long) (seconds * 1e9)))));
        } finally {
            finished.complete(true);
        }
    }

    private static String summary(CaptureWriter writer, RssCounters counters) {
        return writer.packets() + " packets captured, "
                + (counters.dropped().isPresent() ? counters.dropped().getAsLong() : "an unknown number") + " dropped"
                + (counters.oversized() > 0 ? ", " + counters.oversized() + " of them for their length." : ".");
    }
}
