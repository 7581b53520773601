package io.github.verbs4j.stream.internal.pairing;

import io.github.verbs4j.cm.ConnectionException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Undo;
import io.github.verbs4j.stream.internal.Connector;
import io.github.verbs4j.stream.internal.Lease;
import io.github.verbs4j.stream.internal.Settings;
import io.github.verbs4j.stream.internal.Stream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** A client's steps of pairing, on the {@link PairingLoop}. It uses sockets of its own, and never the user's. */
final class Attempt {
    sealed interface Outcome {}

    /** {@code tcp} has brought the invitation, and is still open so as to hold its port. */
    record Paired(SocketChannel tcp, Stream stream) implements Outcome {
        void discard() {
            PairingLoop.reset(tcp);
            stream.discard();
        }
    }

    record UseTcp(Fallback reason) implements Outcome {}

    // For how long a peer is left alone. That grows with what the try has cost.
    private static final Duration AFTER_HICCUP = Duration.ofSeconds(1);
    private static final Duration AFTER_REFUSAL = Duration.ofSeconds(30);
    private static final Duration AFTER_TIMEOUT = Duration.ofMinutes(5);

    private static final Duration NOTICEABLE = Duration.ofMillis(20);

    private interface Step {
        void run() throws IOException;
    }

    final CompletableFuture<Outcome> outcome = new CompletableFuture<>();

    private final PairingLoop loop;
    private final InetSocketAddress peer;
    private final @Nullable InetSocketAddress bound;
    private final Settings settings;
    private final Policy policy;
    private final Inquiry.@Nullable Medium known;
    private final long startNanos = System.nanoTime();
    private final ByteBuffer invitation = ByteBuffer.allocate(Invitation.BYTES);

    /** What to give back whatever the outcome is, and what unless it is a stream. */
    private final Undo atEnd = new Undo();

    private final Undo onFallback = new Undo();

    private List<InetAddress> own = List.of();

    /** How the listener has said yes. */
    private Inquiry.@Nullable Medium answeredBy;

    /** {@code bound} is the address of the user's socket, which must let another socket bind it. */
    Attempt(
            PairingLoop loop,
            InetSocketAddress peer,
            @Nullable InetSocketAddress bound,
            Settings settings,
            Policy policy) {
        this.loop = loop;
        this.peer = peer;
        this.bound = bound;
        this.settings = settings;
        this.policy = policy;
        known = Peers.mediumOf(peer);
    }

    /** Opening the devices blocks, which neither the caller nor the loop may. */
    void start() {
        CompletableFuture<?> _ = CompletableFuture.supplyAsync(Host::lease, Background.commands())
                .thenAccept(this::findOwnAddresses)
                .exceptionally(_ -> {
                    outcome.complete(new UseTcp(Fallback.NO_DEVICE));
                    return null;
                });
    }

    private void findOwnAddresses(Lease lease) {
        try (Undo undo = new Undo()) {
            undo.add(lease::close);
            List<InetAddress> addresses = lease.localAddresses();
            loop.execute(() -> {
                atEnd.add(lease::close);
                own = addresses;
                run(this::claim);
            });
            Lease _ = undo.keep(lease);
        }
    }

    /**
     * Any thread may call it, to have TCP used at once. A peer that has kept it waiting is remembered, or a program
     * whose own timeout is shorter than the wait would never get through.
     */
    void giveUp() {
        boolean slow = System.nanoTime() - startNanos > NOTICEABLE.toNanos();
        loop.execute(() -> run(() -> fallBack(Fallback.NO_ANSWER, slow ? AFTER_REFUSAL : Duration.ZERO)));
    }

    private void run(Step step) {
        try {
            if (!outcome.isDone()) {
                step.run();
            }
        } catch (IOException | RuntimeException | Error failure) {
            // TCP will meet the same trouble and report it, unless the owner of the port knows nothing of us.
            fallBack(Fallback.NO_AGENT, answeredBy == null ? Duration.ZERO : AFTER_REFUSAL);
        } finally {
            if (outcome.isDone()) {
                atEnd.close();
            }
        }
    }

    private void claim() throws IOException {
        if (own.isEmpty()) {
            fallBack(Fallback.PORT_DOWN, Duration.ZERO);
            return;
        }
        Duration patience = known == null && !policy.requiresRdma() ? policy.answerTime() : policy.pairingTime();
        atMost(patience, () -> {
            if (answeredBy == null) {
                fallBack(Fallback.NO_ANSWER, AFTER_TIMEOUT);
            }
        });
        DatagramChannel datagrams = DatagramChannel.open();
        atEnd.add(() -> loop.close(datagrams));
        datagrams.configureBlocking(false);
        datagrams.bind(bound == null ? null : new InetSocketAddress(bound.getAddress(), 0));
        datagrams.connect(new InetSocketAddress(peer.getAddress(), Claim.sidePort(peer.getPort())));
        InetAddress source = ((InetSocketAddress) datagrams.getLocalAddress()).getAddress();
        SocketChannel tcp = openTcp(source);
        Claim claim = new Claim(Claim.Verdict.ASKED, (InetSocketAddress) tcp.getLocalAddress(), peer.getPort());
        Inquiry inquiry =
                new Inquiry(loop, datagrams, claim, patience, (verdict, by) -> run(() -> answered(verdict, by, tcp)));
        atEnd.add(inquiry::close);
        inquiry.start(media(source));
    }

