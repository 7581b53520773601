package io.github.verbs4j.tool.measure;

import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.CompletionQueueBuilder;
import io.github.verbs4j.ConnectedQueuePair;
import io.github.verbs4j.DataPath;
import io.github.verbs4j.Destination;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.RequestQueue;
import io.github.verbs4j.SharedReceiveQueue;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.error.VerbsException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One end of a test: its queue pairs, their one completion queue, and their memory. */
public final class Station implements AutoCloseable {
    final Workload workload;
    final Tuning tuning;
    final boolean client;
    final CompletionQueue completions;
    final Buffers buffers;
    final @Nullable Payloads payloads;
    final Lane[] lanes;

    private final Site site;
    private final ProtectionDomain domain;
    private final List<QueuePair> pairs = new ArrayList<>();
    private final List<? extends RequestQueue> receiveQueues;
    private final Rotation receivePlaces;
    private int inline;

    /** If this fails, what it has made stays until the context closes. */
    public Station(Site site, Workload workload, Tuning tuning, boolean client) {
        this.site = site;
        this.workload = workload;
        this.tuning = tuning;
        this.client = client;
        domain = site.context().createProtectionDomain();
        buffers = new Buffers(domain, site, workload, tuning);
        payloads = workload.verify() ? new Payloads(buffers.memory, workload.largest()) : null;
        receivePlaces = buffers.inSink(workload.largest());
        lanes = new Lane[workload.queuePairs()];
        inline = tuning.inline().orElseGet(this::defaultInline);

        int receives = receiveDepth() * (tuning.sharedReceives() ? 1 : lanes.length);
        CompletionQueueBuilder queue = site.context().completionQueue(tuning.sendDepth() * lanes.length + receives);
        completions = site.dataPath().map(queue::dataPath).orElse(queue).create();
        SharedReceiveQueue shared = tuning.sharedReceives()
                ? domain.sharedReceiveQueue()
                        .depth(receiveDepth())
                        .completions(completions)
                        .create()
                : null;
        for (int lane = 0; lane < lanes.length; lane++) {
            pairs.add(createPair(shared));
            if (payloads != null && workload.verb() != Verb.ATOMIC) {
                payloads.fill(buffers.source(lane));
            }
        }
        receiveQueues = shared == null ? pairs : List.of(shared);
    }

    private int receiveDepth() {
        return workload.receives(client) ? tuning.receiveDepth() : 1;
    }

    private int defaultInline() {
        return switch (workload.benchmark()) {
            case SEND_LAT -> workload.service() == Service.UD ? 188 : 236;
            case WRITE_LAT -> 220;
            default -> 0;
        };
    }

    private QueuePair createPair(@Nullable SharedReceiveQueue shared) {
        QueuePairBuilder<? extends QueuePair> builder = switch (workload.service()) {
            case RC -> domain.rcQueuePair().maxMtu(site.mtu()).readDepth(tuning.readDepth());
            case UC -> domain.ucQueuePair().maxMtu(site.mtu());
            case UD -> domain.udQueuePair().queueKey(site.queueKey());
        };
        builder.port(site.port().number())
                .gidIndex(site.gid().index())
                .sendDepth(tuning.sendDepth())
                .completions(completions);
        if (shared == null) {
            builder.receiveDepth(receiveDepth());
        } else {
            builder.sharedReceives(shared);
        }
        while (true) {
            try {
                return builder.maxInline(inline).create();
            } catch (VerbsException refused) {
                // No verb tells a device's limit, so a default is lowered until it fits.
                if (inline == 0 || tuning.inline().isPresent()) {
                    throw refused;
                }
                inline = Integer.highestOneBit(inline - 1);
            }
        }
    }

    public List<QueuePair> pairs() {
        return List.copyOf(pairs);
    }

    public DataPath dataPath() {
        return completions.dataPath();
    }

    /** The largest message that it sends inline. */
    public int inline() {
        return inline;
    }

    public QueuePairAddress address(int lane) {
        return pairs.get(lane) instanceof UdQueuePair datagrams
                ? datagrams.localAddress()
                : ((ConnectedQueuePair) pairs.get(lane)).localAddress();
    }

    /** What the peer's writes, reads and atomics act on. The peer's own is taken to be as large. */
    public RemoteBuffer exposed(int lane) {
        return buffers.exposed(lane);
    }

    /** Says where a connected queue pair's requests go. */
    public void aim(int lane, RemoteBuffer peer) {
        lanes[lane] =
                Lane.toBuffer((ConnectedQueuePair) pairs.get(lane), peer, buffers.region, workload, tuning.postList());
    }

    /** Says where a datagram queue pair's requests go. */
    public void aim(int lane, Destination peer) {
        lanes[lane] = Lane.toDestination((UdQueuePair) pairs.get(lane), peer, buffers.region, tuning.postList());
    }

    /** Fills the receive queues. Every receive has room for the largest size, so they stay full from size to size. */
    public void postReceives() {
        for (int lane = 0; workload.receives(client) && lane < receiveQueues.size(); lane++) {
            for (int place = 0; place < tuning.receiveDepth(); place++) {
                postReceive(Ids.ofReceive(lane, place));
            }
        }
    }

    void postReceive(long id) {
        receiveQueues
                .get(Ids.lane(id))
                .receive(id, buffers.region, receiveOffset(id), workload.largest() + workload.header());
    }

    long receiveOffset(long id) {
        return buffers.sink(Ids.lane(id)) + receivePlaces.offset(Ids.number(id));
    }

    /** Prepares the run of one size, so that running it allocates nothing. */
    public Loop loop(int size) {
        return workload.benchmark().isLatency() ? new LatencyLoop(this, size) : new BandwidthLoop(this, size);
    }

    /** Checks the last of the peer's {@code writes} on each queue pair. The earlier ones have been overwritten. */
    public void checkWrites(int size, long writes) {
        if (payloads == null || workload.benchmark() != Benchmark.WRITE_BW) {
            return;
        }
        Rotation places = buffers.inSink(size);
        for (int lane = 0; lane < lanes.length; lane++) {
            for (int back = 1; back <= Math.min(writes, places.count()); back++) {
                payloads.check(buffers.sink(lane) + places.offset(writes - back), size, writes - back);
            }
        }
    }

    /** How many payloads this end has found to be right. */
    public long verified() {
        return payloads == null ? 0 : payloads.checked();
    }

    @Override
    public void close() {
        try (CompletionQueue _ = completions) {
            domain.close();
        }
    }
}
