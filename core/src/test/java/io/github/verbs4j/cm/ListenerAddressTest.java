package io.github.verbs4j.cm;

import static io.github.verbs4j.testing.Hosts.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.net.InetAddress;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Who can reach a listener, for the addresses that the kernel reads otherwise than a socket would. */
@OnRig({Rig.MODEL, Rig.VM})
class ListenerAddressTest extends CmFixture {
    @ParameterizedTest
    @ValueSource(strings = {"127.0.0.1", "127.1.2.3", "::1"})
    void loopbackIsRefusedSinceTheKernelWouldListenEverywhere(String host) {
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(() -> listen(host))
                .withMessageContaining("loopback");
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(
                        () -> manager.publish(at(host, 0), domain.udQueuePair().create(), OPTIONS))
                .withMessageContaining("loopback");
    }

    @ParameterizedTest
    @ValueSource(strings = {"0.0.0.0", "::"})
    void wildcardTakesBothIpVersions(String wildcard) throws Exception {
        try (Listener listener = listen(wildcard)) {
            assertThat(listener.localAddress().getAddress()).isEqualTo(InetAddress.ofLiteral(wildcard));
            for (String host : hosts()) {
                Future<Connection> client =
                        manager.connectAsync(at(host, listener.localAddress().getPort()), OPTIONS);
                Connection server = listener.accept(PATIENCE).orElseThrow();
                assertThat(server.localAddress().getAddress()).isEqualTo(InetAddress.ofLiteral(host));
                assertCarries(result(client), server);
            }
        }
    }

    @Test
    void portThatAWildcardHasIsSaidToBeInUse() {
        try (Listener listener = listen("0.0.0.0")) {
            // No interface of the host has the model's address.
            for (String host : List.of("0.0.0.0", Rig.current() == Rig.VM ? "192.0.2.1" : "::")) {
                assertThatExceptionOfType(VerbsException.class)
                        .isThrownBy(() ->
                                manager.listen(at(host, listener.localAddress().getPort())))
                        .withMessageContaining("Choose another port");
            }
        }
    }
}
