package io.github.verbs4j.tool.measure;

import io.github.verbs4j.Batch;
import io.github.verbs4j.ConnectedBatch;
import io.github.verbs4j.ConnectedQueuePair;
import io.github.verbs4j.Destination;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.PreparedRequests;
import io.github.verbs4j.PreparedSends;
import io.github.verbs4j.PreparedTransfers;
import io.github.verbs4j.RawPacketBatch;
import io.github.verbs4j.RcBatch;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.SrdBatch;
import io.github.verbs4j.UdBatch;
import io.github.verbs4j.address.RemoteBuffer;

/** Adds a queue pair's requests, and rings its doorbell. This is the only place where the verbs differ. */
record Poster(Request request, Doorbell doorbell) {
    interface Request {
        /** The message's number is the request's id. Returns false if the send queue is full. */
        boolean add(long message, long local, long remote, int length, SendFlags flags);
    }

    interface Doorbell {
        /** {@code signalled} is whether the last request was added as signalled. */
        void ring(boolean signalled);
    }

    /** Prepared requests are inline or not from the start, so each size has a poster of its own. */
    interface Factory {
        Poster create(SendFlags inline);
    }

    private interface BatchedRequest {
        void add(long message, long local, long remote, int length, SendFlags flags);
    }

    /** For sends, writes and reads, of which only the last of each post may be signalled. */
    static Factory prepared(ConnectedQueuePair pair, RemoteBuffer peer, MemoryRegion region, Workload workload) {
        return inline -> {
            if (workload.verb() == Verb.SEND) {
                PreparedSends sends = pair.prepareSends(region, inline);
                return of(sends, (message, local, _, length, _) -> sends.add(message, local, length));
            }
            PreparedTransfers transfers = workload.verb() == Verb.WRITE
                    ? pair.prepareWrites(region, peer, inline)
                    : ((RcQueuePair) pair).prepareReads(region, peer);
            return of(
                    transfers,
                    workload.messageKind() == MessageKind.IMMEDIATE
                            ? (message, local, remote, length, _) ->
                                    transfers.addWithImmediate(message, local, remote, length, 0)
                            : (message, local, remote, length, _) -> transfers.add(message, local, remote, length));
        };
    }

    private static Poster of(PreparedRequests requests, Request request) {
        return new Poster(request, signalled -> {
            if (signalled) {
                requests.submit();
            } else {
                requests.submitUnsignalled();
            }
        });
    }

    /** For all else on a connection. */
    static Factory batched(ConnectedBatch<?> batch, RemoteBuffer peer, MemoryRegion region, Workload workload) {
        BatchedRequest request = switch (workload.verb()) {
            case SEND -> (message, local, _, length, flags) -> batch.send(message, region, local, length, flags);
            case WRITE ->
                workload.messageKind() == MessageKind.IMMEDIATE
                        ? (message, local, remote, length, flags) ->
                                batch.writeWithImmediate(message, region, local, length, peer, remote, 0, flags)
                        : (message, local, remote, length, flags) ->
                                batch.write(message, region, local, length, peer, remote, flags);
            case READ ->
                (message, local, remote, length, flags) ->
                        ((RcBatch) batch).read(message, region, local, length, peer, remote, flags);
            case ATOMIC -> atomic((RcBatch) batch, peer, region, workload.atomic());
        };
        return factory(batch, request);
    }

    private static BatchedRequest atomic(RcBatch batch, RemoteBuffer peer, MemoryRegion region, Atomic kind) {
        return switch (kind) {
            case FETCH_AND_ADD ->
                (message, local, remote, _, flags) -> batch.fetchAndAdd(message, region, local, peer, remote, 1, flags);
            case CMP_AND_SWAP ->
                (message, local, remote, _, flags) ->
                        batch.compareAndSwap(message, region, local, peer, remote, message, message + 1, flags);
        };
    }

    static Factory srd(SrdBatch batch, Destination to, RemoteBuffer peer, MemoryRegion region, Workload workload) {
        BatchedRequest request = switch (workload.verb()) {
            case SEND -> (message, local, _, length, flags) -> batch.send(message, region, local, length, to, flags);
            case WRITE ->
                workload.messageKind() == MessageKind.IMMEDIATE
                        ? (message, local, remote, length, _) ->
                                batch.writeWithImmediate(message, region, local, length, to, peer, remote, 0)
                        : (message, local, remote, length, _) ->
                                batch.write(message, region, local, length, to, peer, remote);
            case READ ->
                (message, local, remote, length, _) -> batch.read(message, region, local, length, to, peer, remote);
            case ATOMIC -> throw new IllegalArgumentException("SRD has no atomics");
        };
        return factory(batch, request);
    }

    static Factory datagrams(UdBatch batch, Destination peer, MemoryRegion region) {
        return factory(
                batch, (message, local, _, length, flags) -> batch.send(message, region, local, length, peer, flags));
    }

    /** It sends the frames that lie {@code stride} apart in {@code region}, and takes no notice of the offsets. */
    static Factory frames(RawPacketBatch batch, MemoryRegion region, long stride, Frames frames) {
        int count = frames.headers().size();
        return factory(
                batch,
                count == 1
                        ? (message, _, _, length, flags) -> batch.send(message, region, 0, length, flags)
                        : (message, _, _, length, flags) ->
                                batch.send(message, region, message / frames.run() % count * stride, length, flags));
    }

    private static Factory factory(Batch<?> batch, BatchedRequest request) {
        return _ -> new Poster(
                (message, local, remote, length, flags) -> {
                    request.add(message, local, remote, length, flags);
                    return true;
                },
                _ -> batch.post());
    }
}
