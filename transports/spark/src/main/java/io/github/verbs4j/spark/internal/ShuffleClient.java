package io.github.verbs4j.spark.internal;

import com.codahale.metrics.MetricSet;
import java.io.IOException;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockPushingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.MergeFinalizerListener;
import org.apache.spark.network.shuffle.MergedBlocksMetaListener;
import org.apache.spark.network.shuffle.checksum.Cause;
import org.apache.spark.storage.BlockManager;
import org.jspecify.annotations.Nullable;

/**
 * Stands in front of the client through which Spark's readers fetch. It takes the fetches, and passes all else on. So
 * Spark's own throttling, checks for corruption, metrics and handling of failures stay as they are.
 */
final class ShuffleClient extends BlockStoreClient {
    private final BlockStoreClient stock;
    private final ByteCounts counts;
    private volatile @Nullable RdmaNode node;

    private ShuffleClient(BlockStoreClient stock, ByteCounts counts) {
        this.stock = stock;
        this.counts = counts;
    }

    /** Spark has no setting for that client, and a reader of ours would have to repeat each version's own. */
    static ShuffleClient install(BlockManager manager, ByteCounts counts) throws ReflectiveOperationException {
        ShuffleClient client = new ShuffleClient(manager.blockStoreClient(), counts);
        Field field = BlockManager.class.getDeclaredField("blockStoreClient");
        field.setAccessible(true);
        field.set(manager, client);
        return client;
    }

    /** Until then it only counts. */
    void useRdma(RdmaNode started) {
        node = started;
    }

    @Override
    public void fetchBlocks(
            String host,
            int port,
            String executor,
            String[] blocks,
            BlockFetchingListener listener,
            @Nullable DownloadFileManager toDisk) {
        Fetch fetch = new Fetch(stock, new Fetch.Source(host, port, executor), listener, toDisk, counts.current());
        RdmaNode rdma = node;
        if (rdma != null && rdma.peers.isWorthTrying(executor)) {
            Thread _ =
                    Thread.ofVirtual().name("verbs4j-shuffle-fetch").start(() -> fetch.tryRdma(rdma, List.of(blocks)));
        } else {
            fetch.byTcp(List.of(blocks));
        }
    }

    @Override
    public Cause diagnoseCorruption(
            String host, int port, String executor, int shuffle, long map, int reduce, long sum, String algorithm) {
        return stock.diagnoseCorruption(host, port, executor, shuffle, map, reduce, sum, algorithm);
    }

    @Override
    public MetricSet shuffleMetrics() {
        return stock.shuffleMetrics();
    }

    @Override
    public void setAppAttemptId(String attempt) {
        stock.setAppAttemptId(attempt);
    }

    @Override
    public String getAppAttemptId() {
        return stock.getAppAttemptId();
    }

    @Override
    public void getHostLocalDirs(
            String host, int port, String[] executors, CompletableFuture<Map<String, String[]>> folders) {
        stock.getHostLocalDirs(host, port, executors, folders);
    }

    @Override
    public void pushBlocks(
            String host, int port, String[] blocks, ManagedBuffer[] buffers, BlockPushingListener listener) {
        stock.pushBlocks(host, port, blocks, buffers, listener);
    }

    @Override
    public void finalizeShuffleMerge(String host, int port, int shuffle, int merge, MergeFinalizerListener listener) {
        stock.finalizeShuffleMerge(host, port, shuffle, merge, listener);
    }

    @Override
    public void getMergedBlockMeta(
            String host, int port, int shuffle, int merge, int reduce, MergedBlocksMetaListener listener) {
        stock.getMergedBlockMeta(host, port, shuffle, merge, reduce, listener);
    }

    @Override
    public boolean removeShuffleMerge(String host, int port, int shuffle, int merge) {
        return stock.removeShuffleMerge(host, port, shuffle, merge);
    }

    @Override
    public void close() throws IOException {
        stock.close();
    }
}
