package io.github.verbs4j.tool.measure;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.PreparedReceives;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.address.Transport;
import java.lang.foreign.MemorySegment;

/**
 * An end's registered memory. Each queue pair has a source, which data leaves and atomics act on, and a sink, where
 * data lands. Without verification they are as large as perftest's, and messages land on top of each other.
 */
public final class Buffers {
    /** How much of the sink verification should use, since no two messages in flight may then share a place. */
    private static final int VERIFIED_BYTES = 2 << 20;
    /** Fewer than there are payloads, so that a place does not always get the same one. */
    private static final int VERIFIED_WRITES = Payloads.VARIANTS / 4;

    final MemoryRegion region;
    final MemorySegment memory;

    private final Workload workload;
    private final Site site;
    private final int verifiedPlaces;
    private final long sourceBytes;
    private final long sinkBytes;
    private final int receiveStride;

    Buffers(ProtectionDomain domain, Site site, Workload workload, Tuning tuning) {
        this.workload = workload;
        this.site = site;
        int inFlight = switch (workload.verb()) {
            case SEND -> tuning.receiveDepth();
            case READ, ATOMIC -> tuning.sendDepth();
            case WRITE -> Math.min(VERIFIED_WRITES, verifiedDepth(workload));
        };
        verifiedPlaces = Integer.highestOneBit(2 * inFlight - 1);
        sourceBytes = Math.max(site.page(), stride(workload.largest() + (workload.verify() ? Payloads.VARIANTS : 0)));
        Offsets largest = inSink(workload.largest());
        receiveStride = receiveStride(largest, tuning.receiveDepth());
        long receiveBytes = (tuning.receiveDepth() - 1L) * receiveStride + receiveRoom();
        sinkBytes = Math.max(site.page(), Math.max(receiveBytes, largest.count() * largest.step()));
        region = site.placement()
                .backing()
                .register(domain, (sourceBytes + sinkBytes) * workload.queuePairs(), access(workload.verb(), site));
        memory = region.segment();
    }

    /** How many messages to have in flight when each needs a place of its own. */
    public static int verifiedDepth(Workload workload) {
        return Math.max(1, Integer.highestOneBit(VERIFIED_BYTES / workload.largest()));
    }

    private static Access[] access(Verb verb, Site site) {
        Access remote = switch (verb) {
            case SEND -> Access.LOCAL_WRITE;
            case WRITE -> Access.REMOTE_WRITE;
            case READ -> Access.REMOTE_READ;
            case ATOMIC -> Access.REMOTE_ATOMIC;
        };
        // iWARP answers a read with something like a write.
        boolean answered = verb == Verb.READ && site.transport() == Transport.IWARP;
        return new Access[] {answered ? Access.REMOTE_WRITE : Access.LOCAL_WRITE, remote};
    }

    /**
     * Prepared receives lie at even steps, and cannot cycle through a page as perftest's small ones do. Those overlap
     * instead, a cache line apart, which also keeps successive messages from starting on one line.
     */
    private int receiveStride(Offsets places, int depth) {
        if (workload.verb() != Verb.SEND || places.count() == 1) {
            return 0;
        }
        return places.count() >= depth ? (int) places.step() : site.cacheLine();
    }

    private int receiveRoom() {
        if (workload.benchmark().isRaw()) {
            // A receive that is too short for a stranger's frame would fail its queue.
            return Frames.LONGEST;
        }
        // With -R, a client's first datagram is 4 bytes long whatever the test's size.
        return workload.header() + Math.max(workload.largest(), workload.service() == Service.UD ? Integer.BYTES : 0);
    }

    /** Where the buffers of a receive queue lie. Each has room for the largest size. */
    PreparedReceives.Piece receives(int index) {
        return new PreparedReceives.Piece(sink(index), receiveStride, receiveRoom());
    }

    long source(int index) {
        return index * (sourceBytes + sinkBytes);
    }

    long sink(int index) {
        return source(index) + sourceBytes;
    }

    /** The part that the peer's requests name. */
    RemoteBuffer exposed(int index) {
        return workload.verb().fetches()
                ? region.remoteBuffer().slice(source(index), sourceBytes)
                : region.remoteBuffer().slice(sink(index), sinkBytes);
    }

    Offsets inSource(int size) {
        if (!workload.verify()) {
            return throughPage(size);
        }
        boolean fixed = workload.verb() == Verb.ATOMIC || workload.benchmark() == Benchmark.WRITE_LAT;
        return fixed ? Offsets.FIXED : new Offsets(Payloads.VARIANTS, 1);
    }

    Offsets inSink(int size) {
        int length = size + workload.header();
        if (workload.benchmark().isRaw()) {
            return Offsets.FIXED;
        }
        // An echo is known by its header, so the answer that follows must not land on it.
        return (workload.verify() && workload.benchmark() != Benchmark.WRITE_LAT) || workload.echoes()
                ? new Offsets(verifiedPlaces, stride(length))
                : throughPage(length);
    }

    private Offsets throughPage(int length) {
        int fit = workload.benchmark().isLatency() ? 1 : (int) (site.page() / stride(length));
        return new Offsets(Math.max(1, Integer.highestOneBit(fit)), stride(length));
    }

    long stride(int length) {
        return Math.ceilDiv((long) length, site.cacheLine()) * site.cacheLine();
    }
}
