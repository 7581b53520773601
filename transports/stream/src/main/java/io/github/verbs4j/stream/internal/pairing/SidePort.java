package io.github.verbs4j.stream.internal.pairing;

import io.github.verbs4j.cm.ConnectionRequest;
import io.github.verbs4j.cm.Listener;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.stream.internal.Lease;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SelectionKey;
import java.util.LinkedHashMap;
import java.util.SequencedMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A listener's side port, which answers {@link Claim}s by UDP and by RDMA, and keeps those that it has said yes to. */
final class SidePort {
    private static final int MOST_CLAIMS = 1 << 14;

    /** A claimed connection may wait in the kernel's backlog for as long as its client does. */
    private static final long CLAIM_NANOS = TimeUnit.SECONDS.toNanos(30);

    private final PairingLoop loop;
    private final Lease lease;
    private final Policy policy;
    private final int tcpPort;
    private final DatagramChannel datagrams;
    private final @Nullable Listener requests;

    /** When each was made, the oldest first. This object's lock guards it. */
    private final SequencedMap<InetSocketAddress, Long> claims = new LinkedHashMap<>();

    /** It takes the TCP listener's own address, so it can be reached from nowhere else. */
    SidePort(PairingLoop loop, Lease lease, InetSocketAddress tcp, Policy policy) throws IOException {
        this.loop = loop;
        this.lease = lease;
        this.policy = policy;
        tcpPort = tcp.getPort();
        InetSocketAddress side = new InetSocketAddress(tcp.getAddress(), Claim.sidePort(tcpPort));
        datagrams = DatagramChannel.open();
        try {
            datagrams.bind(side).configureBlocking(false);
            requests = listenByRdma(side);
        } catch (IOException | RuntimeException | Error failure) {
            datagrams.close();
            throw failure;
        }
    }

    private @Nullable Listener listenByRdma(InetSocketAddress side) {
        try {
            return side.getAddress().isLoopbackAddress() ? null : lease.manager.listen(side);
        } catch (VerbsException noDevicesAddress) {
            return null;
        }
    }

    /** On the loop, once the TCP port listens. */
    void start() throws IOException {
        loop.watch(datagrams, SelectionKey.OP_READ, this::answerDatagram);
        if (requests != null) {
            requests.requests().listen(this::answerRequest, Background.commands());
        }
    }

    /** An answer is no larger than its question, so it cannot amplify an attack on a third party. */
    private void answerDatagram() {
        ByteBuffer question = ByteBuffer.allocate(Claim.BYTES);
        try {
            if (datagrams.receive(question) instanceof InetSocketAddress sender) {
                datagrams.send(ByteBuffer.wrap(answer(question.flip(), sender.getAddress())), sender);
            }
        } catch (IOException strayOrUnanswerable) {
            // A client asks again.
        }
    }

    private void answerRequest(ConnectionRequest request) {
        try (request) {
            request.reject(answer(
                    ByteBuffer.wrap(request.privateData()),
                    request.remoteAddress().getAddress()));
        } catch (ProtocolException | ResourceClosedException strayOrClosing) {
            // Closing has rejected it.
        }
    }

    private byte[] answer(ByteBuffer question, InetAddress sender) throws ProtocolException {
        Claim claim = Claim.parse(question);
        if (claim.verdict() != Claim.Verdict.ASKED) {
            throw new ProtocolException("the peer sent an answer");
        }
        // Behind a NAT the sender is not who it believes, and its connection would not be recognised.
        if (claim.serverPort() != tcpPort
                || !claim.client().getAddress().equals(sender)
                || !policy.choosesPeer(sender)) {
            return claim.with(Claim.Verdict.NO).toBytes();
        }
        if (Host.recentObstacle() != null || lease.localAddresses().isEmpty() || !keep(claim.client())) {
            return claim.with(Claim.Verdict.NOT_NOW).toBytes();
        }
        return claim.with(Claim.Verdict.YES).toBytes();
    }

    private synchronized boolean keep(InetSocketAddress client) {
        dropExpired();
        if (claims.size() == MOST_CLAIMS) {
            return false;
        }
        claims.putLast(client, System.nanoTime());
        return true;
    }

    private void dropExpired() {
        while (!claims.isEmpty() && System.nanoTime() - claims.firstEntry().getValue() > CLAIM_NANOS) {
            claims.pollFirstEntry();
        }
    }

    /** Whether a connection from there has been claimed. A claim is good for one. */
    synchronized boolean takeClaim(InetSocketAddress client) {
        dropExpired();
        return claims.remove(client) != null;
    }

    /** On the loop, unless it has not been started. */
    void close() {
        loop.close(datagrams);
        if (requests != null) {
            requests.close();
        }
    }
}
