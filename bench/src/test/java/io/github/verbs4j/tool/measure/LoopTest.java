package io.github.verbs4j.tool.measure;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.Port;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@OnRig(Rig.MODEL)
class LoopTest extends DeviceFixture {
    private Loopback loopback(Benchmark benchmark, int iterations, boolean verify) throws InterruptedException {
        Port port = context.defaultPort();
        return new Loopback(
                Site.of(context, port, port.defaultGid()),
                Workload.plain(benchmark, Service.RC, 8, iterations, verify),
                Tuning.plain(16, 4),
                PATIENCE);
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.MATCH_NONE, names = "RAW_.*")
    void aRunAllocatesLessThanAByteAMessage(Benchmark benchmark) throws InterruptedException {
        int iterations = 1000;
        long least = Long.MAX_VALUE;
        // The first runs link the native calls.
        for (int round = 0; round < 4 && least >= iterations; round++) {
            try (Loopback loopback = loopback(benchmark, iterations, false)) {
                Loop ours = loopback.client().loop(8);
                Loop theirs =
                        benchmark.verb().fetches() ? ours : loopback.server().loop(8);
                Driver driver = new Driver(PATIENCE, () -> false);
                least = Math.min(least, allocatedBy(() -> {
                    try {
                        driver.run(ours, theirs, Duration.ZERO);
                    } catch (InterruptedException e) {
                        throw new AssertionError(e);
                    }
                }));
                assertThat(ours.result().iterations()).isEqualTo(iterations);
            }
        }
        assertThat(least).isLessThan(iterations);
    }

    @ParameterizedTest
    @EnumSource(names = {"SEND_LAT", "SEND_BW", "WRITE_BW", "READ_BW", "ATOMIC_BW"})
    void verificationCatchesOneWrongByte(Benchmark benchmark) throws InterruptedException {
        try (Loopback loopback = loopback(benchmark, 10, true)) {
            MemorySegment source = (benchmark.verb().fetches() ? loopback.server() : loopback.client()).buffers.memory;
            source.set(JAVA_BYTE, 5, (byte) 0xee);
            assertThatThrownBy(() -> loopback.run(8)).hasMessageStartingWith("Verification failed");
        }
    }
}
