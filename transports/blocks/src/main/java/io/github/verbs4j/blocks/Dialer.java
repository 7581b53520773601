package io.github.verbs4j.blocks;

import io.github.verbs4j.Access;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Resource;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.cm.ConnectionException;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.cm.Route;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.internal.support.Undo;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Makes a client's connections, which all complete on one queue, and owns what they share. */
final class Dialer implements AutoCloseable {
    final InetSocketAddress address;
    final ResourceGroup group;
    final CompletionQueue completions;

    /** What the target of a read needs. On iWARP the answer to a read is a write by the peer. */
    final Access readTarget;

    private final ConnectionManager manager;
    private final CmOptions options;
    private final MemoryRegion scratch;

    /** The identity of the server that answered first. */
    private OptionalLong server = OptionalLong.empty();

    /** {@code first} tells the device. The dialer takes over the manager and the group. */
    Dialer(ConnectionManager manager, ResourceGroup group, Route first, CmOptions options) {
        this.manager = manager;
        this.group = group;
        this.options = options;
        address = first.remoteAddress();
        readTarget = first.transport() == Transport.IWARP ? Access.REMOTE_WRITE : Access.LOCAL_WRITE;
        completions = group.adopt(group.context().completionQueue(Window.DEPTH).create());
        scratch = group.adopt(group.domain().allocate(Window.SCRATCH_BYTES, readTarget));
    }

    long server() {
        return server.orElseThrow();
    }

    /** @throws BlockException if the peer refuses, or is not the server that it was */
    Window connect(Route route) throws InterruptedException {
        return connect(route, options);
    }

    /** Tries until the deadline, unless an answer shows that the server has gone for good. */
    Window reconnect(Deadline deadline) throws InterruptedException {
        while (true) {
            try (Route route = manager.resolve(address, within(deadline))) {
                return connect(route, within(deadline));
            } catch (ConnectionException failure) {
                if (failure.reason() == ConnectionException.Reason.NO_LISTENER || deadline.remainingNanos() <= 0) {
                    throw failure;
                }
                Thread.sleep(Duration.ofMillis(50));
            }
        }
    }

    private CmOptions within(Deadline deadline) {
        return options.withTimeout(Duration.ofNanos(Math.max(0, deadline.remainingNanos())));
    }

    private Window connect(Route route, CmOptions attempt) throws InterruptedException {
        QueuePairBuilder<RcQueuePair> builder = group.domain()
                .rcQueuePair()
                .port(route.devicePort())
                .sendDepth(Window.DEPTH)
                .receiveDepth(1)
                .maxInline(0)
                .sendCompletions(completions);
        if (readTarget == Access.LOCAL_WRITE) {
            builder.remoteAccess();
        }
        try (Undo undo = new Undo()) {
            Connection connection = route.connect(undo.acquire(builder::create, Resource::close), attempt);
            Handshake.Welcome welcome = Handshake.Welcome.parse(connection.privateData())
                    .orElseThrow(() -> rejected("it is no block server", null));
            if (server.orElse(welcome.server()) != welcome.server()) {
                throw rejected("another server has taken its place, at which the old tickets are no good", null);
            }
            server = OptionalLong.of(welcome.server());
            CompletableFuture<?> _ = connection.disconnected().thenRun(completions::wake);
            return undo.keep(new Window(connection, welcome.board(), scratch));
        } catch (ConnectionException failure) {
            Optional<Handshake.Refusal> refusal = Handshake.Refusal.parse(failure.privateData());
            throw refusal.isPresent() ? rejected(refusal.get().meaning, failure) : failure;
        }
    }

    private BlockException rejected(String why, @Nullable Throwable cause) {
        return new BlockException(
                BlockException.Reason.REJECTED, "Cannot connect to the block server at " + address + ": " + why, cause);
    }

    @Override
    public void close() {
        try (ConnectionManager _ = manager) {
            group.close();
        }
    }
}
