package io.github.verbs4j.spark.internal;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.network.client.RpcResponseCallback;
import org.apache.spark.network.client.TransportClient;
import org.apache.spark.network.server.NoOpRpcHandler;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.ShuffleBlockBatchId;
import org.apache.spark.storage.ShuffleBlockId;
import scala.Option;

/** Answers other executors' requests for tickets. Spark itself says where each block lies. */
final class TicketService extends NoOpRpcHandler {
    private final IndexShuffleBlockResolver files;
    private final ShuffleExports exports;

    TicketService(IndexShuffleBlockResolver files, ShuffleExports exports) {
        this.files = files;
        this.exports = exports;
    }

    @Override
    public void receive(TransportClient client, ByteBuffer request, RpcResponseCallback reply) {
        List<Optional<ShuffleExports.Range>> ranges =
                Grant.blocksOf(request).stream().map(this::locate).toList();
        try {
            reply.onSuccess(exports.grant(ranges).toBytes());
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
            reply.onFailure(stopping);
        }
    }

    /** A message that wants no answer gives a lease back. */
    @Override
    public void receive(TransportClient client, ByteBuffer lease) {
        exports.release(lease.getLong());
    }

    private Optional<ShuffleExports.Range> locate(String name) {
        try {
            return switch (BlockId.apply(name)) {
                case ShuffleBlockId one -> locate(one, one.shuffleId());
                case ShuffleBlockBatchId run -> locate(run, run.shuffleId());
                default -> Optional.empty();
            };
        } catch (Exception missing) {
            // Spark's own server will be asked next, and will report it.
            ExecutorShuffle.LOG.debug("Cannot find {}", name, missing);
            return Optional.empty();
        }
    }

    private Optional<ShuffleExports.Range> locate(BlockId block, int shuffle) {
        return files.getBlockData(block, Option.empty()) instanceof FileSegmentManagedBuffer part && part.size() > 0
                ? Optional.of(new ShuffleExports.Range(shuffle, part.getFile().toPath(), part.getOffset(), part.size()))
                : Optional.empty();
    }
}
