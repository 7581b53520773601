package io.github.verbs4j.stream.internal.pairing;

import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.ConnectionException;
import io.github.verbs4j.cm.Route;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.stream.internal.Lease;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SelectionKey;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Takes a {@link Claim} to a listener's side port, and brings its verdict back. It is for the {@link PairingLoop}. */
final class Inquiry {
    enum Medium {
        /** It reaches a listener on any interface, and a host with no such listener refuses it at once. */
        UDP,
        /** A rejected request. It serves where a firewall lets only the TCP port through, if that has RDMA too. */
        RDMA
    }

    private static final Duration FIRST_RESEND = Duration.ofMillis(50);

    private final PairingLoop loop;
    private final DatagramChannel datagrams;
    private final InetSocketAddress side;
    private final Claim claim;
    private final Duration timeout;
    private final BiConsumer<Claim.Verdict, Medium> onVerdict;
    private final Set<Medium> awaited = EnumSet.noneOf(Medium.class);
    private boolean hasAskedByRdma;

    /**
     * @param datagrams connected to the side port. It is closed with the inquiry.
     * @param onVerdict is told once, or never if the peer is silent. A refusal counts as no.
     */
    Inquiry(
            PairingLoop loop,
            DatagramChannel datagrams,
            Claim claim,
            Duration timeout,
            BiConsumer<Claim.Verdict, Medium> onVerdict)
            throws IOException {
        this.loop = loop;
        this.datagrams = datagrams;
        this.claim = claim;
        this.timeout = timeout;
        this.onVerdict = onVerdict;
        side = (InetSocketAddress) datagrams.getRemoteAddress();
    }

    /** RDMA costs more, so it comes second: once UDP has been refused, or is late. */
    void start(Set<Medium> media) throws IOException {
        awaited.addAll(media);
        if (media.contains(Medium.UDP)) {
            loop.watch(datagrams, SelectionKey.OP_READ, this::receive);
            send(FIRST_RESEND);
        } else {
            askByRdma();
        }
    }

    private void send(Duration untilResend) {
        if (awaited.contains(Medium.UDP)) {
            try {
                datagrams.write(ByteBuffer.wrap(claim.toBytes()));
                var _ = loop.after(untilResend, () -> {
                    send(untilResend.multipliedBy(2));
                    askByRdma();
                });
            } catch (IOException refused) {
                hear(Medium.UDP, null);
            }
        }
    }

    private void receive() {
        ByteBuffer answer = ByteBuffer.allocate(Claim.BYTES);
        try {
            if (datagrams.read(answer) > 0) {
                hear(Medium.UDP, answer.flip());
            }
        } catch (IOException refused) {
            hear(Medium.UDP, null);
        }
    }

    private void askByRdma() {
        if (hasAskedByRdma || !awaited.contains(Medium.RDMA)) {
            return;
        }
        hasAskedByRdma = true;
        CmOptions options = CmOptions.defaults()
                .withSource(claim.client().getAddress())
                .withPrivateData(claim.toBytes())
                .withTimeout(timeout)
                .withExecutor(Background.commands());
        CompletableFuture<?> _ = CompletableFuture.supplyAsync(Lease::take, Background.commands())
                .thenCompose(lease -> CompletableFuture.completedFuture(side)
                        .thenCompose(peer -> lease.manager.resolveAsync(peer, options))
                        .thenCompose(route -> request(route, options))
                        .whenComplete((_, _) -> lease.close()))
                .whenComplete((_, failure) -> {
                    ByteBuffer answer = failure != null && failure.getCause() instanceof ConnectionException rejection
                            ? ByteBuffer.wrap(rejection.privateData())
                            : null;
                    loop.execute(() -> hear(Medium.RDMA, answer));
                });
    }

    /** Closing the queue pair also ends the connection, should some other program accept it. */
    private static CompletableFuture<?> request(Route route, CmOptions options) {
        try (Route _ = route) {
            // There the request is a TCP connection, and giving one up can block for many seconds.
            if (route.transport() == Transport.IWARP) {
                return CompletableFuture.completedFuture(null);
            }
            RcQueuePair pair = route.rcQueuePair().sendDepth(1).receiveDepth(1).create();
            return CompletableFuture.completedFuture(pair)
                    .thenCompose(made -> route.connectAsync(made, options))
                    .whenComplete((_, _) -> pair.close());
        }
    }

    /** A no counts only once every medium has brought one. */
    private void hear(Medium medium, @Nullable ByteBuffer answer) {
        Claim.Verdict verdict = answer == null ? Claim.Verdict.NO : verdictOf(answer);
        if (awaited.remove(medium) && (verdict != Claim.Verdict.NO || awaited.isEmpty())) {
            close();
            onVerdict.accept(verdict, medium);
        }
        askByRdma();
    }

    private Claim.Verdict verdictOf(ByteBuffer bytes) {
        try {
            Claim answer = Claim.parse(bytes);
            // An echo service would give the question back.
            return answer.with(Claim.Verdict.ASKED).equals(claim) && !answer.equals(claim)
                    ? answer.verdict()
                    : Claim.Verdict.NO;
        } catch (ProtocolException otherService) {
            return Claim.Verdict.NO;
        }
    }

    void close() {
        awaited.clear();
        loop.close(datagrams);
    }
}
