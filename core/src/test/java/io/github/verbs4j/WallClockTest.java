package io.github.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The time of day in completions, whichever clock the adapter keeps. */
@OnRig(Rig.MODEL)
class WallClockTest extends DeviceFixture {
    private void reopenInRealTimeMode() {
        context.close();
        Model.setQuirks(Model.Quirk.REAL_TIME_CLOCK);
        context = Verbs.open(Rig.deviceName());
        domain = context.createProtectionDomain();
    }

    private CompletionQueue queueWith(CompletionField... fields) {
        return context.completionQueue(256).extended(fields).create();
    }

    /** Sends three messages, and checks that the receiver hears of each, with the time of day. */
    private void assertDatesMessages(Link<RcQueuePair> link) throws Exception {
        MemoryRegion region = blank(8);
        Instant start = Instant.now();
        for (long id = 0; id < 3; id++) {
            link.far().receive(id, region, 0, 8);
            link.near().send(id, region, 0, 8);
        }
        take(link.near().sendCompletions(), 3);
        List<Instant> times = new ArrayList<>();
        for (long id = 0; id < 3; id++) {
            link.far()
                    .receiveCompletions()
                    .awaitOne(done -> times.add(Instant.EPOCH.plusNanos(done.wallClockNanos())), PATIENCE);
        }
        assertThat(times)
                .isSorted()
                .allSatisfy(time -> assertThat(time)
                        .isBetween(start.minusSeconds(5), Instant.now().plusSeconds(5)));
    }

    /** A queue that also asks for the device's own count stays on the free-running clock. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void adapterInRealTimeModeGivesTheTimeOfDay(boolean alsoTimestamps) throws Exception {
        reopenInRealTimeMode();
        CompletionQueue queue = alsoTimestamps
                ? queueWith(CompletionField.WALL_CLOCK, CompletionField.TIMESTAMP)
                : queueWith(CompletionField.WALL_CLOCK);
        assertDatesMessages(Link.of(domain.rcQueuePair().receiveCompletions(queue)));
    }

    @Test
    void queuesOnDifferentClocksAreRefusedWithTheCure() {
        reopenInRealTimeMode();
        QueuePairBuilder<RcQueuePair> builder = domain.rcQueuePair()
                .sendCompletions(queueWith())
                .receiveCompletions(queueWith(CompletionField.WALL_CLOCK));
        assertThatExceptionOfType(UnsupportedVerbException.class)
                .isThrownBy(builder::create)
                .withMessageContaining("WALL_CLOCK");
    }

    @Test
    void noCompletionIsLostWhileTheKernelUpdatesTheClock() throws Exception {
        Link<RcQueuePair> link =
                Link.of(domain.rcQueuePair().receiveCompletions(queueWith(CompletionField.WALL_CLOCK)));
        assertDatesMessages(link);
        Model.setClockUpdating(true);
        // The latest libmlx5 keeps a completion back until the update is over.
        Future<?> ended = CompletableFuture.runAsync(
                () -> Model.setClockUpdating(false), CompletableFuture.delayedExecutor(500, TimeUnit.MILLISECONDS));
        assertDatesMessages(link);
        result(ended);
    }
}
