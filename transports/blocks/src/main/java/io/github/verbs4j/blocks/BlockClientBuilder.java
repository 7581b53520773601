package io.github.verbs4j.blocks;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.Access;
import io.github.verbs4j.Context;
import io.github.verbs4j.MemoryAllocator;
import io.github.verbs4j.Port;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.blocks.internal.CallbackQueue;
import io.github.verbs4j.blocks.internal.client.ClientEngine;
import io.github.verbs4j.blocks.internal.client.ClientSettings;
import io.github.verbs4j.blocks.internal.client.ClusterEngine;
import io.github.verbs4j.blocks.internal.protocol.Handshake;
import io.github.verbs4j.blocks.internal.protocol.Rendezvous;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.ConnectionException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Errno;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The options of a {@link BlockClient}, a {@link PollingBlockClient} or a {@link ClusterBlockClient}, all of which have
 * defaults that work. It is not for sharing.
 */
public final class BlockClientBuilder {
    private static final long LEAST_BYTES = 4096;

    private @Nullable ProtectionDomain domain;
    private @Nullable MemoryAllocator allocator;
    private long budget = 64 << 20;
    private long window = 4 << 20;
    private Duration peerTimeout = Duration.ofSeconds(10);
    private Supplier<byte[]> credential = () -> new byte[0];

    /** The kernel's own choice is to wait seconds before it repeats a lost packet. */
    private CmOptions options = CmOptions.defaults().withAckTimeout(Duration.ofMillis(67));

    BlockClientBuilder() {}

    /**
     * Works in this domain, which stays the caller's and must be on the device that reaches the server. By default the
     * client opens a context of its own, and another if the device is reset. One that was given its domain then ends.
     */
    public BlockClientBuilder domain(ProtectionDomain given) {
        domain = requireNonNull(given, "domain");
        return this;
    }

    /** The most memory that open blocks take, and so the largest block; 64 MiB by default. */
    public BlockClientBuilder budget(long bytes) {
        budget = atLeastAPage("A budget", bytes);
        return this;
    }

    /**
     * Takes the blocks' memory from the caller's allocator, so that many clients share one budget. It stands for
     * {@link #domain} and {@link #budget}, and needs {@link Access#LOCAL_WRITE}, or on iWARP
     * {@link Access#REMOTE_WRITE}.
     */
    public BlockClientBuilder allocator(MemoryAllocator shared) {
        allocator = requireNonNull(shared, "allocator");
        return this;
    }

    /**
     * The most bytes in flight; 4 MiB by default. It should cover the path's bandwidth times its round trip, and is the
     * most that each of a small block's three round trips waits behind.
     */
    public BlockClientBuilder window(long bytes) {
        window = atLeastAPage("A window", bytes);
        return this;
    }

    private static long atLeastAPage(String name, long bytes) {
        if (bytes < LEAST_BYTES) {
            throw new IllegalArgumentException(name + " must be at least " + LEAST_BYTES + " bytes, not " + bytes);
        }
        return bytes;
    }

    /**
     * How long the server may leave the client unanswered before it counts as lost; 10 s by default, and from 100 ms to
     * an hour. The client sends a heartbeat four times as often, and the server drops one that is silent for twice as
     * long.
     */
    public BlockClientBuilder peerTimeout(Duration value) {
        if (value.compareTo(Handshake.LEAST_TIMEOUT) < 0 || value.compareTo(Handshake.MOST_TIMEOUT) > 0) {
            throw new IllegalArgumentException("A peer timeout must be from 100 ms to an hour, not " + value);
        }
        peerTimeout = value;
        return this;
    }

    /**
     * Up to 32 bytes for the server's {@linkplain BlockServerBuilder#admit rule of admission}. They are sent in clear.
     */
    public BlockClientBuilder credential(byte[] bytes) {
        byte[] copy = Handshake.checkCredential(bytes).clone();
        return renewableCredential(() -> copy);
    }

    /**
     * As {@link #credential}, for one that changes. The source is asked each time that the client connects, on any
     * thread. If it throws, that attempt fails.
     */
    public BlockClientBuilder renewableCredential(Supplier<byte[]> source) {
        credential = requireNonNull(source, "source");
        return this;
    }

    /**
     * The options of its connections, such as the source address and the traffic class. The private data is the
     * client's own. By default they are the connection manager's, with an acknowledgement timeout of 67 ms.
     */
    public BlockClientBuilder options(CmOptions value) {
        options = requireNonNull(value, "options");
        return this;
    }

    /**
     * Connects, and starts the client's thread.
     *
     * @throws ConnectionException if nobody answers at the address
     * @throws BlockException if the server does not admit this client
     */
    public BlockClient connect(InetSocketAddress address) throws InterruptedException {
        CallbackQueue.prepare();
        return ClientEngine.connect(address, settings(options, false), engine -> new BlockClient(engine, address));
    }

    /**
     * Connects a client that has no thread, and that the caller runs by polling.
     *
     * @throws ConnectionException if nobody answers at the address
     * @throws BlockException if the server does not admit this client
     */
    public PollingBlockClient connectPolling(InetSocketAddress address) throws InterruptedException {
        return ClientEngine.connect(address, settings(options, false), PollingBlockClient::new);
    }

    /**
     * Opens a client for many servers, and starts its thread. It uses one device: that of its domain, or else the one
     * that {@link Verbs#open()} picks. The {@link #window} is for each server.
     *
     * @throws VerbsException if there is no such device, or it has no active port with an IP address
     */
    public ClusterBlockClient openCluster() throws InterruptedException {
        ProtectionDomain given = givenDomain();
        if (Rendezvous.isNeeded(given)) {
            return openCluster(options.source().orElse(new InetSocketAddress(0).getAddress()), options);
        }
        if (given != null) {
            return openCluster(addressOf(given.context()), options);
        }
        try (Context context = Verbs.open()) {
            return openCluster(addressOf(context), options);
        }
    }

    /** As {@link #openCluster()}, on the device that has this address, from which it then connects. */
    public ClusterBlockClient openCluster(InetAddress source) throws InterruptedException {
        return openCluster(source, options.withSource(source));
    }

    private ClusterBlockClient openCluster(InetAddress own, CmOptions chosen) throws InterruptedException {
        CallbackQueue.prepare();
        return ClusterEngine.open(new InetSocketAddress(own, 0), settings(chosen, true), ClusterBlockClient::new);
    }

    private static InetAddress addressOf(Context context) {
        return context.ports().stream()
                .filter(Port::isActive)
                .flatMap(port -> port.ipAddresses().stream())
                .filter(address -> !address.isLinkLocalAddress())
                .findFirst()
                .orElseThrow(() -> new VerbsException(
                        "ibv_query_port",
                        Errno.ENETDOWN.value(),
                        context + " has no active port with an IP address. `verbs4j doctor` tells more."));
    }

    private ClientSettings settings(CmOptions chosen, boolean isForCluster) {
        return new ClientSettings(
                givenDomain(),
                allocator,
                budget,
                window,
                peerTimeout,
                credential,
                chosen,
                BlockException::of,
                isForCluster);
    }

    private @Nullable ProtectionDomain givenDomain() {
        if (allocator != null && domain != null && !domain.equals(allocator.domain())) {
            throw new IllegalArgumentException(allocator + " is not in the domain that the client was given");
        }
        return allocator == null ? domain : allocator.domain();
    }
}
