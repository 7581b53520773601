package io.github.verbs4j.tool.exchange;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.address.Gid;
import io.github.verbs4j.address.Mtu;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** A server's side of the exchange, over a real socket, against whatever a client might send. */
class ExchangeTest {
    private static final Duration PATIENCE = Duration.ofSeconds(20);
    private static final Keys KEYS = new Keys(7, 16, 0x11, 0xabcdef, -2, 1L << 46, Optional.of(new Gid(1, -1)), 0x123);

    private static byte[] script(String version) {
        return ByteBuffer.allocate(174)
                .put(Arrays.copyOf(version.getBytes(US_ASCII), 16))
                .putInt(1 << 16)
                .putInt(128)
                .put(new byte[] {'3', 0})
                .put(KEYS.toText())
                .putLong(64)
                .putLong(1000)
                .putDouble(2)
                .putDouble(1)
                .putDouble(0.5)
                .array();
    }

    private static List<Object> serve(byte[] script) throws IOException {
        try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Channel channel = TcpChannel.connect(
                                (InetSocketAddress) listener.getLocalSocketAddress(), Optional.empty(), PATIENCE)
                        .orElseThrow();
                Socket peer = listener.accept()) {
            peer.getOutputStream().write(script);
            peer.shutdownOutput();
            Exchange exchange = new Exchange(channel, false, PATIENCE);
            return List.of(exchange.greet(Mtu.MTU_4096), exchange.swap(KEYS), exchange.swap(Figures.NONE));
        }
    }

    @Test
    void aLaterVersionWorks() throws IOException {
        assertThat(serve(script("6.29")))
                .containsExactly(
                        new Greeting("6.29", false, 1 << 16, 128, Mtu.MTU_1024),
                        KEYS,
                        new Figures(64, 1000, 2, 1, 0.5));
    }

    @Test
    void anOlderVersionIsToldApart() {
        assertThatThrownBy(() -> serve(script("5.60"))).hasMessageContaining("perftest 5.60");
    }

    @Test
    void damagedInputEndsInAPrintableMessageOrInSmallNumbers() throws IOException {
        Random random = new Random(1);
        int refused = 0;
        for (int round = 0; round < 1000; round++) {
            byte[] script = script("6.06");
            for (int flips = random.nextInt(3); flips >= 0; flips--) {
                script[random.nextInt(script.length)] = (byte) random.nextInt();
            }
            try {
                Greeting greeting =
                        (Greeting) serve(round % 10 == 0 ? Arrays.copyOf(script, random.nextInt(174)) : script)
                                .getFirst();
                assertThat(greeting.page()).isBetween(4096, 1 << 18);
                assertThat(greeting.cacheLine()).isBetween(64, 1024);
            } catch (PeerFailure failure) {
                assertThat(failure.getMessage()).matches("[ -~]{20,300}");
                refused++;
            }
        }
        assertThat(refused).isBetween(500, 999);
    }
}
