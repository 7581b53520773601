package io.github.verbs4j.blocks;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Resource;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.cm.ConnectionException;
import io.github.verbs4j.cm.ConnectionRequest;
import io.github.verbs4j.cm.Listener;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.internal.support.Undo;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Accepts a server's clients, and drops those that have gone. */
final class Sessions implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger("io.github.verbs4j.blocks");
    private static final Duration SWEEP_INTERVAL = Duration.ofMillis(250);

    private final Listener listener;
    private final ResourceGroup owner;
    private final long identity;
    private final BiPredicate<InetSocketAddress, byte[]> admits;
    private final CmOptions options;

    /** A session is here from before its client can send a request until after it no longer can. */
    private final Set<Session> open = ConcurrentHashMap.newKeySet();

    private final Map<Long, Session> newestOfClient = new ConcurrentHashMap<>();

    Sessions(
            Listener listener,
            ResourceGroup owner,
            long identity,
            BiPredicate<InetSocketAddress, byte[]> admits,
            CmOptions options) {
        this.listener = listener;
        this.owner = owner;
        this.identity = identity;
        this.admits = admits;
        this.options = options;
    }

    void start() {
        Thread.ofPlatform().name("verbs4j-block-server").daemon().start(this::run);
    }

    int count() {
        return open.size();
    }

    private void run() {
        Deadline sweep = Deadline.after(SWEEP_INTERVAL);
        while (true) {
            try {
                listener.requests().await(sweep.remaining()).ifPresent(this::answerApart);
                if (sweep.remainingNanos() <= 0) {
                    sweep = Deadline.after(SWEEP_INTERVAL);
                    endWhere(Session::hasFallenSilent);
                }
            } catch (ResourceClosedException | InterruptedException stopped) {
                return;
            } catch (VerbsException | VirtualMachineError failure) {
                Background.pause();
            }
        }
    }

    /** On a thread of its own, since the server's rule of admission may block, and so may a client. */
    private void answerApart(ConnectionRequest request) {
        try (Undo undo = new Undo()) {
            undo.add(request::close);
            Thread _ = undo.keep(Thread.startVirtualThread(() -> answer(request)));
        }
    }

    private void answer(ConnectionRequest request) {
        try (request) {
            Handshake.Hello hello = Handshake.Hello.parse(request.privateData()).orElse(null);
            if (hello == null) {
                request.reject(Handshake.Refusal.OTHER_PROTOCOL.toBytes());
            } else if (!isAdmitted(request, hello)) {
                request.reject(Handshake.Refusal.NOT_ADMITTED.toBytes());
            } else if (!request.domain().equals(owner.domain())) {
                request.reject(Handshake.Refusal.OTHER_DEVICE.toBytes());
            } else {
                accept(request, hello);
            }
        } catch (ConnectionException | ResourceClosedException | InterruptedException gone) {
            // The client has given up, or the server is closing.
        } catch (RuntimeException | VirtualMachineError failure) {
            LOG.warn("The block server could not accept {}", request.remoteAddress(), failure);
        }
    }

    private boolean isAdmitted(ConnectionRequest request, Handshake.Hello hello) {
        try {
            return admits.test(request.remoteAddress(), hello.credential());
        } catch (RuntimeException failure) {
            LOG.warn("The rule of admission failed for {}, who is refused", request.remoteAddress(), failure);
            return false;
        }
    }

    private void accept(ConnectionRequest request, Handshake.Hello hello) throws InterruptedException {
        try (Undo undo = new Undo()) {
            Session session = prepare(request, hello, undo);
            undo.add(() -> end(session, hello.client()));
            open.add(session);
            // The client will repeat its unfinished puts, and a straggler must not land after its repetition.
            Session previous = newestOfClient.put(hello.client(), session);
            if (previous != null) {
                previous.close();
            }
            byte[] welcome = new Handshake.Welcome(identity, session.board.remoteBuffer()).toBytes();
            Connection connection = request.accept(session.pair, options.withPrivateData(welcome));
            CompletableFuture<?> _ = undo.keep(connection.disconnected().thenRun(() -> end(session, hello.client())));
        }
    }

    private Session prepare(ConnectionRequest request, Handshake.Hello hello, Undo undo) {
        try {
            MemoryRegion board = undo.acquire(
                    () -> owner.domain().allocate(Board.BYTES, Access.REMOTE_READ, Access.REMOTE_WRITE),
                    Resource::close);
            RcQueuePair pair = undo.acquire(
                    request.rcQueuePair()
                            .sendDepth(1)
                            .receiveDepth(1)
                            .remoteAccess(Access.REMOTE_READ, Access.REMOTE_WRITE)::create,
                    Resource::close);
            return new Session(owner.adopt(pair), owner.adopt(board), hello.peerTimeout());
        } catch (VerbsException failure) {
            request.reject(Handshake.Refusal.NO_RESOURCES.toBytes());
            throw failure;
        }
    }

    private void end(Session session, long client) {
        session.close();
        open.remove(session);
        newestOfClient.remove(client, session);
    }

    /** Their clients connect again, if they are still there. */
    void endWhere(Predicate<Session> condition) {
        for (Session session : open.stream().filter(condition).toList()) {
            session.close();
            open.remove(session);
        }
    }

    /** Stops listening first, so that a client that tries to connect again learns at once that the server has gone. */
    @Override
    public void close() {
        listener.close();
        endWhere(_ -> true);
    }
}
