package io.github.verbs4j.blocks;

import io.github.verbs4j.MemoryAllocator;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.blocks.internal.client.ClientEngine;
import io.github.verbs4j.blocks.internal.futures.ClientThread;
import io.github.verbs4j.error.ResourceClosedException;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A connection to one {@link BlockServer}, with a thread of its own.
 *
 * <pre>{@code
 * BlockClient client = BlockClient.connect(address);
 * try (Block block = client.fetch(ticket).get()) {
 *     consume(block.segment());
 * }
 * }</pre>
 *
 * <p>A {@link PollingBlockClient} does the same work on the caller's thread, at less cost. A {@link ClusterBlockClient}
 * serves many servers with one thread.
 */
public final class BlockClient extends RemoteBlocks implements AutoCloseable {
    private final ClientEngine engine;

    BlockClient(ClientEngine engine, InetSocketAddress server) {
        super(new ClientThread(engine), server);
        this.engine = engine;
        thread.start();
    }

    /** Connects with the defaults: see {@link BlockClientBuilder#connect}. */
    public static BlockClient connect(InetSocketAddress address) throws InterruptedException {
        return builder().connect(address);
    }

    /** Starts a client with options. */
    public static BlockClientBuilder builder() {
        return new BlockClientBuilder();
    }

    /**
     * The domain in which memory must be registered for transfers with no copy. After a reset of the device it is
     * another.
     */
    public ProtectionDomain domain() {
        return allocator().domain();
    }

    /** Where the blocks' memory comes from. It tells how much is in use, and finds blocks that were never closed. */
    public MemoryAllocator allocator() {
        return engine.allocator();
    }

    /** How often the connection has broken and been made again, as it does when an export closes amid a transfer. */
    public long reconnections() {
        return engine.reconnections();
    }

    /**
     * Completes when the client is closed, or fails with {@link BlockException.Reason#SERVER_LOST}, which is noticed
     * also while it is idle. Blocks that have arrived stay valid until the client is closed.
     */
    public CompletableFuture<@Nullable Void> ended() {
        return thread.ended();
    }

    /**
     * Disconnects, and fails the unfinished transfers. Unless the allocator was the caller's, it closes that too, and
     * with it every block. When it returns, the device touches no caller's region. Closing again does nothing.
     */
    @Override
    public void close() {
        thread.stop(new ResourceClosedException(this));
        engine.close();
    }

    @Override
    public String toString() {
        return engine.toString();
    }
}
