package io.github.verbs4j.blocks;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryAllocator;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.blocks.internal.CallbackQueue;
import io.github.verbs4j.blocks.internal.client.ClientEngine;
import io.github.verbs4j.blocks.internal.client.ClientSettings;
import io.github.verbs4j.blocks.internal.protocol.Handshake;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.ConnectionException;
import io.github.verbs4j.internal.support.Ranges;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The options of a {@link BlockClient} or a {@link PollingBlockClient}, all of which have defaults that work. It is not
 * for sharing.
 */
public final class BlockClientBuilder {
    private static final long LEAST_BYTES = 4096;

    private @Nullable ProtectionDomain domain;
    private @Nullable MemoryAllocator allocator;
    private long budget = 64 << 20;
    private long window = 4 << 20;
    private Duration peerTimeout = Duration.ofSeconds(10);
    private byte[] credential = new byte[0];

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
        Ranges.check("The length of a credential", bytes.length, 0, Handshake.MAX_CREDENTIAL);
        credential = bytes.clone();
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
        return ClientEngine.connect(address, settings(), BlockClient::new);
    }

    /**
     * Connects a client that has no thread, and that the caller runs by polling.
     *
     * @throws ConnectionException if nobody answers at the address
     * @throws BlockException if the server does not admit this client
     */
    public PollingBlockClient connectPolling(InetSocketAddress address) throws InterruptedException {
        return ClientEngine.connect(address, settings(), PollingBlockClient::new);
    }

    private ClientSettings settings() {
        return new ClientSettings(
                givenDomain(), allocator, budget, window, peerTimeout, credential, options, BlockException::of);
    }

    private @Nullable ProtectionDomain givenDomain() {
        if (allocator != null && domain != null && !domain.equals(allocator.domain())) {
            throw new IllegalArgumentException(allocator + " is not in the domain that the client was given");
        }
        return allocator == null ? domain : allocator.domain();
    }
}
