package io.github.verbs4j.stream.internal.pairing;

import io.github.verbs4j.stream.internal.Settings;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Decides, in the background, whether a user's socket connects by RDMA or by TCP. The socket is touched only in
 * {@link #start} and {@link #finish}, during which the caller keeps it open.
 */
public final class Dial {
    /** The user's TCP socket, which is not connected. */
    public interface UserSocket {
        /** Null unless it is bound. */
        @Nullable
        InetSocketAddress localAddress() throws IOException;

        /** Sets {@code SO_REUSEADDR}, and returns what it was. */
        boolean reuseAddress(boolean on) throws IOException;

        void bind(InetSocketAddress address) throws IOException;
    }

    private final UserSocket socket;
    private final InetSocketAddress peer;
    private final Policy policy;
    private final CompletableFuture<Attempt.Outcome> outcome;
    private final @Nullable Attempt attempt;

    /** The user's own {@code SO_REUSEADDR}, while that is overridden. */
    private @Nullable Boolean usersReuse;

    private boolean isTaken;

    private Dial(UserSocket socket, InetSocketAddress peer, Settings settings, Policy policy) throws IOException {
        this.socket = socket;
        this.peer = peer;
        this.policy = policy;
        Fallback reason = reasonNotToTry();
        PairingLoop loop = reason == null ? loop() : null;
        if (loop == null) {
            attempt = null;
            outcome =
                    CompletableFuture.completedFuture(new Attempt.UseTcp(reason == null ? Fallback.NO_DEVICE : reason));
            return;
        }
        InetSocketAddress bound = socket.localAddress();
        attempt = new Attempt(loop, peer, bound, settings, policy);
        outcome = attempt.outcome;
        usersReuse = bound == null ? null : socket.reuseAddress(true);
        attempt.start();
    }

    /** {@code peer} is resolved, and no wildcard. */
    public static Dial start(UserSocket socket, InetSocketAddress peer, Settings settings, Policy policy)
            throws IOException {
        return new Dial(socket, peer, settings, policy);
    }

    private @Nullable Fallback reasonNotToTry() {
        if (!policy.choosesPort(peer.getPort()) || !policy.choosesPeer(peer.getAddress())) {
            return Fallback.NOT_CHOSEN;
        }
        if (policy.requiresRdma()) {
            return null;
        }
        Fallback reason = Host.recentObstacle();
        reason = reason == null ? Peers.reasonForTcp(peer) : reason;
        if (reason == null && policy.asksOnlyNeighbours() && !isNeighbour()) {
            Peers.avoid(peer, Fallback.NOT_CHOSEN, Duration.ofMinutes(1));
            return Fallback.NOT_CHOSEN;
        }
        return reason;
    }

    private static @Nullable PairingLoop loop() {
        try {
            return PairingLoop.get();
        } catch (IOException outOfDescriptors) {
            return null;
        }
    }

    private boolean isNeighbour() {
        try {
            return Peers.isNeighbour(peer.getAddress());
        } catch (SocketException noInterfaces) {
            return false;
        }
    }

    /** If not, it has been decided for TCP from the start. */
    public boolean isTrying() {
        return attempt != null;
    }

    public boolean isDecided() {
        return outcome.isDone();
    }

    /** {@code listener} is run on any thread, and must not block. */
    public void whenDecided(Runnable listener) {
        CompletableFuture<?> _ = outcome.thenRun(listener);
    }

    /** Settles for TCP soon, so that it can still connect within the user's timeout. */
    public void hurry() {
        if (attempt != null && !policy.requiresRdma()) {
            attempt.giveUp();
        }
    }

    /**
     * Once it is decided: gives the connection, and binds the socket to its address. With null, the caller connects the
     * socket, and tells how that went with {@link #tcpConnected} or {@link #tcpFailed}.
     *
     * @throws ConnectException if the options require RDMA, and there is none
     */
    public @Nullable StreamSocket finish() throws IOException {
        Attempt.Outcome decision = outcome.resultNow();
        try {
            if (decision instanceof Attempt.Paired paired) {
                return adopt(paired);
            }
        } finally {
            if (usersReuse != null) {
                socket.reuseAddress(usersReuse);
            }
        }
        if (policy.requiresRdma() && reason() != Fallback.NOT_CHOSEN) {
            throw new ConnectException("Connection refused: RDMA is required, but " + reason().explanation());
        }
        return null;
    }

    /** While the socket holds the port, no other connection can have the same addresses. */
    private StreamSocket adopt(Attempt.Paired paired) throws IOException {
        InetSocketAddress local = (InetSocketAddress) paired.tcp().getLocalAddress();
        if (usersReuse == null) {
            usersReuse = socket.reuseAddress(true);
            try {
                socket.bind(local);
            } catch (BindException takenMeanwhile) {
                // The connection works all the same, and the server has it already.
            }
        }
        if (!take()) {
            throw new SocketException("Socket closed");
        }
        PairingLoop.reset(paired.tcp());
        return new StreamSocket(paired.stream(), local, peer);
    }

    /** Whether the caller is the first to ask for the outcome, and so owns it. */
    private synchronized boolean take() {
        boolean isFirst = !isTaken;
        isTaken = true;
        return isFirst;
    }

    private Fallback reason() {
        return ((Attempt.UseTcp) outcome.resultNow()).reason();
    }

    public void tcpConnected() {
        reason().count();
    }

    /** Nothing listened, so the try has told nothing of whoever listens next. */
    public void tcpFailed() {
        Peers.forget(peer);
    }

    /** Gives the attempt up, from any thread. A connection that {@link #finish} has given is the caller's. */
    public void cancel() {
        if (attempt != null && take()) {
            attempt.giveUp();
            CompletableFuture<?> _ = outcome.thenAccept(decision -> {
                if (decision instanceof Attempt.Paired paired) {
                    paired.discard();
                }
            });
        }
    }
}
