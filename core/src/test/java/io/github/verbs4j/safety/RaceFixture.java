package io.github.verbs4j.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/**
 * Runs two threads against each other, on rigs where they run natively. Set {@code verbs4j.rounds} for a longer run.
 */
@OnRig({Rig.MODEL, Rig.HOST})
@Timeout(value = 30, unit = TimeUnit.MINUTES)
abstract class RaceFixture extends DeviceFixture {
    static final int ROUNDS = Integer.getInteger("verbs4j.rounds", 400);

    private enum Phase {
        STARTING,
        USING,
        CLOSING,
        CLOSED
    }

    final ExecutorService rival =
            Executors.newSingleThreadExecutor(Thread.ofPlatform().daemon().factory());
    final Random random = new Random(1);
    private int races;
    private int overlaps;

    /** A race that was always over before it began would prove nothing. */
    @AfterEach
    void stopRivalAndCheckThatCallsOverlapped() {
        rival.shutdownNow();
        assertThat(overlaps)
                .as("of %d races, those in which the calls overlapped", races)
                .isGreaterThanOrEqualTo(races / 2);
    }

    /**
     * Repeats {@code use} in another thread until something that it uses is closed, and meanwhile runs {@code close}.
     */
    void race(Callable<?> use, Runnable close) throws Exception {
        race(use, () -> true, close);
    }

    /** The close waits until the other thread has made {@code ready} true. */
    void race(Callable<?> use, BooleanSupplier ready, Runnable close) throws Exception {
        AtomicReference<Phase> phase = new AtomicReference<>(Phase.STARTING);
        Future<Boolean> overlapped = rival.submit(() -> {
            phase.set(Phase.USING);
            boolean overlap = false;
            for (boolean open = true; open && phase.get() != Phase.CLOSED; ) {
                try {
                    use.call();
                } catch (ResourceClosedException expected) {
                    open = false;
                }
                // This call began before the close had ended, so they overlap if it ends after the close began.
                overlap = phase.get() != Phase.USING;
            }
            return overlap;
        });
        while (phase.get() == Phase.STARTING || !(ready.getAsBoolean() || overlapped.isDone())) {
            Thread.yield();
        }
        for (long end = System.nanoTime() + random.nextInt(100_000); System.nanoTime() < end; ) {
            Thread.onSpinWait();
        }
        phase.set(Phase.CLOSING);
        close.run();
        phase.set(Phase.CLOSED);
        races++;
        overlaps += result(overlapped) ? 1 : 0;
    }
}
