package io.github.verbs4j.tool.rss;

import io.github.verbs4j.Context;
import io.github.verbs4j.Port;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.rss.RssEngine;
import io.github.verbs4j.rss.RssTraffic;
import io.github.verbs4j.rss.hash.RssKey;
import io.github.verbs4j.rss.hash.RssTable;
import io.github.verbs4j.tool.cli.BadUsage;
import io.github.verbs4j.tool.cli.ByteSize;
import io.github.verbs4j.tool.cli.DeviceOptions;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.cli.Subcommand;
import io.github.verbs4j.tool.exchange.TcpChannel;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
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
            "  verbs4j rss_bw --flows 256 server1                    send to server1"
        })
public final class RssBandwidthCommand extends Subcommand {
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final Duration LONGEST_RUN = Duration.ofHours(1);

    @Mixin
    private final DeviceOptions device = new DeviceOptions();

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
            description = "The size of a frame or of a datagram's payload, from 64 to 1K (default: 64).")
    private int size = Flows.MIN_SIZE;

    @Option(
            names = {"-D", "--duration"},
            paramLabel = "SECONDS",
            description = "How long to send (default: 3).")
    private double seconds = 3;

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
        BadUsage.unlessWithin("-s", size, Flows.MIN_SIZE, Flows.MAX_SIZE);
        BadUsage.unlessWithin("-p", port, 1, 0xffff);
        BadUsage.unless(
                seconds > 0 && seconds <= LONGEST_RUN.toSeconds(),
                "-D is above 0 and up to " + LONGEST_RUN.toSeconds() + ".");
        BadUsage.unless(!listen || server == null, "Give --listen or a server, not both.");
        steering.disagreement().ifPresent(reason -> err().println("verbs4j: warning: " + reason));
        RssTable table = steering.table(err());
        RssKey key = steering.key();
        Duration time = Duration.ofNanos((long) (seconds * 1e9));
        try (Context context = device.open()) {
            ProtectionDomain domain = context.createProtectionDomain();
            Port local = device.activePort(context);
            if (server != null) {
                send(domain, local, server, time);
                return 0;
            }
            RssTraffic traffic = ethernet || engine == RssEngine.HARDWARE ? RssTraffic.ETHERNET : RssTraffic.DATAGRAMS;
            try (Drain drain = new Drain(domain, local, traffic, engine, table, key)) {
                long sent = listen
                        ? serve(drain)
                        : new Flows(domain, local, drain.target(), flows, size).send(time, drain::keepUp);
                out().print(Spread.describe(drain.finish(sent), context.device().name()));
            }
        }
        return 0;
    }

    private long serve(Drain drain) {
        try (TcpChannel peer =
                TcpChannel.accept(port, PATIENCE, () -> err().println("Waiting for a sender on port " + port))) {
            peer.write(drain.target().toBytes());
            long sent = ByteBuffer.wrap(peer.read(Long.BYTES, LONGEST_RUN.plus(PATIENCE)))
                    .getLong();
            if (sent < 0) {
                throw new Failure("The peer is not rss_bw.");
            }
            return sent;
        }
    }

    private void send(ProtectionDomain domain, Port local, String host, Duration time) throws InterruptedException {
        try (TcpChannel peer = TcpChannel.connect(new InetSocketAddress(host, port), PATIENCE)
                .orElseThrow(() -> new Failure("Nobody listens on port " + port + " of " + host
                        + ". Start 'verbs4j rss_bw --listen' there."))) {
            long sent = new Flows(domain, local, Target.fromBytes(peer.read(Target.BYTES, PATIENCE)), flows, size)
                    .send(time, _ -> {});
            peer.write(ByteBuffer.allocate(Long.BYTES).putLong(sent).array());
            out().println("Sent " + sent + " packets in " + flows + " flows. The receiver has the results.");
        }
    }
}
