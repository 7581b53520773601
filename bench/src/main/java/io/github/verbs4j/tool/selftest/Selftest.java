package io.github.verbs4j.tool.selftest;

import io.github.verbs4j.Context;
import io.github.verbs4j.DataPath;
import io.github.verbs4j.Device;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.tool.selftest.Outcome.Status;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Runs every check on one port, within a time that holds even if the device completes nothing. */
public final class Selftest {
    private static final List<Check> CHECKS = Stream.of(
                    TransferChecks.ALL,
                    SrdChecks.ALL,
                    RemoteAccessChecks.ALL,
                    QueueChecks.ALL,
                    WorkerChecks.ALL,
                    EthernetChecks.ALL)
            .flatMap(List::stream)
            .toList();

    private final Device device;
    private final int port;
    private final Duration patience;
    private final long end;

    /** No check starts after {@code limit}, and none waits longer than {@code patience} for one completion. */
    public Selftest(Device device, int port, Duration patience, Duration limit) {
        this.device = device;
        this.port = port;
        this.patience = patience;
        end = System.nanoTime() + limit.toNanos();
    }

    /** Runs every check on each path, and tells {@code progress} of each outcome as it comes. */
    public List<Outcome> run(Set<DataPath> paths, Consumer<Outcome> progress) throws InterruptedException {
        return run(CHECKS, paths, progress);
    }

    /** Runs the checks that disturb nothing, on both paths. */
    public List<Outcome> compareQuietly() throws InterruptedException {
        return run(CHECKS.stream().filter(Selftest::isQuiet).toList(), Set.of(DataPath.values()), _ -> {});
    }

    /** Whether it moves data with no failure for the driver to log, no privilege and no IP address. */
    private static boolean isQuiet(Check check) {
        return !EthernetChecks.ALL.contains(check)
                && !Set.of("memory-window", "protection", "srd-queue-key", "connection-manager")
                        .contains(check.name());
    }

    /** The verbs path goes first. Where both run, the direct path must also give the same completions. */
    private List<Outcome> run(List<Check> checks, Set<DataPath> paths, Consumer<Outcome> progress)
            throws InterruptedException {
        List<Outcome> outcomes = new ArrayList<>();
        for (DataPath path : EnumSet.copyOf(paths)) {
            for (Check check : checks) {
                Outcome outcome = run(check, path);
                int onVerbs = outcomes.size() - checks.size();
                outcomes.add(onVerbs < 0 ? outcome : outcome.comparedWith(outcomes.get(onVerbs)));
                progress.accept(outcomes.getLast());
            }
        }
        return outcomes;
    }

    private Outcome run(Check check, DataPath path) throws InterruptedException {
        List<Ended> completions = new ArrayList<>();
        Status status = Status.FAILED;
        String detail = "not tried, since earlier checks used up the time";
        if (System.nanoTime() - end < 0) {
            try (Context context = device.open();
                    Testbed testbed = new Testbed(context, port, path, patience, completions)) {
                detail = check.trial().run(testbed);
                status = Status.PASSED;
            } catch (NotOffered | UnsupportedVerbException e) {
                status = Status.NOT_OFFERED;
                detail = String.valueOf(e.getMessage());
            } catch (RuntimeException | TimeoutException e) {
                status = Status.FAILED;
                detail = e.getMessage() == null ? e.toString() : e.getMessage();
            }
        }
        return new Outcome(check.name(), path, status, Redaction.of(detail), List.copyOf(completions));
    }
}
