package io.github.verbs4j.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import io.github.verbs4j.testing.SlowLoopback;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class TransferTest extends StreamFixture {
    @ParameterizedTest
    @MethodSource("hosts")
    void bytesPassBothWaysAndEachEndCanShutItsOutput(String host) throws Exception {
        Ends ends = connect(host, OPTIONS);
        assertThat(ends.server().remoteAddress()).isEqualTo(ends.client().localAddress());
        // On iWARP the end that accepted must hold this back until the other has spoken.
        assertCarries(ends.server(), ends.client(), 10);
        assertCarries(ends.client(), ends.server(), 300_000);
        ends.client().shutdownOutput();
        assertThat(ends.server().inputStream().read()).isEqualTo(-1);
        assertThatThrownBy(() -> ends.client().outputStream().write(1)).hasMessage("Socket output is shutdown");
        assertCarries(ends.server(), ends.client(), 300_000);
        assertThat(ends.server().close(PATIENCE)).isTrue();
        assertThat(ends.client().inputStream().read()).isEqualTo(-1);
    }

    /** Buffers of odd sizes, so that transfers meet their ends everywhere. */
    @ParameterizedTest
    @OnRig(Rig.MODEL)
    @ValueSource(ints = {1, 2, 3, 4, 5, 6})
    void randomWritesAndReadsInBothDirectionsKeepEveryByte(int seed) throws Exception {
        Random random = new Random(seed);
        Ends ends =
                connect(Hosts.ROCE, OPTIONS.withBuffers(random.nextInt(4096, 40_000), random.nextInt(4096, 40_000)));
        byte[] bytes = random(1 << 20, seed);
        List<Future<byte[]>> received = new ArrayList<>();
        for (RdmaChannel end : List.of(ends.client(), ends.server())) {
            long own = random.nextLong();
            inBackground(() -> writeInPieces(end, bytes, new Random(own)));
            received.add(inBackground(() -> readInPieces(end, new Random(~own))));
        }
        for (Future<byte[]> each : received) {
            assertThat(result(each)).isEqualTo(bytes);
        }
    }

    private static ByteBuffer[] someBuffers(Random random) {
        ByteBuffer[] buffers = new ByteBuffer[random.nextInt(1, 4)];
        Arrays.setAll(buffers, _ -> {
            int size = random.nextInt(1 << random.nextInt(16));
            return random.nextInt(8) == 0 ? ByteBuffer.allocateDirect(size) : ByteBuffer.allocate(size);
        });
        return buffers;
    }

    private static Object writeInPieces(RdmaChannel channel, byte[] bytes, Random random) throws IOException {
        for (int at = 0; at < bytes.length; ) {
            ByteBuffer[] buffers = someBuffers(random);
            int start = at;
            for (ByteBuffer buffer : buffers) {
                buffer.put(bytes, at, Math.min(buffer.remaining(), bytes.length - at))
                        .flip();
                at += buffer.remaining();
            }
            assertThat(buffers.length == 1 ? channel.write(buffers[0]) : channel.write(buffers))
                    .isEqualTo(at - start);
        }
        channel.shutdownOutput();
        return null;
    }

    private static byte[] readInPieces(RdmaChannel channel, Random random) throws IOException {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        while (true) {
            ByteBuffer[] buffers = someBuffers(random);
            long count = channel.read(buffers);
            if (count < 0) {
                return all.toByteArray();
            }
            int before = all.size();
            for (ByteBuffer buffer : buffers) {
                Channels.newChannel(all).write(buffer.flip());
            }
            assertThat(all.size() - before).isEqualTo(count);
        }
    }

    @Test
    @OnRig(Rig.MODEL)
    void creditsSurviveTheWrapOfTheirSixteenBits() throws Exception {
        Ends ends = connect();
        for (int i = 0; i < 70_000; i++) {
            ends.client().outputStream().write(i);
            Model.progress();
            assertThat(ends.server().inputStream().read()).isEqualTo(i & 0xff);
        }
    }

    @ParameterizedTest
    @MethodSource("transports")
    void moreSmallWritesThanCreditsDoNotWaitForTheReader(String host) throws Exception {
        Ends ends = connect(host, OPTIONS);
        byte[] bytes = random(2000, 1);
        for (byte each : bytes) {
            ends.client().outputStream().write(each);
        }
        assertThat(ends.server().inputStream().readNBytes(bytes.length)).isEqualTo(bytes);
    }

    @Test
    void aSlowReaderStallsOnlyItsOwnConnection() throws Exception {
        Ends stalled = connect(Hosts.ROCE, SMALL);
        assertThat(fill(stalled.client())).isBetween(4096, 2 * 4096);
        Ends other = connect();
        assertCarries(other.client(), other.server(), 500_000);
    }

    @Test
    void shuttingTheInputEndsAReadAndLetsThePeerWriteOn() throws Exception {
        Ends ends = connect(Hosts.ROCE, SMALL);
        Future<Integer> read = blocked(ends.server().inputStream()::read);
        ends.server().shutdownInput();
        assertThat(result(read)).isEqualTo(-1);
        assertThat(ends.client().write(ByteBuffer.allocate(20_000))).isEqualTo(20_000);
    }

    @Test
    @OnRig(Rig.MODEL)
    void streamsShareOutTheDevicesInterrupts() throws Exception {
        for (int i = 0; i < 4; i++) {
            connect(Hosts.ROCE, SMALL);
        }
        assertThat(Model.queuesOnVector(0)).isLessThanOrEqualTo(4);
    }

    @Test
    @OnRig(Rig.MODEL)
    void steadyTrafficMakesNoGarbage() throws Exception {
        Ends ends = connect();
        ByteBuffer buffer = ByteBuffer.allocateDirect(50_000);
        Runnable traffic = () -> {
            try {
                for (int i = 0; i < 1000; i++) {
                    ends.client().write(buffer.clear().limit(i % 4 == 0 ? 50_000 : 64));
                    for (buffer.flip(); buffer.hasRemaining(); ) {
                        ends.server().read(buffer);
                    }
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        };
        traffic.run();
        // A fraction of a byte for each call leaves room for what the JVM itself allocates as it recompiles.
        assertThat(allocatedBy(traffic)).isLessThan(1000);
    }

    /** siw completes a write once TCP has it, and TCP may not have copied it by then. */
    @Test
    @OnRig(value = Rig.VM, mainVmOnly = true)
    void theSendBufferIsNotReusedBeforeItsBytesHaveLeft() throws Exception {
        Ends ends = connect(Hosts.IWARP, OPTIONS.withBuffers(256 << 10, 16 << 10));
        try (SlowLoopback _ = new SlowLoopback(Duration.ofMillis(200))) {
            assertCarries(ends.client(), ends.server(), 64 << 10);
        }
    }
}
