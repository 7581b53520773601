package io.github.verbs4j.stream.internal.pairing;

import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Undo;
import io.github.verbs4j.stream.internal.Counters;
import io.github.verbs4j.stream.internal.Lease;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Accepts a TCP port's connections, by RDMA from the clients that ask for that, and as they are from the others.
 *
 * <p>A client's connect must not wait for the server's accept, so connections are taken from the kernel in the
 * background, up to the backlog. Any thread may use it.
 */
public final class DualListener {
    /** With a stream, {@code tcp} is spent, and only holds the socket options. */
    public record Accepted(SocketChannel tcp, @Nullable StreamSocket rdma) {
        public void discard() {
            PairingLoop.reset(tcp);
            if (rdma != null) {
                rdma.close(0);
            }
        }
    }

    /** The listener can only be an ordinary one. */
    public static final class Unavailable extends Exception {
        private static final long serialVersionUID = 1;

        public final Fallback reason;

        private Unavailable(Fallback reason) {
            super(reason.explanation());
            this.reason = reason;
        }
    }

    private final PairingLoop loop;
    private final Policy policy;
    private final Lease lease;
    private final SidePort side;
    private final Invitations invitations;

    // Only the loop uses these.
    private final Undo atClose = new Undo();
    private final Map<SocketChannel, Arrival> arrivals = new HashMap<>();

    // This object's lock guards the rest.
    private final Queue<Accepted> ready = new ArrayDeque<>();
    private Runnable onReady = () -> {};
    private int backlog;

    /** Why the kernel could not give a connection, such as a lack of descriptors. */
    private @Nullable IOException failure;

    /** The listener's key, while it is not watched because the user is behind. */
    private @Nullable SelectionKey paused;

    private boolean closed;

    private DualListener(InetSocketAddress local, Policy policy) throws IOException {
        this.policy = policy;
        loop = PairingLoop.get();
        try (Undo undo = new Undo()) {
            undo.add(atClose::close);
            lease = atClose.acquire(Host::lease, Lease::close);
            // The first look opens the devices, which the answer to a claim must not wait for.
            List<?> _ = lease.localAddresses();
            side = new SidePort(loop, lease, local, policy);
            atClose.add(side::close);
            invitations = Invitations.join(loop);
            atClose.add(invitations::leave);
            DualListener _ = undo.keep(this);
        }
    }

    /**
     * Takes the side port. Do so before the TCP port listens, or a client that comes in between stays on TCP.
     *
     * @param isShared whether the port has {@code SO_REUSEPORT}, so that a claimed connection may go to another listener
     * @throws BindException in place of {@link Unavailable}, if the options require RDMA
     */
    public static DualListener open(InetSocketAddress local, boolean isShared, Policy policy)
            throws Unavailable, BindException {
        if (!policy.choosesPort(local.getPort())) {
            throw new Unavailable(Fallback.NOT_CHOSEN);
        }
        Fallback reason;
        try {
            if (!isShared) {
                return new DualListener(local, policy);
            }
            reason = Fallback.SHARED_PORT;
        } catch (BindException taken) {
            reason = Fallback.SHARED_PORT;
        } catch (IOException | VerbsException unusable) {
            reason = Fallback.NO_DEVICE;
        }
        if (policy.requiresRdma()) {
            throw new BindException("Cannot listen on " + local + ": RDMA is required, but " + reason.explanation());
        }
        throw new Unavailable(reason);
    }

    /**
     * Takes over a channel that listens and does not block, and closes it when it is closed itself.
     *
     * @param listener is run on any thread when {@link #poll} has something new, and must not block
     */
    public void serve(ServerSocketChannel tcp, int wantedBacklog, Runnable listener) {
        synchronized (this) {
            backlog = wantedBacklog;
            onReady = listener;
        }
        loop.executeAndWait(() -> {
            atClose.add(() -> loop.close(tcp));
            try {
                SelectionKey key = loop.watch(tcp, SelectionKey.OP_ACCEPT, () -> {});
                key.attach((Runnable) () -> acceptFrom(tcp, key));
                side.start();
            } catch (IOException closedAlready) {
                fail(closedAlready);
            }
        });
    }

    private void acceptFrom(ServerSocketChannel tcp, SelectionKey key) {
        try {
            SocketChannel next = pauseIfBehind(key) ? null : tcp.accept();
            if (next != null) {
                arrived(next);
            }
        } catch (IOException shortage) {
            fail(shortage);
        }
    }

    /** Linux too holds one more than the backlog. */
    private synchronized boolean pauseIfBehind(SelectionKey key) {
        if (ready.size() > backlog || failure != null) {
            paused = key.interestOps(0);
        }
        return paused != null;
    }

    private void arrived(SocketChannel tcp) {
        if (!side.takeClaim((InetSocketAddress) tcp.socket().getRemoteSocketAddress())) {
            offer(new Accepted(tcp, null));
            return;
        }
        Arrival arrival = new Arrival(loop, tcp, invitations, lease.localAddresses(), accepted -> {
            arrivals.remove(tcp);
            if (accepted != null) {
                offer(accepted);
            }
        });
        arrivals.put(tcp, arrival);
        arrival.start();
    }

    private void offer(Accepted accepted) {
        if (accepted.rdma == null) {
            if (policy.requiresRdma() && policy.choosesPeer(accepted.tcp.socket().getInetAddress())) {
                Counters.ALL.countRefusal();
                accepted.discard();
                return;
            }
            Fallback obstacle = Host.recentObstacle();
            (obstacle == null ? Fallback.PEER_CHOSE_TCP : obstacle).count();
        }
        announce(() -> ready.add(accepted));
    }

    private void fail(IOException cause) {
        announce(() -> failure = cause);
    }

    private void announce(Runnable change) {
        Runnable listener;
        synchronized (this) {
            change.run();
            listener = onReady;
        }
        listener.run();
    }

    /** Whether {@link #poll} would give or throw something. */
    public synchronized boolean isReady() {
        return !ready.isEmpty() || failure != null || closed;
    }

    /** The next connection, or null if none is waiting. */
    public synchronized @Nullable Accepted poll() throws IOException {
        if (closed) {
            throw new ClosedChannelException();
        }
        resume();
        IOException cause = failure;
        if (ready.isEmpty() && cause != null) {
            failure = null;
            throw cause;
        }
        return ready.poll();
    }

    private void resume() {
        SelectionKey key = paused;
        paused = null;
        if (key != null) {
            loop.execute(() -> {
                if (key.isValid()) {
                    key.interestOps(SelectionKey.OP_ACCEPT);
                }
            });
        }
    }

    /** Frees the ports before it returns, and resets the connections that have not been taken. */
    public void close() {
        loop.executeAndWait(() -> {
            List.copyOf(arrivals.values()).forEach(Arrival::abandon);
            announce(() -> {
                closed = true;
                ready.forEach(Accepted::discard);
                ready.clear();
            });
            atClose.close();
        });
    }
}
