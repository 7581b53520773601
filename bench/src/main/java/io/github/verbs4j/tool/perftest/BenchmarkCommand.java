package io.github.verbs4j.tool.perftest;

import io.github.verbs4j.Context;
import io.github.verbs4j.tool.cli.BadUsage;
import io.github.verbs4j.tool.cli.Subcommand;
import io.github.verbs4j.tool.measure.Benchmark;
import io.github.verbs4j.tool.measure.Tuning;
import io.github.verbs4j.tool.measure.Workload;
import java.time.Duration;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.UsageMessageSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParseResult;

/** What the commands for all of perftest's programs have in common. */
public abstract sealed class BenchmarkCommand extends Subcommand permits PerftestCommand, RawEthernetCommand {
    final Benchmark benchmark;

    @Mixin
    WorkloadOptions workload = new WorkloadOptions();

    @Mixin
    TuningOptions tuning = new TuningOptions();

    @Mixin
    PaceOptions pace = new PaceOptions();

    @Mixin
    PlacementOptions placement = new PlacementOptions();

    @Mixin
    OutputOptions output = new OutputOptions();

    @Option(
            names = "--timeout",
            paramLabel = "SECONDS",
            description = "Give up on a peer that is silent for this long (default: 30).")
    private int timeout = 30;

    @Option(names = "--wait_destroy", paramLabel = "SECONDS", description = "Keep the queues this long after the test.")
    private int linger;

    BenchmarkCommand(Benchmark benchmark) {
        this.benchmark = benchmark;
    }

    public static CommandLine of(Benchmark benchmark) {
        BenchmarkCommand command =
                benchmark.isRaw() ? new RawEthernetCommand(benchmark) : new PerftestCommand(benchmark);
        CommandLine line = new CommandLine(command).setUnmatchedArgumentsAllowed(true);
        IdleFlags.withdraw(line.getCommandSpec(), benchmark);
        command.describe(
                line.getCommandSpec().preprocessor(ForeignFlags::spellOut).usageMessage());
        return line;
    }

    abstract void describe(UsageMessageSpec help);

    /** Refuses what is wrong with its own flags, and returns the workload as far as it is known without a peer. */
    abstract Workload check();

    abstract void run() throws InterruptedException;

    @Override
    public final Integer call() throws InterruptedException {
        ParseResult parsed = spec().commandLine().getParseResult();
        if (!parsed.unmatched().isEmpty()) {
            throw ForeignFlags.refusal(parsed.unmatched().getFirst(), benchmark);
        }
        IdleFlags.drop(parsed, benchmark, this::warn);
        BadUsage.unlessWithin("--timeout", timeout, 1, 1_000_000);
        BadUsage.unlessWithin("--wait_destroy", linger, 0, 1_000_000);
        Workload asked = check();
        pace.check(asked);
        tuning.check(asked, output.keepsSamples(benchmark), pace);
        placement.check(asked);
        output.check(asked);
        run();
        return ExitCode.OK;
    }

    final Duration patience() {
        return Duration.ofSeconds(timeout);
    }

    final Tuning tuning(Workload agreed, Context context) {
        Tuning local = tuning.tuning(agreed, output.keepsSamples(benchmark), pace, context.attributes());
        tuning.noteCut(local, this::warn);
        return local;
    }

    final void linger() throws InterruptedException {
        Thread.sleep(Duration.ofSeconds(linger));
    }
}
