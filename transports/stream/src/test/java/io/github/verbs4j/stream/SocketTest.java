package io.github.verbs4j.stream;

import static io.github.verbs4j.testing.Hosts.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@OnRig(Rig.MODEL)
class SocketTest extends StreamFixture {
    private static final char[] PASSWORD = "throwaway".toCharArray();

    private ServerSocket server;

    @BeforeEach
    void bind() throws IOException {
        server = closeLater(new RdmaServerSocketFactory().createServerSocket(0));
    }

    private Socket client() throws IOException {
        return closeLater(new RdmaSocketFactory().createSocket(Hosts.ROCE, server.getLocalPort()));
    }

    @Test
    void socketsKnowTheirAddressesAndHalfClose() throws Exception {
        Socket client =
                closeLater(new RdmaSocketFactory().createSocket(Hosts.ROCE, server.getLocalPort(), null, 40_123));
        Socket accepted = closeLater(server.accept());
        assertThat(client.getLocalSocketAddress()).isEqualTo(at(Hosts.ROCE, 40_123));
        assertThat(accepted.getRemoteSocketAddress()).isEqualTo(at(Hosts.ROCE, 40_123));
        assertThat(accepted.getLocalSocketAddress()).isEqualTo(client.getRemoteSocketAddress());
        client.getOutputStream().write(new byte[] {1, 2, 3});
        client.shutdownOutput();
        assertThat(accepted.getInputStream().readAllBytes()).containsExactly(1, 2, 3);
        accepted.getOutputStream().write(200);
        accepted.close();
        assertThat(client.getInputStream().readAllBytes()).containsExactly(200);
    }

    @Test
    void aClientHoldsItsPortFromBindingAndKeepsTheNameThatItDialled() throws Exception {
        Socket client = closeLater(new RdmaSocket());
        client.bind(at(Hosts.ROCE, 0));
        InetSocketAddress bound = at(Hosts.ROCE, client.getLocalPort());
        assertThatThrownBy(() -> closeLater(new RdmaSocket()).bind(bound)).isInstanceOf(BindException.class);
        assertThatThrownBy(() -> RdmaChannel.connect(bound)).isInstanceOf(ConnectException.class);
        InetAddress named =
                InetAddress.getByAddress("store.example", bound.getAddress().getAddress());
        client.connect(new InetSocketAddress(named, server.getLocalPort()));
        assertThat(closeLater(server.accept()).getRemoteSocketAddress()).isEqualTo(bound);
        assertThat(client.getInetAddress()).hasToString("store.example/" + Hosts.ROCE);
    }

    @Test
    void optionsTakeEffect() throws Exception {
        server.setSoTimeout(20);
        assertThatThrownBy(server::accept).isInstanceOf(SocketTimeoutException.class);
        server.setSoTimeout(0);
        Socket client = closeLater(new RdmaSocket());
        client.setReceiveBufferSize(1);
        client.setOption(StandardSocketOptions.SO_SNDBUF, 10_000);
        client.setSoTimeout(20);
        client.setSoLinger(true, 0);
        client.connect(at(Hosts.ROCE, server.getLocalPort()), 30_000);
        Socket accepted = closeLater(server.accept());
        client.setSendBufferSize(1 << 20);
        assertThat(List.of(client.getReceiveBufferSize(), client.getSendBufferSize()))
                .containsExactly(4096, 1 << 20);
        assertThatThrownBy(client.getInputStream()::read).isInstanceOf(SocketTimeoutException.class);
        client.close();
        assertThatThrownBy(accepted.getInputStream()::read).hasMessage("Connection reset");
    }

    @Test
    void closingGivesBlockedThreadsASocketException() throws Exception {
        Socket client = client();
        closeLater(server.accept());
        List<Future<?>> waiters = List.of(blocked(client.getInputStream()::read), blocked(server::accept));
        client.close();
        server.close();
        for (Future<?> waiter : waiters) {
            assertThatThrownBy(() -> result(waiter))
                    .cause()
                    .isExactlyInstanceOf(SocketException.class)
                    .hasMessage("Socket closed");
        }
    }

    @Test
    void anInterruptEndsTheReadOfAVirtualThreadAlone() throws Exception {
        Socket client = client();
        Socket accepted = closeLater(server.accept());
        client.setSoLinger(true, 0);
        Callable<Integer> interruptedRead = () -> {
            Thread.currentThread().interrupt();
            int value = client.getInputStream().read();
            return Thread.interrupted() ? value : 0;
        };
        Future<Integer> platform = blocked(interruptedRead);
        accepted.getOutputStream().write(7);
        assertThat(result(platform)).isEqualTo(7);
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            assertThatThrownBy(() -> result(threads.submit(interruptedRead)))
                    .hasRootCauseMessage("Closed by interrupt");
        }
        assertThat(client.isClosed()).isTrue();
        assertThatThrownBy(accepted.getInputStream()::read).hasMessage("Connection reset");
    }

    @Test
    @Tag("soak")
    void tlsRunsOnIt(@TempDir Path scratch) throws Exception {
        SSLSocketFactory tls = selfSigned(scratch.resolve("keys.p12")).getSocketFactory();
        byte[] bytes = random(500_000, 1);
        Future<byte[]> received = inBackground(() -> {
            try (Socket secure = tls.createSocket(server.accept(), null, true)) {
                return secure.getInputStream().readAllBytes();
            }
        });
        try (SSLSocket secure = (SSLSocket) tls.createSocket(client(), Hosts.ROCE, server.getLocalPort(), true)) {
            secure.getOutputStream().write(bytes);
            assertThat(secure.getSession().getProtocol()).isEqualTo("TLSv1.3");
        }
        assertThat(result(received)).isEqualTo(bytes);
    }

    private static SSLContext selfSigned(Path file) throws Exception {
        String keytool =
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
        Program.shell(keytool + " -genkeypair -keyalg EC -dname CN=test -storepass throwaway -keystore " + file);
        KeyStore keys = KeyStore.getInstance(file.toFile(), PASSWORD);
        KeyManagerFactory own = KeyManagerFactory.getInstance("PKIX");
        own.init(keys, PASSWORD);
        TrustManagerFactory trusted = TrustManagerFactory.getInstance("PKIX");
        trusted.init(keys);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(own.getKeyManagers(), trusted.getTrustManagers(), null);
        return context;
    }
}
