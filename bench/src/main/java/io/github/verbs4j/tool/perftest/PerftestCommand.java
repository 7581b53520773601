package io.github.verbs4j.tool.perftest;

import io.github.verbs4j.Context;
import io.github.verbs4j.DataPath;
import io.github.verbs4j.address.Mtu;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.tool.cli.BadUsage;
import io.github.verbs4j.tool.cli.DataPathOption;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.cli.Subcommand;
import io.github.verbs4j.tool.exchange.Exchange;
import io.github.verbs4j.tool.exchange.Greeting;
import io.github.verbs4j.tool.measure.Benchmark;
import io.github.verbs4j.tool.measure.Loopback;
import io.github.verbs4j.tool.measure.Site;
import io.github.verbs4j.tool.measure.Station;
import io.github.verbs4j.tool.measure.Tuning;
import io.github.verbs4j.tool.measure.Verb;
import io.github.verbs4j.tool.measure.Workload;
import io.github.verbs4j.tool.report.Setup;
import io.github.verbs4j.tool.report.Table;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParseResult;

/** Any of the eight tests. */
public final class PerftestCommand extends Subcommand {
    @Mixin
    private PeerOptions peer = new PeerOptions();

    @Mixin
    private WorkloadOptions workload = new WorkloadOptions();

    @Mixin
    private TuningOptions tuning = new TuningOptions();

    @Mixin
    private DataPathOption dataPath = new DataPathOption();

    @Mixin
    private OutputOptions output = new OutputOptions();

    @Option(
            names = "--warm-up",
            paramLabel = "MILLIS",
            description = "Run the loop on a private loopback first, for the JIT's sake (default: 1000).")
    private int warmUp = 1000;

    private final Benchmark benchmark;

    private PerftestCommand(Benchmark benchmark) {
        this.benchmark = benchmark;
    }

    public static CommandLine of(Benchmark benchmark) {
        CommandLine line = new CommandLine(new PerftestCommand(benchmark)).setUnmatchedArgumentsAllowed(true);
        String name = benchmark.command();
        String verb = benchmark.verb().name().toLowerCase(Locale.ROOT);
        IdleFlags.withdraw(line.getCommandSpec(), benchmark);
        line.getCommandSpec()
                .preprocessor(ForeignFlags::spellOut)
                .usageMessage()
                .description("Measure the " + (benchmark.isLatency() ? "latency" : "bandwidth") + " of " + verb
                        + "s, against verbs4j or ib_" + name + ".")
                .footerHeading("%nExamples, with the same flags on both ends:%n")
                .footer(
                        "  verbs4j " + name + " -d mlx5_0           wait for a client",
                        "  verbs4j " + name + " -d mlx5_0 server1   measure against it",
                        "  verbs4j " + name + " -R -D 10 server1    for 10 s, through the connection manager");
        return line;
    }

    @Override
    public Integer call() throws InterruptedException {
        check();
        if (dataPath.insistsOnDirect() && !peer.managed) {
            // A server should hear of this before it waits for its client.
            try (Context context = peer.device.open()) {
                Optional<DataPath> _ = dataPath.on(context);
            }
        }
        Table table = output.table(out());
        try (Meeting meeting = peer.managed
                ? ManagedMeeting.open(peer, table::waiting, this::warn)
                : DirectMeeting.open(peer, table::waiting)) {
            Exchange exchange = new Exchange(meeting.channel(), peer.isClient(), peer.patience());
            Greeting greeting = exchange.greet(peer.mtu(meeting.port()));
            Workload agreed = workload.workload(benchmark, greeting.mtu());
            workload.noteCut(agreed, this::warn);
            if (greeting.verbs4j()) {
                exchange.agree(agreed.terms());
            } else if (agreed.verify()) {
                throw new Failure("--verify needs verbs4j on both ends, and the peer is " + greeting.program() + ".");
            }
            Site met = meeting.site(greeting);
            Site site = met.on(dataPath.on(met.context()));
            Tuning local =
                    tuning.tuning(agreed, output.keepsSamples(), site.context().attributes());
            tuning.noteCut(local, this::warn);
            requireSupport(site);
            if (warmUp > 0 && (agreed.posts(peer.isClient()) || agreed.receives(peer.isClient()))) {
                Loopback.warmUp(site, agreed, local, Duration.ofMillis(warmUp), peer.patience());
            }
            try (Station station = new Station(site, agreed, local, peer.isClient())) {
                Setup setup = new Setup(
                        agreed, local, site, station.dataPath(), peer.isClient(), peer.managed, greeting.program());
                Session session = new Session(setup, station, meeting, exchange, peer.patience());
                output.write(session.run(greeting, table, output.unit(), err()), out());
            }
        }
        return ExitCode.OK;
    }

    /** Everything that can be refused without a device or a peer. */
    private void check() {
        ParseResult parsed = spec().commandLine().getParseResult();
        if (!parsed.unmatched().isEmpty()) {
            throw ForeignFlags.refusal(parsed.unmatched().getFirst());
        }
        IdleFlags.drop(parsed, benchmark, this::warn);
        Workload asked = workload.workload(benchmark, Mtu.MTU_4096);
        tuning.check(asked, output.keepsSamples());
        peer.check(asked, this::warn);
        output.check();
        // The peer waits meanwhile, and must not take that for silence.
        BadUsage.unlessWithin("--warm-up", warmUp, 0, (int) peer.patience().toMillis());
    }

    private void requireSupport(Site site) {
        if (benchmark == Benchmark.SEND_BW && site.gid().transport() == Transport.IWARP) {
            throw new Failure("On iWARP send_bw needs perftest's flow control, which verbs4j lacks. Use write_bw.");
        }
        if (benchmark.verb() == Verb.ATOMIC && !site.context().attributes().supportsAtomics()) {
            throw new Failure(site.context() + " has no atomics. Choose another device with -d.");
        }
    }
}
