package io.github.verbs4j.tool.rss;

import com.google.gson.JsonObject;
import io.github.verbs4j.Context;
import io.github.verbs4j.Port;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.flow.MacAddress;
import io.github.verbs4j.rss.RssEngine;
import io.github.verbs4j.rss.RssGroup;
import io.github.verbs4j.rss.RssGroupBuilder;
import io.github.verbs4j.rss.RssTraffic;
import io.github.verbs4j.rss.hash.RssKey;
import io.github.verbs4j.rss.hash.RssTable;
import io.github.verbs4j.tool.cli.BadUsage;
import io.github.verbs4j.tool.cli.ByteSize;
import io.github.verbs4j.tool.cli.DataPathOption;
import io.github.verbs4j.tool.cli.DeviceOptions;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.cli.JsonDocument;
import io.github.verbs4j.tool.cli.Subcommand;
import io.github.verbs4j.tool.exchange.TcpChannel;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "rss_bw",
        description = "Sends flows to an RSS group, and shows the rate, the drops and the spread over its queues. "
                + "With no peer, it sends to itself.",
        footerHeading = "%nExamples:%n",
        footer = {
            "  verbs4j rss_bw --queues 4 --flows 64                  send to itself",
            "  verbs4j rss_bw --queues 8 --engine hardware --listen  receive, on server1",
            "  verbs4j rss_bw --flows 256 server1                    send to server1",
            "  verbs4j rss_bw --replay feed.pcapng --queues 8        send a capture to itself"
        })
public final class RssBandwidthCommand extends Subcommand {
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final Duration LONGEST_RUN = Duration.ofHours(1);
    private static final double DEFAULT_SECONDS = 3;

    @Mixin
    private final DeviceOptions device = new DeviceOptions();

    @Mixin
    private final DataPathOption dataPath = new DataPathOption();

    @Mixin
    private final SteeringOptions steering = new SteeringOptions();

    @Option(names = "--flows", paramLabel = "N", description = "The number of flows to send (default: 64).")
    private int flows = 64;

    @Option(names = "--engine", paramLabel = "hardware|software", description = "What steers (default: software).")
    private RssEngine engine = RssEngine.SOFTWARE;

    @Option(
            names = "--ethernet",
            description = "Use Ethernet frames, as the hardware engine always does, not UD datagrams.")
    private boolean ethernet;

    @Option(
            names = {"-s", "--size"},
            paramLabel = "BYTES",
            converter = ByteSize.class,
            description = "The size of a frame or of a datagram's payload, from 64 to the link's limit (default: 64). "
                    + "A receiver takes this size, and at least 1K.")
    private int size = Flows.MIN_SIZE;

    @Option(
            names = {"-D", "--duration"},
            paramLabel = "SECONDS",
            description = "How long to send (default: 3, or a capture once).")
    private @Nullable Double seconds;

    @Option(
            names = "--replay",
            paramLabel = "FILE",
            description = "Send the frames of a pcap or pcapng file, in order and at full speed, in place of flows.")
    private @Nullable Path capture;

    @Option(
            names = "--to",
            paramLabel = "MAC",
            description = "Only send, to a receiver of your own at this address. Replayed multicast keeps its own.")
    private @Nullable String mac;

    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    @Option(
            names = {"-p", "--port"},
            paramLabel = "PORT",
            description = "The TCP port on which peers meet (default: 18515).")
    private int port = 18_515;

    @Option(
            names = "--listen",
            description = "Wait for a sender. The receiver's queues, key and engine apply, and it prints the results.")
    private boolean listen;

    @Parameters(arity = "0..1", paramLabel = "SERVER", description = "The receiver to send to.")
    private @Nullable String server;

    @Override
    public Integer call() throws InterruptedException {
        BadUsage.unlessWithin("--flows", flows, 1, Flows.MAX_FLOWS);
        BadUsage.unlessWithin("-s", size, Flows.MIN_SIZE, EthernetPort.LONGEST_FRAME);
        BadUsage.unlessWithin("-p", port, 1, 0xffff);
        BadUsage.unless(
                seconds == null || (seconds > 0 && seconds <= LONGEST_RUN.toSeconds()),
                "-D is above 0 and up to " + LONGEST_RUN.toSeconds() + ".");
        BadUsage.unless(!listen || server == null, "Give --listen or a server, not both.");
        BadUsage.unless(mac == null || (!listen && server == null), "--to goes with neither --listen nor a server.");
        BadUsage.unless(capture == null || !listen, "Give --replay to the sender, and --ethernet to the receiver.");
        steering.disagreement().ifPresent(reason -> err().println("verbs4j: warning: " + reason));
        RssTable table = steering.table(err());
        RssKey key = steering.key();
        // ConnectX does not loop a frame back to the context that sent it, so sending has one of its own.
        try (Context sending = device.open()) {
            Port local = device.activePort(sending);
            if (server != null) {
                sendToPeer(sending, local, server);
            } else if (mac != null) {
                requireEngine(sending, local, RssEngine.SOFTWARE, RssTraffic.ETHERNET);
                Target target = new Target.Frames(MacAddress.parse(mac), EthernetPort.LONGEST_FRAME);
                reportSent(source(sending, local, target, survey(local)).send(time(), _ -> {}), "");
            } else {
                receive(sending, local, table, key);
            }
        }
        return 0;
    }

