package io.github.verbs4j.blocks;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.MemoryAllocator;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.blocks.internal.CallbackQueue;
import io.github.verbs4j.blocks.internal.client.ClusterEngine;
import io.github.verbs4j.blocks.internal.futures.ClientThread;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.support.Ranges;
import java.net.InetSocketAddress;
import java.util.function.BiConsumer;

/**
 * One client for any number of {@link BlockServer}s, with one thread, one worker and one budget.
 *
 * <pre>{@code
 * ClusterBlockClient cluster = ClusterBlockClient.open();
 * try (Block block = cluster.at(address).fetch(ticket).get()) {
 *     consume(block.segment());
 * }
 * }</pre>
 *
 * <p>It connects to a server at its first transfer, and disconnects after six
 * {@linkplain BlockClientBuilder#peerTimeout peer timeouts} without one. A server that is lost fails only its own
 * unfinished transfers. Later ones connect again, also to a new server at that address. Any thread may use it.
 */
public final class ClusterBlockClient implements AutoCloseable {
    private final ClusterEngine engine;
    private final ClientThread thread;

    ClusterBlockClient(ClusterEngine engine) {
        this.engine = engine;
        thread = new ClientThread(engine);
        thread.start();
    }

    /** Opens one with the defaults: see {@link BlockClientBuilder#openCluster()}. */
    public static ClusterBlockClient open() throws InterruptedException {
        return BlockClient.builder().openCluster();
    }

    /**
     * The blocks of whichever server listens at this address. It costs nothing, and needs no closing. Connecting shows
     * that server the ticket's secret, so give it only tickets that were made at that address.
     *
     * @throws IllegalArgumentException if the address is unresolved
     */
    public RemoteBlocks at(InetSocketAddress server) {
        Ranges.checkResolved(server);
        return new RemoteBlocks(thread, server);
    }

    /**
     * Sets who hears that a connected server has closed, died or become unreachable, which is noticed also while no
     * transfer is under way. The listener runs as a future's stages do, and may block.
     */
    public void onServerLost(BiConsumer<InetSocketAddress, BlockException> listener) {
        requireNonNull(listener, "listener");
        engine.onServerLost =
                (server, cause) -> CallbackQueue.start(() -> listener.accept(server, (BlockException) cause));
    }

    /** As {@link BlockClient#domain}. */
    public ProtectionDomain domain() {
        return allocator().domain();
    }

    /**
     * Where the blocks' registered memory comes from. Unless it was the caller's, it takes at most half the
     * locked-memory limit, and leaves the rest to connections.
     */
    public MemoryAllocator allocator() {
        return engine.allocator();
    }

    /** As {@link BlockClient#close}, for every server. */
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
