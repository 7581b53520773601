package io.github.verbs4j.spark.internal;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import org.apache.spark.network.client.RpcResponseCallback;
import org.apache.spark.network.client.TransportClient;
import org.apache.spark.network.server.NoOpRpcHandler;

/** Answers other executors' requests for tickets. */
final class TicketService extends NoOpRpcHandler {
    private final MapOutputs outputs;
    private final ShuffleExports exports;

    TicketService(MapOutputs outputs, ShuffleExports exports) {
        this.outputs = outputs;
        this.exports = exports;
    }

    @Override
    public void receive(TransportClient client, ByteBuffer request, RpcResponseCallback reply) {
        List<Optional<DataFile.Range>> ranges =
                Grant.blocksOf(request).stream().map(outputs::locate).toList();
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
}
