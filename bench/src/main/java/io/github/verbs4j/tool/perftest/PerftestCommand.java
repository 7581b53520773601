package io.github.verbs4j.tool.perftest;

import io.github.verbs4j.Context;
import io.github.verbs4j.DeviceAttributes;
import io.github.verbs4j.Port;
import io.github.verbs4j.address.Mtu;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.tool.cli.BadUsage;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.exchange.Exchange;
import io.github.verbs4j.tool.exchange.Greeting;
import io.github.verbs4j.tool.measure.Benchmark;
import io.github.verbs4j.tool.measure.BenchmarkEnd;
import io.github.verbs4j.tool.measure.Credits;
import io.github.verbs4j.tool.measure.Direction;
import io.github.verbs4j.tool.measure.Loopback;
import io.github.verbs4j.tool.measure.Placement;
import io.github.verbs4j.tool.measure.Service;
import io.github.verbs4j.tool.measure.Site;
import io.github.verbs4j.tool.measure.Tuning;
import io.github.verbs4j.tool.measure.Verb;
import io.github.verbs4j.tool.measure.Workload;
import io.github.verbs4j.tool.report.Setup;
import java.time.Duration;
import java.util.Locale;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.UsageMessageSpec;
import picocli.CommandLine.Option;

/** Any of the eight tests whose ends connect and swap keys. */
final class PerftestCommand extends BenchmarkCommand {
    @Mixin
    private PeerOptions peer = new PeerOptions(this::patience);

    @Mixin
    private PathOptions path = new PathOptions();

    @Option(
            names = "--warm-up",
            paramLabel = "MILLIS",
            description = "Run the loop on a private loopback first, for the JIT's sake (default: 1000).")
    private int warmUp = 1000;

    @Option(
            names = "--perform_warm_up",
            description = "Fill the send queues once before each size, for the adapter's sake.")
    private boolean primes;

    PerftestCommand(Benchmark benchmark) {
        super(benchmark);
    }

    @Override
    void describe(UsageMessageSpec help) {
        String name = benchmark.command();
        String verb = benchmark.verb().name().toLowerCase(Locale.ROOT);
        help.description("Measure the " + (benchmark.isLatency() ? "latency" : "bandwidth") + " of " + verb
                        + "s, against verbs4j or ib_" + name + ".")
                .footerHeading("%nExamples, with the same flags on both ends:%n")
                .footer(
                        "  verbs4j " + name + " -d mlx5_0           wait for a client",
                        "  verbs4j " + name + " -d mlx5_0 server1   measure against it",
                        "  verbs4j " + name + " -R -D 10 server1    for 10 s, through the connection manager");
    }

    @Override
    Workload check() {
        Workload asked = workload.workload(benchmark, Mtu.MTU_4096.bytes());
        peer.check(asked);
        path.check(peer.managed);
        // The peer waits meanwhile, and must not take that for silence.
        BadUsage.unlessWithin("--warm-up", warmUp, 0, (int) patience().toMillis());
        return asked;
    }

    @Override
    void run() throws InterruptedException {
        if (placement.dataPath.insistsOnDirect() && !peer.managed) {
            // A server should hear of this before it waits for its client.
            try (Context context = peer.device.open()) {
                Placement _ = placement.on(context);
            }
        }
        path.limitTo(pace.staticRate());
        Runnable listening = output.console(out())::waiting;
        try (Connector connector = peer.managed
                ? CmConnector.open(peer, path, listening, this::warn)
                : TcpConnector.open(peer, path, workload.group(peer.isClient()), listening)) {
            Exchange exchange = new Exchange(connector.channel(), peer.isClient(), patience());
            Greeting greeting = exchange.greet(peer.mtu(connector.port()));
            Workload agreed = agree(exchange, greeting, connector.port());
            Site reached = connector.site(greeting);
            Site site = reached.with(placement.on(reached.context()));
            Tuning local = tuning(agreed, site.context());
            requireSupport(site, agreed, local);
            boolean client = peer.isClient() != (agreed.direction() == Direction.REVERSED);
            if (warmUp > 0 && (agreed.posts(client) || agreed.receives(client))) {
                Loopback.warmUp(site, agreed, local, Duration.ofMillis(warmUp), patience());
            }
            try (BenchmarkEnd end = new BenchmarkEnd(site, agreed, local, client)) {
                Setup setup = Setup.of(site, end, site.mtu().bytes(), peer.managed, greeting.program());
                Runner runner = new Runner(
                        patience(), connector.channel()::hasEnded, output.reporter(out(), site.port()), err());
                new Session(end, connector, exchange, runner, output.unit(), primes).run(setup, greeting);
                linger();
            }
        }
    }

    private Workload agree(Exchange exchange, Greeting greeting, Port port) {
        // EFA's packets are larger than any MTU that verbs can name.
        int packet = workload.isSrd()
                ? (int) Math.min(Integer.MAX_VALUE, port.maxMessageSize())
                : greeting.mtu().bytes();
        Workload agreed = workload.workload(benchmark, packet);
        workload.noteCut(agreed, this::warn);
        if (greeting.verbs4j()) {
            exchange.agree(agreed.terms());
        } else if (agreed.verify()) {
            throw new Failure("--verify needs verbs4j on both ends, and the peer is " + greeting.program() + ".");
        }
        return agreed;
    }

    private void requireSupport(Site site, Workload agreed, Tuning local) {
        DeviceAttributes device = site.context().attributes();
        if (Credits.areNeeded(site, agreed) && !Credits.canFlow(local)) {
            throw new Failure("On iWARP -l and --recv_post_list together must fit in two thirds of the receive queue. "
                    + "Raise -r, or lower them.");
        }
        if (site.transport() == Transport.EFA && agreed.service() != Service.SRD && agreed.service() != Service.UD) {
            throw new Failure(site.context() + " has no " + agreed.service() + ". Use -c SRD.");
        }
        if (benchmark.verb() == Verb.ATOMIC && !device.supportsAtomics()) {
            throw new Failure(site.context() + " has no atomics. Choose another device with -d.");
        }
        if (agreed.service() == Service.XRC && !device.supportsXrc()) {
            throw new Failure(site.context() + " has no XRC. Use -c RC, or choose another device with -d.");
        }
    }
}
