package io.github.verbs4j.blocks.internal.client;

import io.github.verbs4j.Access;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Resource;
import io.github.verbs4j.blocks.internal.client.ExceptionFactory.Reason;
import io.github.verbs4j.blocks.internal.protocol.Handshake;
import io.github.verbs4j.blocks.internal.protocol.TicketFields;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.cm.ConnectionException;
import io.github.verbs4j.cm.Route;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.internal.support.Failures;
import io.github.verbs4j.internal.support.Undo;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** Makes a client's connections to one server, and opens its own device again when that has been reset. */
final class Connector implements AutoCloseable {
    final InetSocketAddress address;

    private final ClientSettings settings;
    private final Handshake.Hello hello;

    /** The devices from before a reset, which stay open while the caller has blocks or regions there. */
    private final List<LocalDevice> former = new CopyOnWriteArrayList<>();

    private volatile LocalDevice device;

    /** The fingerprint of the first server that answered. Later connections must reach the same one. */
    private OptionalLong fingerprint = OptionalLong.empty();

    /** The server's identity, once a ticket has told it. */
    private volatile long identity = Handshake.NO_TICKET;

    private long handshakeNanos;

    /** Whether the server has refused this client for a reason that will not pass, or no device can be opened. */
    private boolean isRefusedForGood;

    /** It takes over the device. */
    Connector(InetSocketAddress address, ClientSettings settings, LocalDevice device) {
        this.address = address;
        this.settings = settings;
        this.device = device;
        hello = new Handshake.Hello(
                new SecureRandom().nextLong(), Handshake.NO_TICKET, settings.peerTimeout(), settings.credential());
    }

    LocalDevice device() {
        return device;
    }

    /** How long the server took to accept the last connection. */
    long handshakeNanos() {
        return handshakeNanos;
    }

    /** Whether the server made this ticket. If so, later connections show that they have one. For any thread. */
    boolean recognises(TicketFields ticket) {
        if (identity == Handshake.NO_TICKET && Handshake.fingerprint(ticket.server()) == fingerprint.orElseThrow()) {
            identity = ticket.server();
        }
        return ticket.server() == identity && identity != Handshake.NO_TICKET;
    }

    /** Makes the first connection. */
    RequestWindow connect() throws InterruptedException {
        return connect(settings.options());
    }

    /**
     * Makes one attempt.
     *
     * @throws RuntimeException for which {@link #isFinal} tells whether another is of any use
     */
    RequestWindow reconnect(Deadline deadline) throws InterruptedException {
        CmOptions attempt = settings.options().withTimeout(Duration.ofNanos(Math.max(0, deadline.remainingNanos())));
        if (device.hasFailed()) {
            reopenDevice(attempt);
        }
        return connect(attempt);
    }

    /** Whether the server is known to have gone or to refuse this client, or the client has no device left. */
    boolean isFinal(RuntimeException failure) {
        return isRefusedForGood
                || (failure instanceof ConnectionException unanswered
                        && unanswered.reason() == ConnectionException.Reason.NO_LISTENER);
    }

    /** Whether the caller has closed the client's domain or context. */
    boolean isDomainClosed() {
        return !device.hasFailed() && !device.group.isOpen();
    }

    private void reopenDevice(CmOptions attempt) throws InterruptedException {
        if (settings.domain() != null) {
            isRefusedForGood = true;
            String message =
                    "the device of the client's given domain has failed. Open it again, and make a new client.";
            throw settings.exceptions().create(Reason.SERVER_LOST, message, null);
        }
        if (!former.contains(device)) {
            former.add(device);
        }
        device = LocalDevice.open(address, attempt, settings);
    }

    /** Closes what is left from before a reset, unless the caller still uses it. */
    void closeUnusedDevices() {
        if (former.isEmpty()) {
            return;
        }
        for (LocalDevice old : former) {
            if (!old.isInUse()) {
                old.close();
            }
        }
        former.removeIf(LocalDevice::isClosed);
    }

    private RequestWindow connect(CmOptions attempt) throws InterruptedException {
        LocalDevice on = device;
        long shown = identity;
        try (Route route = on.manager.resolve(address, attempt);
                Undo undo = new Undo()) {
            RcQueuePair pair = undo.acquire(queuePair(on, route)::create, Resource::close);
            long start = System.nanoTime();
            Connection connection = route.connect(
                    pair, attempt.withPrivateData(hello.withServer(shown).toBytes()));
            handshakeNanos = System.nanoTime() - start;
            Handshake.Welcome welcome = Handshake.Welcome.parse(connection.privateData())
                    .orElseThrow(() -> rejected("it is no block server", true, null));
            if (fingerprint.orElse(welcome.fingerprint()) != welcome.fingerprint()
                    || (shown != Handshake.NO_TICKET && !welcome.reachesExports())) {
                throw rejected("another server has taken its place, at which the old tickets are no good", true, null);
            }
            if (fingerprint.isEmpty()) {
                fingerprint = OptionalLong.of(welcome.fingerprint());
            }
            CompletableFuture<?> _ = connection.disconnected().thenRun(on.worker::signal);
            return undo.keep(new RequestWindow(connection, welcome, on.scratch));
        } catch (ConnectionException failure) {
            Handshake.Refusal refusal =
                    Handshake.Refusal.parse(failure.privateData()).orElseThrow(() -> failure);
            throw rejected(refusal.meaning, refusal != Handshake.Refusal.NO_RESOURCES, failure);
        }
    }

    private static QueuePairBuilder<RcQueuePair> queuePair(LocalDevice on, Route route) {
        QueuePairBuilder<RcQueuePair> builder = on.group
                .domain()
                .rcQueuePair()
                .port(route.devicePort())
                .sendDepth(RequestWindow.DEPTH)
                .receiveDepth(1)
                .maxInline(0)
                .worker(on.worker);
        return on.readTargetAccess == Access.LOCAL_WRITE ? builder.remoteAccess() : builder;
    }

    private RuntimeException rejected(String why, boolean forGood, @Nullable Throwable cause) {
        isRefusedForGood = forGood;
        String message = "Cannot connect to the block server at " + address + ": " + why;
        return settings.exceptions().create(Reason.REJECTED, message, cause);
    }

    @Override
    public void close() {
        Failures failures = new Failures();
        failures.run(device::close);
        former.forEach(old -> failures.run(old::close));
        failures.throwIfAny();
    }
}
