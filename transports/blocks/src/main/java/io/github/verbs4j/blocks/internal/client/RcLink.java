package io.github.verbs4j.blocks.internal.client;

import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RcBatch;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.blocks.internal.protocol.SessionPage;
import io.github.verbs4j.cm.Connection;

/** An RC connection, which keeps the order by itself. Only a batch's last request has a completion. */
final class RcLink implements Link {
    private final Connection connection;
    private final RcQueuePair pair;
    private final RcBatch batch;

    RcLink(Connection connection) {
        this.connection = connection;
        pair = connection.queuePair();
        batch = pair.newBatch(MOST_REQUESTS);
    }

    @Override
    public boolean isConnected() {
        return connection.isConnected();
    }

    @Override
    public boolean hasRoomForBatch() {
        return pair.sendSpace() >= MOST_REQUESTS;
    }

    @Override
    public void write(long id, MemoryRegion source, long offset, int length, RemoteBuffer target, long targetOffset) {
        batch.write(id, source, offset, length, target, targetOffset, SendFlags.UNSIGNALLED);
    }

    @Override
    public void read(
            long id,
            MemoryRegion target,
            long offset,
            int length,
            RemoteBuffer source,
            long sourceOffset,
            SendFlags flags) {
        batch.read(id, target, offset, length, source, sourceOffset, flags);
    }

    @Override
    public void readStamp(long id, MemoryRegion target, long offset, RemoteBuffer stamp, SendFlags flags) {
        batch.read(id, target, offset, Long.BYTES, stamp, 0, flags);
    }

    @Override
    public void writeHeartbeat(long id, MemoryRegion source, long offset, RemoteBuffer page) {
        write(id, source, offset, Long.BYTES, page, SessionPage.HEARTBEAT);
    }

    @Override
    public void post() {
        batch.post();
        batch.disown();
    }

    @Override
    public void onCompletion(CompletionHandler handler) {
        pair.onCompletion(handler);
    }

    @Override
    public long complete(Completion completion) {
        return completion.requireSuccess().id();
    }

    @Override
    public void throwIfFailed() {}

    @Override
    public void close() {
        connection.close();
    }
}
