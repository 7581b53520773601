package io.github.verbs4j.tool.measure;

import io.github.verbs4j.ConnectedBatch;
import io.github.verbs4j.ConnectedQueuePair;
import io.github.verbs4j.Destination;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RcBatch;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.SendBatch;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.UcQueuePair;
import io.github.verbs4j.UdBatch;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.address.RemoteBuffer;

/** The sending side of a connected queue pair. This is the only place where the verbs differ. */
record Lane(SendBatch<?> batch, Request request) {
    /** Adds one request to the batch. */
    interface Request {
        void add(long id, long message, long local, long remote, int size, SendFlags flags);
    }

    static Lane toDestination(UdQueuePair pair, Destination peer, MemoryRegion region, int postList) {
        UdBatch batch = pair.newBatch(postList);
        return new Lane(batch, (id, _, local, _, size, flags) -> batch.send(id, region, local, size, peer, flags));
    }

    static Lane toBuffer(
            ConnectedQueuePair pair, RemoteBuffer peer, MemoryRegion region, Workload workload, int postList) {
        if (workload.verb().fetches()) {
            RcBatch batch = ((RcQueuePair) pair).newBatch(postList);
            return new Lane(batch, fetch(batch, peer, region, workload));
        }
        ConnectedBatch<?> batch = pair instanceof RcQueuePair reliable
                ? reliable.newBatch(postList)
                : ((UcQueuePair) pair).newBatch(postList);
        return new Lane(
                batch,
                workload.verb() == Verb.SEND
                        ? (id, _, local, _, size, flags) -> batch.send(id, region, local, size, flags)
                        : (id, _, local, remote, size, flags) ->
                                batch.write(id, region, local, size, peer, remote, flags));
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
