package io.github.verbs4j.tool.measure;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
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
        Rotation largest = inSink(workload.largest());
        sinkBytes = Math.max(site.page(), Math.max(receiveRoom(), largest.count() * largest.step()));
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

    /** The length of each receive. One that is too short for a stranger's frame would fail its queue. */
    int receiveRoom() {
        return workload.benchmark().isRaw() ? Frames.LONGEST : workload.largest() + workload.header();
    }

    long source(int lane) {
        return lane * (sourceBytes + sinkBytes);
    }

    long sink(int lane) {
        return source(lane) + sourceBytes;
    }

    /** The part that the peer's requests name. */
    RemoteBuffer exposed(int lane) {
        return workload.verb().fetches()
                ? region.remoteBuffer().slice(source(lane), sourceBytes)
                : region.remoteBuffer().slice(sink(lane), sinkBytes);
    }

    Rotation inSource(int size) {
        if (!workload.verify()) {
            return throughPage(size);
        }
        boolean fixed = workload.verb() == Verb.ATOMIC || workload.benchmark() == Benchmark.WRITE_LAT;
        return fixed ? Rotation.FIXED : new Rotation(Payloads.VARIANTS, 1);
    }

    Rotation inSink(int size) {
        int length = size + workload.header();
        if (workload.benchmark().isRaw()) {
            return Rotation.FIXED;
        }
        // An echo is known by its header, so the answer that follows must not land on it.
        return (workload.verify() && workload.benchmark() != Benchmark.WRITE_LAT) || workload.echoes()
                ? new Rotation(verifiedPlaces, stride(length))
                : throughPage(length);
    }

    private Rotation throughPage(int length) {
        int fit = workload.benchmark().isLatency() ? 1 : (int) (site.page() / stride(length));
        return new Rotation(Math.max(1, Integer.highestOneBit(fit)), stride(length));
    }

    long stride(int length) {
        return Math.ceilDiv((long) length, site.cacheLine()) * site.cacheLine();
    }
}
