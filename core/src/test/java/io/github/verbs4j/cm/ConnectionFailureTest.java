package io.github.verbs4j.cm;

import static io.github.verbs4j.testing.Hosts.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@OnRig({Rig.MODEL, Rig.VM})
class ConnectionFailureTest extends CmFixture {
    private static ConnectionException failure(Future<?> attempt) {
        return (ConnectionException) catchThrowableOfType(ExecutionException.class, () -> result(attempt))
                .getCause();
    }

    @ParameterizedTest
    @MethodSource("ipv4Hosts")
    void nobodyListens(String host) {
        assertThat(failure(manager.connectAsync(at(host, 9), OPTIONS)))
                .hasMessageContaining("nobody listens")
                .extracting(ConnectionException::reason)
                .isEqualTo(ConnectionException.Reason.NO_LISTENER);
    }

    @Test
    void addressHasNoRoute() {
        // Neither the VM nor the model has a default route.
        assertThat(failure(manager.connectAsync(at("203.0.113.7", 9), OPTIONS)).reason())
                .isEqualTo(ConnectionException.Reason.ADDRESS_UNRESOLVED);
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(() -> listen("203.0.113.7"))
                .withMessageContaining("no RDMA device has this address");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> manager.connect(InetSocketAddress.createUnresolved("nowhere.invalid", 9)))
                .withMessageContaining("nowhere.invalid");
    }

    @ParameterizedTest
    @MethodSource("ipv4Hosts")
    void rejectionCarriesItsPrivateData(String host) throws Exception {
        Listener listener = listen(host);
        Future<Connection> attempt = manager.connectAsync(listener.localAddress(), OPTIONS);
        ConnectionRequest request = listener.requests().await(PATIENCE).orElseThrow();
        request.reject(random(20, 1));

        assertThat(failure(attempt).reason()).isEqualTo(ConnectionException.Reason.REJECTED);
        assertThat(failure(attempt)).hasMessageNotContaining("28:");
        assertThat(failure(attempt).privateData()).startsWith(random(20, 1));
        assertThatIllegalStateException().isThrownBy(() -> request.reject(new byte[0]));
    }

    @ParameterizedTest
    @MethodSource("ipv4Hosts")
    void stalledPeerTimesOutAndHoldsUpNoOther(String host) throws Exception {
        Listener deaf = listen(host);
        Future<Connection> stalled = manager.connectAsync(deaf.localAddress(), OPTIONS);
        Future<Connection> hurried =
                manager.connectAsync(deaf.localAddress(), OPTIONS.withTimeout(Duration.ofSeconds(2)));
        Ends ends = connect(host);
        assertCarries(ends.client(), ends.server());

        assertThat(failure(hurried).reason()).isEqualTo(ConnectionException.Reason.TIMED_OUT);
        assertThat(stalled).isNotDone();
        deaf.close();
        assertThat(failure(stalled).reason())
                .isIn(ConnectionException.Reason.REJECTED, ConnectionException.Reason.ABORTED);
    }

    @Test
    void loopbackIsSaidToHaveNoDevice() {
        assertThat(failure(manager.connectAsync(at("127.0.0.1", 9), OPTIONS)))
                .hasMessageContaining("loopback")
                .extracting(ConnectionException::reason)
                .isEqualTo(ConnectionException.Reason.ADDRESS_UNRESOLVED);
    }

    @Test
    void closingTheRequestsFreesThePort() {
        Listener listener = listen("192.0.2.1");
        listener.requests().close();
        assertThat(manager.listen(listener.localAddress()).localAddress()).isEqualTo(listener.localAddress());
    }

    @Test
    void closedDomainIsNotReplacedByAnother() {
        Listener listener = listen("192.0.2.1");
        domain.close();
        assertThatExceptionOfType(ResourceClosedException.class)
                .isThrownBy(() -> manager.connect(listener.localAddress(), OPTIONS))
                .withMessageContaining("was given");
    }

    @Test
    void closingWakesAnAcceptorAndAConnector() throws Exception {
        Listener listener = listen("192.0.2.1");
        Future<Optional<Connection>> accepting = blocked(() -> listener.accept(PATIENCE));
        listener.close();
        assertThatThrownBy(() -> result(accepting)).hasCauseInstanceOf(ResourceClosedException.class);

        try (ConnectionManager other = ConnectionManager.open()) {
            Listener deaf = other.listen(at("192.0.2.1", 0));
            Future<Connection> connecting = manager.connectAsync(deaf.localAddress(), OPTIONS);
            deaf.requests().await(PATIENCE).orElseThrow();
            manager.close();
            assertThatThrownBy(() -> result(connecting)).hasCauseInstanceOf(ResourceClosedException.class);
        }
    }

    @Test
    void misuseIsRefusedAndUnusedEndpointsLeaveNothing() throws Exception {
        Listener listener = listen("192.0.2.1");
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(() -> manager.listen(listener.localAddress()))
                .withMessageContaining("listens there already");
        assertThatIllegalArgumentException().isThrownBy(() -> OPTIONS.withTimeout(Duration.ofSeconds(-1)));
        Route route = manager.resolve(listener.localAddress(), OPTIONS);
        RcQueuePair pair = route.rcQueuePair().create();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> route.connect(pair, OPTIONS.withPrivateData(new byte[57])))
                .withMessageContaining("from 0 to 56");
        route.close();
        route.close();
        assertThatExceptionOfType(ResourceClosedException.class).isThrownBy(() -> route.connect(pair, OPTIONS));
        listener.close();
        // On the model, every test ends by counting what is left.
        if (Rig.current() == Rig.VM) {
            assertThat(Program.shell("rdma resource show cm_id"))
                    .doesNotContain("pid " + ProcessHandle.current().pid());
        }
    }

    @Test
    void closingTheContextEndsItsConnections() throws Exception {
        try (ConnectionManager other = ConnectionManager.open();
                Listener listener = other.listen(at("192.0.2.1", 0), OPTIONS)) {
            Future<Connection> client = manager.connectAsync(listener.localAddress(), OPTIONS);
            Connection server = listener.accept(PATIENCE).orElseThrow();
            result(client);
            context.close();
            assertThat(result(server.disconnected())).isSameAs(server);
            assertThat(result(client).isConnected()).isFalse();
        }
    }
}
