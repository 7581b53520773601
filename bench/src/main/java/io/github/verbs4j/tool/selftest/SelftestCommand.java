package io.github.verbs4j.tool.selftest;

import io.github.verbs4j.Context;
import io.github.verbs4j.DataPath;
import io.github.verbs4j.Port;
import io.github.verbs4j.tool.cli.DeviceOptions;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.cli.JsonDocument;
import io.github.verbs4j.tool.cli.Subcommand;
import io.github.verbs4j.tool.selftest.Outcome.Status;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = "Try everything that a device claims, with checked data. Nothing leaves the host.",
        footerHeading = "%nExamples:%n",
        footer = {
            "  verbs4j selftest                                 the first active port",
            "  verbs4j selftest -d mlx5_0 --json >report.json   a report to attach to a bug, with no addresses"
        })
public final class SelftestCommand extends Subcommand {
    private enum Paths {
        AUTO,
        VERBS,
        DIRECT
    }

    private static final Duration PATIENCE = Duration.ofSeconds(5);
    private static final Duration LIMIT = Duration.ofSeconds(45);

    @Parameters(arity = "0..1", paramLabel = "DEVICE", description = "The same as -d.")
    private @Nullable String bare;

    @Mixin
    private DeviceOptions device = new DeviceOptions();

    @Option(
            names = "--data-path",
            paramLabel = "PATH",
            description = "Try only verbs or only direct (default: auto, each that the device has).")
    private Paths paths = Paths.AUTO;

    @Option(names = "--json", description = "Print a report in JSON instead of the table.")
    private boolean json;

    @Override
    public Integer call() throws InterruptedException {
        try (Context context = device.open(bare)) {
            Port port = device.activePort(context);
            Optional<String> obstacle = DataPath.DIRECT.whyUnavailable(context);
            Set<DataPath> tried = pathsToTry(obstacle);
            if (!json) {
                out().println("Testing " + port
                        + obstacle.map(why -> ". " + why).orElse(""));
            }
            List<Outcome> outcomes =
                    new Selftest(context.device(), port.number(), PATIENCE, LIMIT).run(tried, this::print);
            boolean passed = count(outcomes, Status.FAILED) == 0 && count(outcomes, Status.PASSED) > 0;
            if (json) {
                JsonDocument.print(SelftestReport.of(context, port, outcomes, passed), out());
            } else {
                out().println(count(outcomes, Status.PASSED) + " passed, " + count(outcomes, Status.FAILED)
                        + " failed, " + count(outcomes, Status.NOT_OFFERED) + " not offered.");
            }
            return passed ? ExitCode.OK : ExitCode.SOFTWARE;
        }
    }

    private Set<DataPath> pathsToTry(Optional<String> obstacleToDirect) {
        if (paths == Paths.DIRECT && obstacleToDirect.isPresent()) {
            throw new Failure(obstacleToDirect.get() + " Use --data-path auto or verbs.");
        }
        if (paths == Paths.VERBS || obstacleToDirect.isPresent()) {
            return Set.of(DataPath.VERBS);
        }
        return paths == Paths.DIRECT ? Set.of(DataPath.DIRECT) : Set.of(DataPath.values());
    }

    private void print(Outcome outcome) {
        if (!json) {
            String status = outcome.status() == Status.FAILED
                    ? "FAILED"
                    : outcome.status().name().toLowerCase(Locale.ROOT).replace('_', ' ');
            String path = outcome.path().name().toLowerCase(Locale.ROOT);
            out().printf("%-19s %-7s %-12s %s%n", outcome.check(), path, status, outcome.detail());
        }
    }

    private static long count(List<Outcome> outcomes, Status status) {
        return outcomes.stream().filter(outcome -> outcome.status() == status).count();
    }
}
