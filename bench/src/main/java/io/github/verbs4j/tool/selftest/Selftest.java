package io.github.verbs4j.tool.selftest;

import io.github.verbs4j.Context;
import io.github.verbs4j.Device;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.tool.selftest.Outcome.Status;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Runs every check on one port, within a time that holds even if the device completes nothing. */
public final class Selftest {
    private static final List<Check> CHECKS = Stream.of(
                    TransferChecks.ALL, RemoteAccessChecks.ALL, QueueChecks.ALL, EthernetChecks.ALL)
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

    /** Tells {@code progress} of each outcome as it comes. */
    public List<Outcome> run(Consumer<Outcome> progress) throws InterruptedException {
        List<Outcome> outcomes = new ArrayList<>();
        for (Check check : CHECKS) {
            outcomes.add(run(check));
            progress.accept(outcomes.getLast());
        }
        return outcomes;
    }

    private Outcome run(Check check) throws InterruptedException {
        List<Ended> completions = new ArrayList<>();
        Status status = Status.FAILED;
        String detail = "not tried, since earlier checks used up the time";
        if (System.nanoTime() - end < 0) {
            try (Context context = device.open();
                    Testbed testbed = new Testbed(context, port, patience, completions)) {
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
        return new Outcome(check.name(), status, Redaction.of(detail), List.copyOf(completions));
    }
}
