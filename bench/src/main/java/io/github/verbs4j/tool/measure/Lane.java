package io.github.verbs4j.tool.measure;

import io.github.verbs4j.ConnectedBatch;
import io.github.verbs4j.Destination;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RawPacketBatch;
import io.github.verbs4j.RawPacketQueuePair;
import io.github.verbs4j.RcBatch;
import io.github.verbs4j.SendBatch;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.UdBatch;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.address.RemoteBuffer;

/** The sending side of a queue pair. This is the only place where the verbs differ. */
record Lane(SendBatch<?> batch, Request request) {
    /** Adds one request to the batch. */
    interface Request {
        void add(long id, long message, long local, long remote, int size, SendFlags flags);
    }

    static Lane toDestination(UdQueuePair pair, Destination peer, MemoryRegion region, int postList) {
        UdBatch batch = pair.newBatch(postList);
        return new Lane(batch, (id, _, local, _, size, flags) -> batch.send(id, region, local, size, peer, flags));
    }

    static Lane toBuffer(ConnectedBatch<?> batch, RemoteBuffer peer, MemoryRegion region, Workload workload) {
        return new Lane(
                batch,
                workload.verb().fetches()
                        ? fetch((RcBatch) batch, peer, region, workload)
                        : push(batch, peer, region, workload));
    }

    /** It sends the frames that lie {@code stride} apart in {@code region}, wherever the message is said to be. */
    static Lane toWire(RawPacketQueuePair pair, MemoryRegion region, long stride, Frames frames, int postList) {
        RawPacketBatch batch = pair.newBatch(postList);
        int count = frames.headers().size();
        return new Lane(
                batch,
                count == 1
                        ? (id, _, _, _, size, flags) -> batch.send(id, region, 0, size, flags)
                        : (id, message, _, _, size, flags) ->
                                batch.send(id, region, message / frames.run() % count * stride, size, flags));
    }

    private static Request push(ConnectedBatch<?> batch, RemoteBuffer peer, MemoryRegion region, Workload workload) {
        if (workload.verb() == Verb.SEND) {
            return (id, _, local, _, size, flags) -> batch.send(id, region, local, size, flags);
        }
        return workload.delivery() == Delivery.IMMEDIATE
                ? (id, _, local, remote, size, flags) ->
                        batch.writeWithImmediate(id, region, local, size, peer, remote, 0, flags)
                : (id, _, local, remote, size, flags) -> batch.write(id, region, local, size, peer, remote, flags);
    }

    private static Request fetch(RcBatch batch, RemoteBuffer peer, MemoryRegion region, Workload workload) {
        if (workload.verb() == Verb.READ) {
            return (id, _, local, remote, size, flags) -> batch.read(id, region, local, size, peer, remote, flags);
        }
        return switch (workload.atomic()) {
            case FETCH_AND_ADD ->
                (id, _, local, remote, _, flags) -> batch.fetchAndAdd(id, region, local, peer, remote, 1, flags);
            case CMP_AND_SWAP ->
                (id, message, local, remote, _, flags) ->
                        batch.compareAndSwap(id, region, local, peer, remote, message, message + 1, flags);
        };
    }
}
