package io.github.verbs4j.blocks;

import io.github.verbs4j.Access;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Resource;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.cm.ConnectionException;
import io.github.verbs4j.cm.Route;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.internal.support.Failures;
import io.github.verbs4j.internal.support.Undo;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** Makes a client's connections to one server, and opens its own device again when that has been reset. */
final class Dialer implements AutoCloseable {
    final InetSocketAddress address;

    private final CmOptions options;
    private final Handshake.Hello hello;
    private final LocalDevice.Settings settings;

    /** What was open before a reset, and still holds the caller's bytes. */
    private final List<LocalDevice> former = new CopyOnWriteArrayList<>();

    private volatile LocalDevice device;

    /** That of the server that answered first. */
    private OptionalLong fingerprint = OptionalLong.empty();

    /** The server's identity, once a ticket has told it. */
    private volatile long identity = Handshake.NO_TICKET;

    private long handshakeNanos;

    /** It takes over the device. */
    Dialer(
            InetSocketAddress address,
            CmOptions options,
            Handshake.Hello hello,
            LocalDevice.Settings settings,
            LocalDevice device) {
        this.address = address;
        this.options = options;
        this.hello = hello;
        this.settings = settings;
        this.device = device;
    }

    LocalDevice device() {
        return device;
    }

    /** How long the server took to accept the last connection. */
    long handshakeNanos() {
        return handshakeNanos;
    }

    /** Whether the server made this ticket. If so, later connections show that they have one. For any thread. */
    boolean recognises(Ticket ticket) {
        if (identity == Handshake.NO_TICKET && Handshake.fingerprint(ticket.server) == fingerprint.orElseThrow()) {
            identity = ticket.server;
        }
        return ticket.server == identity && identity != Handshake.NO_TICKET;
    }

    /** @throws BlockException if the peer refuses */
    Window connect() throws InterruptedException {
        return connect(options);
    }

    /**
     * Makes one attempt.
     *
     * @throws RuntimeException for which {@link #isFinal} tells whether another is of any use
     */
    Window reconnect(Deadline deadline) throws InterruptedException {
        CmOptions attempt = options.withTimeout(Duration.ofNanos(Math.max(0, deadline.remainingNanos())));
        if (device.watch.hasFailed()) {
            reopenDevice(attempt);
        }
        return connect(attempt);
    }

    /** Whether the server is known to have gone or to refuse this client, or the client has no device left. */
    static boolean isFinal(RuntimeException failure) {
        return switch (failure) {
            case BlockException refused ->
                !(refused.getCause() instanceof ConnectionException cause)
                        || Handshake.Refusal.parse(cause.privateData()).orElse(null) != Handshake.Refusal.NO_RESOURCES;
            case ConnectionException unanswered -> unanswered.reason() == ConnectionException.Reason.NO_LISTENER;
            default -> false;
        };
    }

    /** Whether the caller has closed the client's domain or context. */
    boolean isDomainClosed() {
        try {
            return !device.watch.hasFailed() && !device.group.isOpen();
        } catch (ResourceClosedException closed) {
            return true;
        }
    }

    private void reopenDevice(CmOptions attempt) throws InterruptedException {
        if (settings.domain() != null) {
            throw new BlockException(
                    BlockException.Reason.SERVER_LOST,
                    "the device of the client's given domain has failed. Open it again, and make a new client.",
                    device.watch.failure());
        }
        if (!former.contains(device)) {
            former.add(device);
        }
        device = LocalDevice.open(address, attempt, settings);
    }

    /** Closes what is left from before a reset, unless the caller still uses it. */
    void closeUnusedDevices() {
        for (LocalDevice old : former) {
            if (!old.isInUse()) {
                old.close();
            }
        }
        former.removeIf(LocalDevice::isClosed);
    }

    private Window connect(CmOptions attempt) throws InterruptedException {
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
                    .orElseThrow(() -> rejected("it is no block server", null));
            if (fingerprint.orElse(welcome.fingerprint()) != welcome.fingerprint()
                    || (shown != Handshake.NO_TICKET && !welcome.reachesExports())) {
                throw rejected("another server has taken its place, at which the old tickets are no good", null);
            }
            if (fingerprint.isEmpty()) {
                fingerprint = OptionalLong.of(welcome.fingerprint());
            }
            CompletableFuture<?> _ = connection.disconnected().thenRun(on.completions::wake);
            return undo.keep(new Window(connection, welcome, on.scratch));
        } catch (ConnectionException failure) {
            Optional<Handshake.Refusal> refusal = Handshake.Refusal.parse(failure.privateData());
            throw refusal.isPresent() ? rejected(refusal.get().meaning, failure) : failure;
        }
    }

    private static QueuePairBuilder<RcQueuePair> queuePair(LocalDevice on, Route route) {
        QueuePairBuilder<RcQueuePair> builder = on.group
                .domain()
                .rcQueuePair()
                .port(route.devicePort())
                .sendDepth(Window.DEPTH)
                .receiveDepth(1)
                .maxInline(0)
                .sendCompletions(on.completions);
        return on.readTarget == Access.LOCAL_WRITE ? builder.remoteAccess() : builder;
    }

    private BlockException rejected(String why, @Nullable Throwable cause) {
        return new BlockException(
                BlockException.Reason.REJECTED, "Cannot connect to the block server at " + address + ": " + why, cause);
    }

    @Override
    public void close() {
        Failures failures = new Failures();
        failures.run(device::close);
        former.forEach(old -> failures.run(old::close));
        failures.throwIfAny();
    }
}
