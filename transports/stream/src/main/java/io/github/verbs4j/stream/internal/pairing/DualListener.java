package io.github.verbs4j.stream.internal.pairing;

import static java.util.Objects.requireNonNull;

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

    /** What takes claims and makes streams. */
    private record RdmaSide(Lease lease, SidePort port, Invitations invitations) {}

    private final Policy policy;
    private @Nullable RdmaSide rdma;

    /** Why there is no {@link #rdma}, unless the agent has that part. */
    private @Nullable Fallback whyTcpOnly;

    private volatile @Nullable PairingLoop loop;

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

    private DualListener(Policy policy) {
        this.policy = policy;
    }

    /**
     * Takes the side port. Do so before the TCP port listens, or a client that comes in between stays on TCP.
     *
     * @param isShared whether the port has {@code SO_REUSEPORT}, so that a claimed connection may go to another
     *     listener
     * @throws BindException if the options require RDMA, and there can be none
     */
    public static DualListener open(InetSocketAddress local, boolean isShared, Policy policy) throws BindException {
        DualListener listener = new DualListener(policy);
        if (!policy.choosesPort(local.getPort())) {
            listener.whyTcpOnly = Fallback.NOT_CHOSEN;
            return listener;
        }
        Fallback reason = isShared ? Fallback.SHARED_PORT : listener.openRdmaSide(local);
        if (reason != null && policy.requiresRdma()) {
            throw new BindException("Cannot listen on " + local + ": RDMA is required, but " + reason.explanation());
        }
        listener.whyTcpOnly = reason;
        return listener;
    }

    /** One that passes every connection on as it is. */
    public static DualListener leavingChoiceToAgent() {
        return new DualListener(Policy.parse(""));
    }

    /** Returns why it could not. */
    private @Nullable Fallback openRdmaSide(InetSocketAddress local) {
        try (Undo undo = new Undo()) {
            undo.add(atClose::close);
            Lease lease = atClose.acquire(Host::lease, Lease::close);
            // The first look opens the devices, which the answer to a claim must not wait for.
            List<?> _ = lease.localAddresses();
            SidePort port = new SidePort(loop(), lease, local, policy);
            atClose.add(port::close);
            Invitations invitations = Invitations.join(loop());
            atClose.add(invitations::leave);
            Peers.forgetPort(local.getPort());
            rdma = undo.keep(new RdmaSide(lease, port, invitations));
            return null;
        } catch (BindException taken) {
            return Fallback.SHARED_PORT;
        } catch (IOException | RuntimeException unusable) {
            return Fallback.NO_DEVICE;
        }
    }

    private PairingLoop loop() throws IOException {
        PairingLoop shared = PairingLoop.get();
        loop = shared;
        return shared;
    }

    /** If not null, an ordinary listener would do as well, and this one holds nothing until it serves. */
    public @Nullable Fallback whyTcpOnly() {
        return whyTcpOnly;
    }

    /**
     * Takes over a channel that listens and does not block, and closes it when it is closed itself.
     *
     * @param listener is run on any thread when {@link #poll} has something new, and must not block
     */
    public void serve(ServerSocketChannel tcp, int wantedBacklog, Runnable listener) throws IOException {
        PairingLoop pairing = loop();
        synchronized (this) {
            backlog = wantedBacklog;
            onReady = listener;
        }
        pairing.executeAndWait(() -> {
            atClose.add(() -> pairing.close(tcp));
            try {
                SelectionKey key = pairing.watch(tcp, SelectionKey.OP_ACCEPT, () -> {});
                key.attach((Runnable) () -> acceptFrom(tcp, key));
                if (rdma != null) {
                    rdma.port.start();
                }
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
        if (rdma == null
                || !rdma.port.takeClaim((InetSocketAddress) tcp.socket().getRemoteSocketAddress())) {
            offer(new Accepted(tcp, null));
            return;
        }
        Arrival arrival =
                new Arrival(requireNonNull(loop), tcp, rdma.invitations, rdma.lease.localAddresses(), accepted -> {
                    arrivals.remove(tcp);
                    if (accepted != null) {
                        offer(accepted);
                    }
                });
        arrivals.put(tcp, arrival);
        arrival.start();
    }

    private void offer(Accepted accepted) {
        if (whyTcpOnly != null) {
            whyTcpOnly.count();
        } else if (rdma != null && accepted.rdma == null) {
            if (policy.requiresRdma()
                    && policy.choosesPeer(accepted.tcp.socket().getInetAddress())) {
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
            requireNonNull(loop).execute(() -> {
                if (key.isValid()) {
                    key.interestOps(SelectionKey.OP_ACCEPT);
                }
            });
        }
    }

    /** Frees the ports before it returns, and resets the connections that have not been taken. */
    public void close() {
        PairingLoop pairing = loop;
        if (pairing == null) {
            return;
        }
        pairing.executeAndWait(() -> {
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