    private void receive(Context sending, Port local, RssTable table, RssKey key) throws InterruptedException {
        RssTraffic traffic = ethernet || capture != null || engine == RssEngine.HARDWARE
                ? RssTraffic.ETHERNET
                : RssTraffic.DATAGRAMS;
        requireEngine(sending, local, engine, traffic);
        Replay.Survey survey = survey(local);
        int bufferSize = Math.max(Target.UNTOLD_SIZE, survey == null ? size : survey.longest());
        try (Context receiving = Verbs.open(sending.device().name());
                Drain drain =
                        new Drain(builder(receiving, traffic).table(table).key(key), local, traffic, bufferSize)) {
            Drain.Outcome outcome = drain.finish(
                    listen
                            ? serve(drain)
                            : source(sending, local, drain.target(), survey).send(time(), drain::keepUp));
            if (json) {
                JsonDocument.print(Spread.toJson(outcome, sending.device().name()), out());
            } else {
                out().print(Spread.describe(outcome, sending.device().name()));
            }
        }
    }

    private RssGroupBuilder builder(Context context, RssTraffic traffic) {
        RssGroupBuilder builder = RssGroup.builder(context.createProtectionDomain(), traffic, engine);
        return dataPath.on(context).map(builder::dataPath).orElse(builder);
    }

    private static void requireEngine(Context context, Port local, RssEngine wanted, RssTraffic traffic) {
        wanted.whyUnavailable(context, local.number(), traffic).ifPresent(reason -> {
            Predicate<RssTraffic> works = other -> RssEngine.SOFTWARE
                    .whyUnavailable(context, local.number(), other)
                    .isEmpty();
            String advice = works.test(RssTraffic.ETHERNET)
                    ? " Run with '--engine software --ethernet'."
                    : works.test(RssTraffic.DATAGRAMS)
                            ? " Run with '--engine software', and without --ethernet, --replay and --to."
                            : " No engine works there.";
            throw new Failure(reason + advice);
        });
    }

    private Duration time() {
        return Duration.ofNanos((long) ((seconds != null ? seconds : capture == null ? DEFAULT_SECONDS : 0) * 1e9));
    }

    /** Null unless there is a capture to replay. */
    private Replay.@Nullable Survey survey(Port local) throws InterruptedException {
        return capture == null ? null : Replay.survey(capture, EthernetPort.longestFrame(local), err());
    }

    private Source source(Context context, Port local, Target target, Replay.@Nullable Survey survey) {
        int longest = survey == null ? size : survey.longest();
        int link = target instanceof Target.Frames
                ? EthernetPort.longestFrame(local)
                : local.activeMtu().bytes();
        if (longest > link) {
            throw new Failure("-s " + size + " is more than " + local + " carries, which is " + link + ".");
        }
        if (longest > Math.max(target.largest(), Target.UNTOLD_SIZE)) {
            throw new Failure("The receiver's buffers are too small. Start it with '-s " + longest + "'.");
        }
        if (survey == null) {
            return new Flows(context.createProtectionDomain(), local, target, flows, size);
        }
        if (!(target instanceof Target.Frames frames) || target.largest() == 0) {
            throw new Failure("The receiver takes no replay. Start this release of it, with --ethernet.");
        }
        return new Replay(context.createProtectionDomain(), local, survey, frames.address(), mac == null);
    }

    private void reportSent(long sent, String remark) {
        if (json) {
            JsonObject document = JsonDocument.begin("rss_sent", 1);
            document.addProperty("sent", sent);
            JsonDocument.print(document, out());
        } else {
            out().println("Sent " + sent + " packets" + (capture == null ? " in " + flows + " flows." : ".") + remark);
        }
    }

    private long serve(Drain drain) {
        try (TcpChannel peer = TcpChannel.accept(
                new InetSocketAddress(port), PATIENCE, () -> err().println("Waiting for a sender on port " + port))) {
            peer.write(drain.target().toBytes());
            long sent = ByteBuffer.wrap(peer.read(Long.BYTES, LONGEST_RUN.plus(PATIENCE)))
                    .getLong();
            if (sent < 0) {
                throw new Failure("The peer is not rss_bw.");
            }
            return sent;
        }
    }

    private void sendToPeer(Context context, Port local, String host) throws InterruptedException {
        Replay.Survey survey = survey(local);
        try (TcpChannel peer = TcpChannel.connect(new InetSocketAddress(host, port), Optional.empty(), PATIENCE)
                .orElseThrow(() -> new Failure("Nobody listens on port " + port + " of " + host
                        + ". Start 'verbs4j rss_bw --listen' there."))) {
            long sent = source(context, local, Target.fromBytes(peer.read(Target.BYTES, PATIENCE)), survey)
                    .send(time(), _ -> {});
            peer.write(ByteBuffer.allocate(Long.BYTES).putLong(sent).array());
            reportSent(sent, " The receiver has the results.");
        }
    }
}