    private Set<Inquiry.Medium> media(InetAddress source) {
        if (!own.contains(source)) {
            return Set.of(Inquiry.Medium.UDP);
        }
        return known == null ? Set.of(Inquiry.Medium.values()) : Set.of(known);
    }

    private void atMost(Duration time, Step late) {
        Future<?> timer = loop.after(time, () -> run(late));
        atEnd.add(() -> timer.cancel(false));
    }

    /** The user's socket takes its address afterwards, or has it already, so both must allow that. */
    private SocketChannel openTcp(InetAddress source) throws IOException {
        SocketChannel tcp = SocketChannel.open();
        onFallback.add(() -> {
            loop.release(tcp);
            PairingLoop.reset(tcp);
        });
        tcp.configureBlocking(false);
        tcp.setOption(StandardSocketOptions.SO_REUSEADDR, bound != null);
        tcp.bind(new InetSocketAddress(source, bound == null ? 0 : bound.getPort()));
        return tcp.setOption(StandardSocketOptions.SO_REUSEADDR, true);
    }

    private void answered(Claim.Verdict verdict, Inquiry.Medium by, SocketChannel tcp) throws IOException {
        switch (verdict) {
            case YES -> {
                answeredBy = by;
                atMost(policy.pairingTime(), () -> fallBack(Fallback.NO_ANSWER, AFTER_REFUSAL));
                tcp.connect(peer);
                awaitConnection(tcp);
            }
            case NOT_NOW -> fallBack(Fallback.PEER_UNABLE, Duration.ZERO);
            default -> fallBack(Fallback.NO_AGENT, AFTER_REFUSAL);
        }
    }

    private void awaitConnection(SocketChannel tcp) throws IOException {
        if (tcp.finishConnect()) {
            tcp.shutdownOutput();
            loop.watch(tcp, SelectionKey.OP_READ, () -> run(() -> readInvitation(tcp)));
        } else {
            loop.watch(tcp, SelectionKey.OP_CONNECT, () -> run(() -> awaitConnection(tcp)));
        }
    }

    private void readInvitation(SocketChannel tcp) throws IOException {
        if (tcp.read(invitation) < 0) {
            fallBack(Fallback.NO_AGENT, AFTER_REFUSAL);
            return;
        }
        Invitation.checkStart(invitation);
        if (!invitation.hasRemaining()) {
            loop.release(tcp);
            Invitation whole = Invitation.parse(invitation);
            CompletableFuture<Stream> connecting =
                    Connector.start(whole.choose(peer.getAddress(), own), null, settings, whole.passwords());
            onFallback.add(() -> {
                connecting.cancel(true);
                CompletableFuture<?> _ = connecting.thenAccept(Stream::discard);
            });
            CompletableFuture<?> _ = connecting.whenComplete(
                    (stream, failure) -> loop.execute(() -> run(() -> connected(tcp, stream, failure))));
        }
    }

    private void connected(SocketChannel tcp, @Nullable Stream stream, @Nullable Throwable failure) {
        Throwable cause = failure == null ? null : failure.getCause();
        if (stream != null && answeredBy != null) {
            Peers.paired(peer, answeredBy);
            outcome.complete(new Paired(tcp, stream));
        } else if (cause instanceof ConnectionException no && no.reason() == ConnectionException.Reason.REJECTED) {
            fallBack(Fallback.PEER_UNABLE, Duration.ZERO);
        } else if (cause instanceof VerbsException shortage && shortage.errno() == Errno.ENOMEM.value()) {
            Host.met(Fallback.LOCKED_MEMORY);
            fallBack(Fallback.LOCKED_MEMORY, Duration.ZERO);
        } else {
            fallBack(Fallback.RDMA_FAILED, AFTER_REFUSAL);
        }
    }

    /** The sockets are closed first, since the user's may now connect from the same address. */
    private void fallBack(Fallback reason, Duration avoidance) {
        try (Undo last = new Undo()) {
            last.add(() -> outcome.complete(new UseTcp(reason)));
            onFallback.close();
            if (avoidance.isPositive()) {
                Peers.avoid(peer, reason, known == null ? avoidance : AFTER_HICCUP);
            }
        }
    }
}
