package org.example.grpc;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.github.verbs4j.Context;
import io.github.verbs4j.junit.WithRdma;
import io.grpc.CallOptions;
import io.grpc.ChannelCredentials;
import io.grpc.InsecureChannelCredentials;
import io.grpc.InsecureServerCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.ServerCredentials;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.TlsChannelCredentials;
import io.grpc.TlsServerCredentials;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.ClientCalls;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.KeyStore;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManagerFactory;
import org.example.outside.Addresses;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@WithRdma
@Timeout(120)
class GrpcTest {
    private static final String SERVER_NAME = "greeter.example";
    private static final String PASSWORD = "for one test";

    private final InetSocketAddress anyPort;

    @AutoClose
    private final GrpcOverRdma rdma = new GrpcOverRdma();

    GrpcTest(Context context) {
        anyPort = Addresses.anyPort(context);
    }

    @Test
    void callsAndStreamsInPlainText() throws Exception {
        callAndStream(InsecureServerCredentials.create(), InsecureChannelCredentials.create());
    }

    @Test
    void callsAndStreamsOverTls(@TempDir Path folder) throws Exception {
        KeyStore store = selfSigned(folder.resolve("greeter.keys"));
        KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(store, PASSWORD.toCharArray());
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(store);
        callAndStream(
                TlsServerCredentials.newBuilder()
                        .keyManager(keys.getKeyManagers())
                        .build(),
                TlsChannelCredentials.newBuilder()
                        .trustManager(trust.getTrustManagers())
                        .build());
    }

    private void callAndStream(ServerCredentials ofServer, ChannelCredentials ofClient) throws Exception {
        Server server = rdma.server(anyPort, ofServer)
                .addService(Greeter.service())
                .build()
                .start();
        ManagedChannel client = rdma.client(new InetSocketAddress(anyPort.getAddress(), server.getPort()), ofClient)
                .overrideAuthority(SERVER_NAME)
                .build();
        try {
            assertEquals("Hello, RDMA", greet(client, "RDMA"));

            BlockingClientCall<String, String> call =
                    ClientCalls.blockingBidiStreamingCall(client, Greeter.GREET_EACH, CallOptions.DEFAULT);
            // The last is longer than a connection's buffers.
            for (String name : new String[] {"Ada", "", "0123456789".repeat(15_000)}) {
                call.write(name);
                assertEquals("Hello, " + name, call.read());
            }
            call.halfClose();
            assertNull(call.read());

            server.shutdownNow().awaitTermination();
            StatusRuntimeException refusal = assertThrows(StatusRuntimeException.class, () -> greet(client, "nobody"));
            assertEquals(Status.Code.UNAVAILABLE, refusal.getStatus().getCode());
        } finally {
            client.shutdownNow();
            server.shutdownNow();
        }
    }

    private static String greet(ManagedChannel client, String name) {
        return ClientCalls.blockingUnaryCall(client, Greeter.GREET, CallOptions.DEFAULT, name);
    }

    private static KeyStore selfSigned(Path file) throws Exception {
        // A PKCS #12 store derives its keys slowly on purpose, which an emulated processor makes worse.
        Process keytool = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "keytool")
                                .toString(),
                        "-J-XX:TieredStopAtLevel=1",
                        "-genkeypair",
                        "-keyalg",
                        "EC",
                        "-groupname",
                        "secp256r1",
                        "-dname",
                        "CN=" + SERVER_NAME,
                        "-ext",
                        "san=dns:" + SERVER_NAME,
                        "-storetype",
                        "JKS",
                        "-keystore",
                        file.toString(),
                        "-storepass",
                        PASSWORD,
                        "-keypass",
                        PASSWORD)
                .redirectErrorStream(true)
                .start();
        String output = keytool.inputReader().readAllAsString();
        assertEquals(0, keytool.waitFor(), output);
        return KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
    }
}
