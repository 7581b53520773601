package io.github.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.github.verbs4j.address.AddressVector;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Frames;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** A limit shows in a least time, or in a request that waits for longer than a test does, so a slow host fails none. */
@OnRig({Rig.MODEL, Rig.VM})
class PacingTest extends DeviceFixture {
    /** At 1 kbit/s it takes more than a minute. */
    private static final int FRAME = 9000;

    private RawPacketQueuePair pair;

    private void sendFrames(int count) {
        MemoryRegion frame = filled(Frames.ethernet(Frames.UNTAGGED, 0x88b5, new byte[FRAME - 14]));
        for (int id = 0; id < count; id++) {
            pair.send(id, frame, 0, FRAME);
        }
    }

    @Test
    @OnRig(Rig.MODEL)
    void framesLeaveNoFasterThanTheLimit() throws Exception {
        pair = domain.rawPacketQueuePair().create();
        pair.limitRate(7200);
        long start = System.nanoTime();
        sendFrames(21);
        assertThat(take(pair.sendCompletions(), 21)).allMatch(done -> done.status() == CompletionStatus.SUCCESS);
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(Duration.ofMillis(200));
    }

    @Test
    @OnRig(Rig.MODEL)
    void burstLeavesAtOnceAndTheRestWhenTheLimitIsLifted() throws Exception {
        pair = domain.rawPacketQueuePair().create();
        pair.limitRate(1, 3 * FRAME - 8000, FRAME);
        sendFrames(5);
        take(pair.sendCompletions(), 3);
        assertQuiet(pair.sendCompletions());

        pair.limitRate(0);
        assertThat(take(pair.sendCompletions(), 2)).allMatch(done -> done.status() == CompletionStatus.SUCCESS);
    }

    @Test
    @OnRig(Rig.MODEL)
    void resetFlushesWhatWaitsAndEndsTheLimit() throws Exception {
        pair = domain.rawPacketQueuePair().create();
        pair.limitRate(1);
        sendFrames(2);
        succeed(pair.sendCompletions());
        pair.reset();
        assertThat(take(pair.sendCompletions(), 1).getFirst().status()).isEqualTo(CompletionStatus.FLUSHED);
        assertThatIllegalStateException().isThrownBy(() -> pair.limitRate(1)).withMessageContaining("is in RESET");

        pair.activate();
        sendFrames(2);
        take(pair.sendCompletions(), 2);
    }

    @Test
    @OnRig(Rig.MODEL)
    void limitsThatTheDeviceCannotKeepAreRefused() {
        pair = domain.rawPacketQueuePair().create();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> pair.limitRate(100_000_001))
                .withMessageContaining("in kbit/s, must be from 1 to 100000000");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> pair.limitRate(1, 0, 65_536))
                .withMessageContaining("typical packet");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> pair.limitRate(0, 1, 0))
                .withMessageContaining("lifts the limit");
    }

    @Test
    void connectionsAreNotPaced() {
        assertThatExceptionOfType(UnsupportedVerbException.class)
                .isThrownBy(() -> link().near().limitRate(1000))
                .withMessageContaining("does not support packet pacing on RC queue pairs");
    }

    @Test
    @OnRig(Rig.MODEL)
    void writesGoNoFasterThanTheStaticRate() throws Exception {
        int size = 625_000;
        RcQueuePair near = Link.of(
                        domain.rcQueuePair().create(), domain.rcQueuePair().create(), Link.OPTIONS.withStaticRate(2.5))
                .near();
        MemoryRegion region = blank(2L * size);
        long start = System.nanoTime();
        for (int id = 0; id <= 100; id++) {
            near.write(id, region, 0, size, region.remoteBuffer(), size);
        }
        assertThat(take(near.sendCompletions(), 101)).allMatch(done -> done.status() == CompletionStatus.SUCCESS);
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(Duration.ofMillis(200));
    }

    /** libibverbs gives the rate of signalling, which is up to 7% over the one that a link is named for. */
    @Test
    @OnRig(Rig.MODEL)
    void staticRatesHaveTheCodesOfLibibverbs() throws Throwable {
        MethodHandle megabits = Linker.nativeLinker()
                .downcallHandle(
                        SymbolLookup.libraryLookup("libibverbs.so.1", Arena.global())
                                .findOrThrow("ibv_rate_to_mbps"),
                        FunctionDescriptor.of(ValueLayout.JAVA_INT, ValueLayout.JAVA_INT));
        double[] rates = {
            2.5, 5, 10, 14, 20, 25, 28, 30, 40, 50, 56, 60, 80, 100, 112, 120, 168, 200, 300, 400, 600, 800, 1200
        };
        for (double rate : rates) {
            int code = AddressVector.local(1, 1).withStaticRate(rate).rateCode();
            assertThat((int) megabits.invokeExact(code) / 1000.0).isBetween(rate, rate * 1.07);
        }
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ConnectOptions.defaults().withStaticRate(3))
                .withMessageStartingWith("A static rate is one of 2.5, 5, 10, 14, 20,");
    }
}
