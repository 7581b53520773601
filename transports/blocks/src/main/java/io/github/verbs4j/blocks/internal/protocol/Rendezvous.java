package io.github.verbs4j.blocks.internal.protocol;

import io.github.verbs4j.Context;
import io.github.verbs4j.Device;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.SrdQueuePair;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.blocks.internal.Uninterruptibly;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.internal.support.Background;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousChannelGroup;
import java.security.SecureRandom;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * How two SRD queue pairs meet where there is no connection manager, as on EFA: over TCP, at the server's address.
 *
 * <p>Each end sends one frame. It holds a {@link Handshake} padded to 56 bytes and then the queue pair's address, or
 * zeros after a refusal. From then on the client sends a byte for each heartbeat, since not every device has RDMA
 * writes. Closing the socket ends the connection. No block's data goes over it.
 */
public final class Rendezvous {
    private static final int HANDSHAKE_BYTES = 56;
    public static final int FRAME_BYTES = HANDSHAKE_BYTES + QueuePairAddress.BYTES;

    private static final SecureRandom KEYS = new SecureRandom();

    private Rendezvous() {}

    /** Whether the given domain's device lacks a connection manager, or with no domain given, every device does. */
    public static boolean isNeeded(@Nullable ProtectionDomain given) {
        List<Device> devices =
                given == null ? Verbs.devices() : List.of(given.context().device());
        return !devices.isEmpty() && devices.stream().noneMatch(Device::hasConnectionManager);
    }

    public static void requireReads(Context context) {
        if (!context.attributes().supportsSrdReads()) {
            throw new UnsupportedVerbException(
                    "ibv_wr_rdma_read",
                    "Blocks need RDMA reads, which " + context
                            + " lacks. On EFA, choose an instance type that has them.");
        }
    }

    public static boolean hasWrites(Context context) {
        return !context.attributes().supportsSrd() || context.attributes().supportsSrdWrites();
    }

    public static UnsupportedVerbException noWrites(Context context) {
        return new UnsupportedVerbException(
                "ibv_wr_rdma_write",
                "Puts need RDMA writes, which " + context + " lacks. They need rdma-core 46 or later, "
                        + "and an instance type that has them.");
    }

    /**
     * A queue pair that only its peer can name. The device reuses numbers, and with a new random Q_Key it does not
     * serve whoever had this one before. Keys with the top bit set are privileged.
     */
    public static QueuePairBuilder<SrdQueuePair> queuePair(ProtectionDomain domain) {
        return domain.srdQueuePair().queueKey(KEYS.nextInt() >>> 1).receiveDepth(1);
    }

    /** The one thread that serves all the sockets of a server or a client. */
    public static AsynchronousChannelGroup startThread() {
        try {
            return AsynchronousChannelGroup.withFixedThreadPool(
                    1,
                    Thread.ofPlatform()
                            .name("verbs4j-block-sockets")
                            .daemon()
                            .inheritInheritableThreadLocals(false)
                            .factory());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Closes the thread's sockets, and waits until it has closed its own descriptors. */
    public static void stopThread(AsynchronousChannelGroup thread) {
        close(thread::shutdownNow);
        Uninterruptibly.await(thread::isTerminated, () -> thread.awaitTermination(1, TimeUnit.DAYS));
    }

    public static ByteBuffer frame(byte[] handshake, @Nullable QueuePairAddress own) {
        ByteBuffer frame = ByteBuffer.allocate(FRAME_BYTES).put(0, handshake);
        return own == null ? frame : frame.put(HANDSHAKE_BYTES, own.toBytes());
    }

    public static byte[] handshakeIn(ByteBuffer frame) {
        byte[] handshake = new byte[HANDSHAKE_BYTES];
        frame.get(0, handshake);
        return handshake;
    }

    public static Optional<QueuePairAddress> addressIn(ByteBuffer frame) {
        try {
            return Optional.of(QueuePairAddress.readFrom(frame.slice(HANDSHAKE_BYTES, QueuePairAddress.BYTES)));
        } catch (IllegalArgumentException malformed) {
            return Optional.empty();
        }
    }

    /** Closing a socket frees its descriptor even if it fails. */
    public static void close(Closeable socket) {
        try {
            socket.close();
        } catch (IOException failure) {
            Background.report("Closing a socket of blocks", failure);
        }
    }
}
