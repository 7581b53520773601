package io.github.verbs4j.stream;

import static io.github.verbs4j.testing.Hosts.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.stream.internal.Lease;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;

/** Closes what a test opened, and checks that every stream is then freed. */
@OnRig({Rig.MODEL, Rig.VM})
abstract class StreamFixture extends DeviceFixture {
    static final StreamOptions OPTIONS = StreamOptions.defaults()
            .withConnection(CmOptions.defaults().withTimeout(PATIENCE).withAckTimeout(Duration.ofMillis(500)));
    static final StreamOptions SMALL = OPTIONS.withBuffers(4096, 4096);

    private final Queue<AutoCloseable> opened = new ConcurrentLinkedQueue<>();

    record Ends(RdmaChannel client, RdmaChannel server) {}

    static List<String> hosts() {
        return Hosts.all();
    }

    static List<String> transports() {
        return Hosts.ipv4();
    }

    @AfterEach
    void closeStreams() throws Exception {
        for (AutoCloseable each : opened) {
            each.close();
        }
        eventually("every stream is freed", Lease::closeIfIdle);
    }

    <T extends AutoCloseable> T closeLater(T resource) {
        opened.add(resource);
        return resource;
    }

    RdmaServerChannel listen(String host, StreamOptions options) throws IOException {
        return closeLater(RdmaServerChannel.listen(at(host, 0), options));
    }

    Ends connect() throws IOException {
        return connect(Hosts.ROCE, OPTIONS);
    }

    Ends connect(String host, StreamOptions options) throws IOException {
        try (RdmaServerChannel listener = listen(host, options)) {
            RdmaChannel client = patient(RdmaChannel.connect(listener.localAddress(), options));
            return new Ends(client, patient(listener.accept(PATIENCE)));
        }
    }

    RdmaChannel connectOnceListening(InetSocketAddress address) throws Exception {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (true) {
            try {
                return patient(RdmaChannel.connect(address, OPTIONS));
            } catch (SocketException notYet) {
                assertThat(System.nanoTime() - deadline).as(notYet.toString()).isNegative();
                Thread.sleep(20);
            }
        }
    }

    /** So that a lost wake-up fails a test, and does not hang it. */
    RdmaChannel patient(RdmaChannel channel) {
        channel.setReadTimeout(PATIENCE);
        channel.setWriteTimeout(PATIENCE);
        return closeLater(channel);
    }

    static void assertCarries(RdmaChannel from, RdmaChannel to, int size) throws Exception {
        byte[] bytes = random(size, size);
        Future<Integer> written = inBackground(() -> from.write(ByteBuffer.wrap(bytes)));
        assertThat(to.inputStream().readNBytes(size)).isEqualTo(bytes);
        assertThat(result(written)).isEqualTo(size);
    }

    /** Writes the stream of {@link #random} bytes with seed 1 until it stalls, and returns how many went. */
    static int fill(RdmaChannel channel) {
        channel.setWriteTimeout(Duration.ofMillis(300));
        SocketTimeoutException full = catchThrowableOfType(
                SocketTimeoutException.class, () -> channel.write(ByteBuffer.wrap(random(1 << 20, 1))));
        channel.setWriteTimeout(PATIENCE);
        return full.bytesTransferred;
    }
}
