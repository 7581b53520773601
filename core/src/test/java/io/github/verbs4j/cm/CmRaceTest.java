package io.github.verbs4j.cm;

import static io.github.verbs4j.testing.Hosts.at;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Context;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.testing.Fabric;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnFabric;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Closes each part of a connection at any moment of its handshake. Every attempt must end at once, for a reason that
 * its caller can expect, and leave nothing. Set {@code verbs4j.rounds} for a longer run.
 */
@OnRig(Rig.MODEL)
@Timeout(value = 30, unit = TimeUnit.MINUTES)
@Tag("one-path")
class CmRaceTest extends CmFixture {
    private static final int ROUNDS = Integer.getInteger("verbs4j.rounds", 100);
    private static final String HOST = "192.0.2.1";

    /** So long that an attempt which is left to time out fails the test first. */
    private static final CmOptions PATIENT = OPTIONS.withTimeout(PATIENCE.multipliedBy(2));

    private final Random random = new Random(1);
    private int objectsBefore;

    /** A context makes its shared completion channel on first use, and keeps it. */
    @BeforeEach
    void countObjects() {
        domain.rcQueuePair().create().close();
        objectsBefore = Model.liveObjects();
    }

    /** From 10 microseconds to 10 milliseconds, with each order of magnitude as likely as the next. */
    private void waitAWhile() {
        LockSupport.parkNanos((long) Math.pow(10, 4 + 3 * random.nextDouble()));
    }

    private static <T> Optional<T> outcome(Future<T> attempt) throws Exception {
        try {
            return Optional.ofNullable(result(attempt));
        } catch (CancellationException cancelled) {
            return Optional.empty();
        } catch (ExecutionException failed) {
            if (failed.getCause() instanceof ConnectionException
                    || failed.getCause() instanceof ResourceClosedException) {
                return Optional.empty();
            }
            throw failed;
        }
    }

    private void assertLeavesNothing() throws InterruptedException {
        eventually("everything is destroyed", () -> Model.liveObjects() == objectsBefore);
    }

    @ParameterizedTest
    @ValueSource(strings = {"client", "client's context", "attempt", "server", "server's context", "listener"})
    void closeAgainstConnectingAndAccepting(String victim) throws Exception {
        for (int round = 0; round < ROUNDS; round++) {
            try (Context near = Verbs.open(Rig.deviceName());
                    Context far = Verbs.open(Rig.deviceName());
                    ConnectionManager client = ConnectionManager.open(near.createProtectionDomain());
                    ConnectionManager server = ConnectionManager.open(far.createProtectionDomain())) {
                Listener listener = server.listen(at(HOST, 0), PATIENT);
                Future<Connection> accepting =
                        inBackground(() -> listener.accept(PATIENCE).orElseThrow());
                CompletableFuture<Connection> connecting = client.connectAsync(listener.localAddress(), PATIENT);
                waitAWhile();
                switch (victim) {
                    case "client" -> client.close();
                    case "client's context" -> near.close();
                    case "attempt" -> connecting.cancel(true);
                    case "server" -> server.close();
                    case "server's context" -> far.close();
                    default -> listener.close();
                }

                Optional<Connection> connected = outcome(connecting);
                listener.close();
                Optional<Connection> accepted = outcome(accepting);
                if (accepted.isEmpty()
                        || connected.isEmpty()
                        || !List.of("attempt", "listener").contains(victim)) {
                    for (Optional<Connection> end : List.of(connected, accepted)) {
                        if (end.isPresent()) {
                            assertThat(result(end.get().disconnected()).isConnected())
                                    .isFalse();
                        }
                    }
                }
            }
            assertLeavesNothing();
        }
    }

    @Test
    void bothEndsMayCloseAtOnce() throws Exception {
        for (int round = 0; round < ROUNDS; round++) {
            Ends ends = connect(HOST);
            Future<Connection> server = inBackground(() -> {
                ends.server().disconnect();
                ends.server().close();
                return result(ends.server().disconnected());
            });
            LockSupport.parkNanos(random.nextInt(200_000));
            ends.client().close();
            assertThat(result(ends.client().disconnected()).isConnected()).isFalse();
            assertThat(result(server).queuePair().isOpen()).isFalse();
            assertLeavesNothing();
        }
    }

    @Test
    void closingAListenerAnswersEveryWaitingClient() throws Exception {
        for (int round = 0; round < ROUNDS; round++) {
            List<Future<Connection>> attempts = new ArrayList<>();
            try (Listener listener = listen(HOST)) {
                for (int client = 0; client < 8; client++) {
                    attempts.add(manager.connectAsync(listener.localAddress(), PATIENT));
                }
                waitAWhile();
            }
            for (Future<Connection> attempt : attempts) {
                assertThat(outcome(attempt)).isEmpty();
            }
            assertLeavesNothing();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"manager", "server", "client"})
    @OnFabric(Fabric.USUAL)
    void closeAgainstLookingUpAndJoining(String victim) throws Exception {
        for (int round = 0; round < ROUNDS; round++) {
            try (ConnectionManager own = ConnectionManager.open(domain);
                    UdQueuePair server = domain.udQueuePair().create();
                    UdQueuePair client = domain.udQueuePair().create()) {
                Publication service = own.publish(at(HOST, 0), server, PATIENT);
                Future<Object> user = inBackground(() -> {
                    while (true) {
                        own.lookUp(service.localAddress(), client, PATIENT).close();
                        own.join(InetAddress.ofLiteral("239.4.5.6"), client, PATIENT)
                                .close();
                    }
                });
                waitAWhile();
                switch (victim) {
                    case "manager" -> own.close();
                    case "server" -> server.close();
                    default -> client.close();
                }
                assertThat(outcome(user)).isEmpty();
            }
            assertLeavesNothing();
        }
    }

    /** Returns whether it failed. */
    private boolean handshake() throws Exception {
        try (Listener listener = manager.listen(at(HOST, 0), PATIENT)) {
            Future<Optional<Connection>> accepting = inBackground(() -> listener.accept(PATIENCE));
            boolean failed = closeOrFail(manager.connectAsync(listener.localAddress(), PATIENT));
            listener.requests().close();
            try {
                result(accepting).orElseThrow().close();
            } catch (ExecutionException e) {
                assertThat(e).cause().isInstanceOfAny(VerbsException.class, ResourceClosedException.class);
            }
            return failed;
        } catch (VerbsException e) {
            assertThat(e).hasMessageContaining("ENOMEM");
            return true;
        }
    }

    private static boolean closeOrFail(Future<Connection> attempt) throws Exception {
        try {
            result(attempt).close();
            return false;
        } catch (ExecutionException e) {
            assertThat(e).cause().isInstanceOf(VerbsException.class);
            return true;
        }
    }

    /** The commands of both ends count, to the verbs and to the connection manager. */
    @Test
    void anyCommandOfAHandshakeMayFail() throws Exception {
        long start = Model.commandCount();
        assertThat(handshake()).isFalse();
        long commands = Model.commandCount() - start;
        int failures = 0;
        for (int nth = 1; nth <= commands; nth++) {
            Model.failCommand(nth, Model.ENOMEM);
            failures += handshake() ? 1 : 0;
            Model.failCommand(0, 0);
            assertLeavesNothing();
        }
        assertThat(failures).isGreaterThan(15);
    }
}
