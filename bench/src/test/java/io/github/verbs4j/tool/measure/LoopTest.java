package io.github.verbs4j.tool.measure;

import static io.github.verbs4j.bindings.generated.Constants.MLX5DV_OBJ_QP;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.DataPath;
import io.github.verbs4j.Port;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.bindings.generated.Libmlx5;
import io.github.verbs4j.bindings.generated.mlx5dv_obj;
import io.github.verbs4j.bindings.generated.mlx5dv_qp;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

@OnRig(Rig.MODEL)
class LoopTest extends DeviceFixture {
    private Loopback loopback(Benchmark benchmark, int iterations, boolean verify) throws InterruptedException {
        return new Loopback(
                site(), Workload.plain(benchmark, Service.RC, 8, iterations, verify), Tuning.plain(16, 4), PATIENCE);
    }

    private Loopback loopback(Benchmark benchmark, int iterations, Tuning tuning) throws InterruptedException {
        return new Loopback(site(), Workload.plain(benchmark, Service.RC, 8, iterations, true), tuning, PATIENCE);
    }

    private Site site() {
        Port port = context.defaultPort();
        return Site.of(context, port, port.defaultGid());
    }

    private static Tuning tuning(int postList, int receivePostList, int signalPeriod, boolean events) {
        return new Tuning(
                32, 32, postList, receivePostList, signalPeriod, OptionalInt.of(0), 4, events, false, false, Pace.NONE);
    }

    @ParameterizedTest
    @CsvSource({"1, 1, 16", "1, 4, 4", "8, 8, 2", "8, 2, 8"})
    void signalPeriodSetsHowManyCompletionsThereAre(int postList, int signalPeriod, int completions)
            throws InterruptedException {
        try (Loopback loopback = loopback(Benchmark.READ_BW, 16, tuning(postList, 1, signalPeriod, false))) {
            Loop loop = loopback.client().loop(8);
            loop.step(Duration.ZERO);
            int seen = 0;
            while (!loop.isDone()) {
                seen += loopback.client().worker.await(PATIENCE);
            }
            assertThat(seen).isEqualTo(completions);
            assertThat(loopback.client().verified()).isEqualTo(16);
        }
    }

    @ParameterizedTest
    @CsvSource({"1, 0", "4, 2", "7, 3"})
    void receivesArePostedAgainOnlyInWholeLists(int list, int missing) throws InterruptedException {
        try (Loopback loopback = loopback(Benchmark.SEND_BW, 10, tuning(1, list, 1, false))) {
            assertThat(loopback.run(8)).isEqualTo(10);
            assertThat(loopback.server().pairs().getFirst().receiveSpace()).isEqualTo(missing);
        }
    }

    @Test
    void withEventsALoopSleepsUntilACompletionWakesIt() throws Exception {
        try (Loopback loopback = loopback(Benchmark.READ_LAT, 5, tuning(1, 1, 1, true))) {
            Loop loop = loopback.client().loop(8);
            FutureTask<Long> run = new FutureTask<>(() -> {
                new Driver(PATIENCE, () -> false).run(loop, loop, PATIENCE.multipliedBy(2));
                return loopback.client().verified();
            });
            Model.setPaused(true);
            try {
                Thread thread = Thread.ofPlatform().daemon().start(run);
                eventually(
                        "it sleeps",
                        () -> Stream.of(thread.getStackTrace())
                                .anyMatch(frame -> frame.getClassName().equals(EventWait.class.getName())));
            } finally {
                Model.restore();
            }
            assertThat(result(run)).isEqualTo(5);
        }
    }

    /** A plain doorbell is the first 8 bytes of a request, and BlueFlame is all of it. */
    @Test
    @EnabledOnOs(architectures = "amd64")
    void latencyTestOnTheDirectPathPostsByBlueFlame() throws InterruptedException {
        Site direct = site().with(Placement.on(Optional.of(DataPath.DIRECT)));
        Workload workload = Workload.plain(Benchmark.READ_LAT, Service.RC, 8, 5, false);
        try (Loopback loopback = new Loopback(direct, workload, Tuning.plain(1, 1), PATIENCE)) {
            MemorySegment beyondTheDoorbell =
                    registerOf(loopback.client().pairs().getFirst()).asSlice(Long.BYTES);
            beyondTheDoorbell.fill((byte) 0);
            loopback.run(8);
            assertThat(beyondTheDoorbell.toArray(JAVA_LONG))
                    .contains(Long.reverseBytes(loopback.server().exposed(0).address()));
        }
    }

    private static MemorySegment registerOf(QueuePair pair) {
        Arena arena = Arena.ofAuto();
        MemorySegment layout = mlx5dv_qp.allocate(arena);
        MemorySegment query = mlx5dv_obj.allocate(arena);
        mlx5dv_obj.qp.in(mlx5dv_obj.qp(query), pair.nativePointer());
        mlx5dv_obj.qp.out(mlx5dv_obj.qp(query), layout);
        assertThat(Libmlx5.mlx5dv_init_obj(query, MLX5DV_OBJ_QP())).isZero();
        return mlx5dv_qp.bf.reg(mlx5dv_qp.bf(layout)).reinterpret(64);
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
