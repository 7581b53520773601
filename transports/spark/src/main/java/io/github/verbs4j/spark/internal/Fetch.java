package io.github.verbs4j.spark.internal;

import io.github.verbs4j.blocks.BlockException;
import io.github.verbs4j.blocks.Ticket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionException;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.client.TransportClient;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.jspecify.annotations.Nullable;

/**
 * One request of a reader's, for some blocks of one executor. A block that does not arrive by RDMA goes to Spark's own
 * client, so only that ever tells the reader of a failure.
 */
final class Fetch {
    /** Where Spark's own client finds the blocks: at the executor, or at its host's shuffle service. */
    record Source(String host, int port, String executor) {}

    private final BlockStoreClient stock;
    private final Source source;
    private final BlockFetchingListener listener;
    private final @Nullable DownloadFileManager toDisk;
    private final ByteCounts.OfTask counts;

    Fetch(
            BlockStoreClient stock,
            Source source,
            BlockFetchingListener listener,
            @Nullable DownloadFileManager toDisk,
            ByteCounts.OfTask counts) {
        this.stock = stock;
        this.source = source;
        this.listener = listener;
        this.toDisk = toDisk;
        this.counts = counts;
    }

    /** It blocks until the last block has arrived, or has been handed over. */
    void tryRdma(RdmaNode node, List<String> blocks) {
        Set<String> owed = new LinkedHashSet<>(blocks);
        try {
            TransportClient peer = node.peers.connect(source.host, source.executor);
            ByteBuffer answer = peer.sendRpcSync(Grant.request(blocks), TicketTransport.PATIENCE.toMillis());
            Grant grant = Grant.read(answer, blocks.size());
            try {
                read(node, grant, blocks, owed);
            } finally {
                if (grant.lease() != Grant.NO_LEASE) {
                    peer.send(ByteBuffer.allocate(Long.BYTES).putLong(0, grant.lease()));
                }
            }
        } catch (Exception obstacle) {
            node.peers.failed(source.executor, obstacle);
        } finally {
            byTcp(List.copyOf(owed));
        }
    }

    private void read(RdmaNode node, Grant grant, List<String> blocks, Set<String> owed) {
        Map<String, Arrivals.Arrival> started = new LinkedHashMap<>();
        List<String> unstarted = new ArrayList<>();
        for (int i = 0; i < blocks.size(); i++) {
            String block = blocks.get(i);
            Optional<Ticket> ticket = grant.tickets().get(i);
            ticket.flatMap(granted -> node.arrivals.start(grant.server(), granted, toDisk))
                    .ifPresentOrElse(arrival -> started.put(block, arrival), () -> unstarted.add(block));
        }
        unstarted.forEach(owed::remove);
        byTcp(unstarted);
        started.forEach((block, arrival) -> {
            if (deliver(node.peers, block, arrival)) {
                owed.remove(block);
            }
        });
    }

    private boolean deliver(Peers peers, String block, Arrivals.Arrival arrival) {
        ManagedBuffer bytes;
        try {
            bytes = arrival.await();
        } catch (CompletionException failure) {
            if (failure.getCause() instanceof BlockException cause && isOfTheBlock(cause)) {
                ExecutorShuffle.LOG.debug("{} goes by TCP", block, cause);
            } else {
                peers.failed(source.executor, failure);
            }
            return false;
        }
        try {
            peers.succeeded(source.executor);
            counts.byRdma().add(bytes.size());
            listener.onBlockFetchSuccess(block, bytes);
            return true;
        } finally {
            ManagedBuffer _ = bytes.release();
        }
    }

    private static boolean isOfTheBlock(BlockException failure) {
        return failure.reason() == BlockException.Reason.REVOKED
                || failure.reason() == BlockException.Reason.INACCESSIBLE;
    }

    void byTcp(List<String> blocks) {
        if (blocks.isEmpty()) {
            return;
        }
        BlockFetchingListener counting = new BlockFetchingListener() {
            @Override
            public void onBlockFetchSuccess(String block, ManagedBuffer bytes) {
                counts.byTcp().add(bytes.size());
                listener.onBlockFetchSuccess(block, bytes);
            }

            @Override
            public void onBlockFetchFailure(String block, Throwable cause) {
                listener.onBlockFetchFailure(block, cause);
            }
        };
        try {
            stock.fetchBlocks(
                    source.host, source.port, source.executor, blocks.toArray(String[]::new), counting, toDisk);
        } catch (RuntimeException | Error failure) {
            // This may not be the reader's thread, and the reader would wait for ever.
            blocks.forEach(block -> listener.onBlockFetchFailure(block, failure));
        }
    }
}
