package io.github.verbs4j;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Ranges;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** A queue pair with one peer: RC or UC. */
public abstract class ConnectedQueuePair extends QueuePair {
    private final int sequenceNumber = ThreadLocalRandom.current().nextInt() & Ranges.MAX_24_BITS;

    ConnectedQueuePair(Lifetime lifetime, QueuePairBuilder.Setup setup) {
        super(lifetime, setup);
    }

    /** What the peer needs to connect to this queue pair. Get it there by any means. */
    public final QueuePairAddress localAddress() {
        return address(sequenceNumber);
    }

    /** What it speaks, which the source GID of its path decides. */
    public final Transport transport() {
        return currentTransport();
    }

    /** Connects with the {@linkplain ConnectOptions#defaults default options}. */
    public final void connect(QueuePairAddress peer) {
        connect(peer, ConnectOptions.defaults());
    }

    /**
     * Runs RESET, INIT, RTR, RTS back to back: {@code ibv_modify_qp}. The peer must do the same with this one's
     * {@link #localAddress}, and be connected before this end sends. The MTU and the read depth are the smaller of the
     * two ends'.
     *
     * @throws TransitionException naming the step that failed and the state reached; {@link #reset} it to try again
     */
    public final void connect(QueuePairAddress peer, ConnectOptions options) {
        if (transport() == Transport.IWARP) {
            throw new UnsupportedVerbException(
                    "ibv_modify_qp", context() + " speaks iWARP, which connects only through the connection manager.");
        }
        options.connect(this, localAddress(), peer);
    }

    /**
     * As {@link #connect}, on one of the library's threads. The future completes where
     * {@link Context#completeFuturesOn} says. Cancelling it does not stop the steps.
     */
    public final CompletableFuture<@Nullable Void> connectAsync(QueuePairAddress peer, ConnectOptions options) {
        requireNonNull(peer, "peer");
        requireNonNull(options, "options");
        CompletableFuture<@Nullable Void> connected = new CompletableFuture<>();
        Background.commands().execute(() -> {
            try {
                connect(peer, options);
                Background.persist(
                        () -> Background.submit(context().callbackExecutor(), () -> connected.complete(null)));
            } catch (RuntimeException | Error e) {
                Background.persist(() ->
                        Background.submit(context().callbackExecutor(), () -> connected.completeExceptionally(e)));
            }
        });
        return connected;
    }

    /**
     * Connects many queue pairs, 16 at a time, and waits for them all. One that fails holds up no other.
     *
     * @return why each of those that failed did, in the order given; empty if all are connected
     */
    public static <P extends ConnectedQueuePair> Map<P, RuntimeException> connectAll(
            Map<P, QueuePairAddress> peers, ConnectOptions options) throws InterruptedException {
        Map<P, Future<?>> started = new LinkedHashMap<>();
        peers.forEach((pair, peer) -> started.put(
                pair, CompletableFuture.runAsync(() -> pair.connect(peer, options), Background.commands())));
        Map<P, RuntimeException> failures = new LinkedHashMap<>();
        for (Map.Entry<P, Future<?>> entry : started.entrySet()) {
            try {
                entry.getValue().get();
            } catch (ExecutionException e) {
                failures.put(
                        entry.getKey(),
                        e.getCause() instanceof RuntimeException cause ? cause : new CompletionException(e.getCause()));
            }
        }
        return failures;
    }

    /** {@linkplain #prepareSends(MemoryRegion, SendFlags) Prepares sends} that have no flags. */
    public final PreparedSends prepareSends(MemoryRegion source) {
        return prepareSends(source, SendFlags.NONE);
    }

    /** Prepares sends from one region, each with these flags. They are signalled only as they are submitted. */
    public final PreparedSends prepareSends(MemoryRegion source, SendFlags flags) {
        return new PreparedSends(this, source, flags);
    }

    /** {@linkplain #prepareWrites(MemoryRegion, RemoteBuffer, SendFlags) Prepares writes} that have no flags. */
    public final PreparedTransfers prepareWrites(MemoryRegion source, RemoteBuffer target) {
        return prepareWrites(source, target, SendFlags.NONE);
    }

    /** As {@link #prepareSends(MemoryRegion, SendFlags)}, for writes to one buffer of the peer's. */
    public final PreparedTransfers prepareWrites(MemoryRegion source, RemoteBuffer target, SendFlags flags) {
        return new PreparedTransfers(this, source, target, Opcode.WRITE, flags);
    }

    /** A signalled {@link #send(long, MemoryRegion, long, int, SendFlags) send}. */
    public final void send(long id, MemoryRegion source, long offset, int length) {
        send(id, source, offset, length, SendFlags.NONE);
    }

    /** Sends a message into the peer's next receive: {@code ibv_post_send} with {@code IBV_WR_SEND}. */
    public final void send(long id, MemoryRegion source, long offset, int length, SendFlags flags) {
        sends().postSend(id, SendBits.header(Opcode.SEND, flags, 0), source.registration, offset, length);
    }

    /** A send that also gives the peer a {@link Completion#immediate}: {@code IBV_WR_SEND_WITH_IMM}. */
    public final void sendWithImmediate(
            long id, MemoryRegion source, long offset, int length, int immediate, SendFlags flags) {
        sends().postSend(
                        id,
                        SendBits.header(Opcode.SEND_IMMEDIATE, flags, Opcode.immediate(immediate)),
                        source.registration,
                        offset,
                        length);
    }

    /** A signalled {@link #write(long, MemoryRegion, long, int, RemoteBuffer, long, SendFlags) write}. */
    public final void write(
            long id, MemoryRegion source, long offset, int length, RemoteBuffer target, long targetOffset) {
        write(id, source, offset, length, target, targetOffset, SendFlags.NONE);
    }

    /** Writes to the peer's memory, without the peer hearing of it: {@code IBV_WR_RDMA_WRITE}. */
    public final void write(
            long id,
            MemoryRegion source,
            long offset,
            int length,
            RemoteBuffer target,
            long targetOffset,
            SendFlags flags) {
        sends().postRdma(
                        id,
                        SendBits.header(Opcode.WRITE, flags, 0),
                        source.registration,
                        offset,
                        length,
                        target,
                        targetOffset);
    }

    /**
     * A write that uses up one of the peer's receives to give it a {@link Completion#immediate}:
     * {@code IBV_WR_RDMA_WRITE_WITH_IMM}.
     */
    public final void writeWithImmediate(
            long id,
            MemoryRegion source,
            long offset,
            int length,
            RemoteBuffer target,
            long targetOffset,
            int immediate,
            SendFlags flags) {
        sends().postRdma(
                        id,
                        SendBits.header(Opcode.WRITE_IMMEDIATE, flags, Opcode.immediate(immediate)),
                        source.registration,
                        offset,
                        length,
                        target,
                        targetOffset);
    }
}
