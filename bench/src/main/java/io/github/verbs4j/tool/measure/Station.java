package io.github.verbs4j.tool.measure;

import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.CompletionQueueBuilder;
import io.github.verbs4j.ConnectOptions;
import io.github.verbs4j.ConnectedBatch;
import io.github.verbs4j.DataPath;
import io.github.verbs4j.Destination;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.RawPacketQueuePair;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.ReceiveBatch;
import io.github.verbs4j.UcQueuePair;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.XrcSendQueuePair;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.address.RouteHeader;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One end of a test: its queue pairs, their one completion queue, and their memory. */
public final class Station implements AutoCloseable {
    final Workload workload;
    final Tuning tuning;
    final boolean client;
    final CompletionQueue completions;
    final Buffers buffers;
    final @Nullable Payloads payloads;
    final @Nullable Credits credits;
    final Lane[] lanes;

    private final Site site;
    private final ProtectionDomain domain;
    private final QueuePairs pairs;
    private final Rotation receivePlaces;
    private final ReceiveBatch @Nullable [] receiveLists;

    /** If this fails, what it has made stays until the context closes. */
    public Station(Site site, Workload workload, Tuning tuning, boolean client) {
        this.site = site;
        this.workload = workload;
        this.tuning = tuning;
        this.client = client;
        domain = site.context().createProtectionDomain();
        lanes = new Lane[workload.queuePairs()];
        buffers = new Buffers(domain, site, workload, tuning);
        payloads = workload.verify() ? new Payloads(buffers.memory, workload.largest()) : null;
        credits = Credits.areNeeded(site, workload) ? new Credits(domain, lanes.length, tuning) : null;
        receivePlaces = buffers.inSink(workload.largest());
        completions = createCompletions();
        pairs = new QueuePairs(site, domain, completions, workload, tuning, client);
        receiveLists = tuning.receivePostList() > 1 && workload.receives(client)
                ? pairs.receiveQueues.stream()
                        .map(queue -> queue.newReceiveBatch(tuning.receivePostList()))
                        .toArray(ReceiveBatch[]::new)
                : null;
        for (int lane = 0; payloads != null && workload.verb() != Verb.ATOMIC && lane < lanes.length; lane++) {
            payloads.fill(buffers.source(lane));
        }
    }

    private CompletionQueue createCompletions() {
        int sends = QueuePairs.sendDepth(site, workload, tuning) * lanes.length;
        int receives = QueuePairs.receiveDepth(workload, tuning, client) * (tuning.sharedReceives() ? 1 : lanes.length);
        CompletionQueueBuilder queue = site.context()
                .completionQueue(sends + receives)
                .vector(site.placement().vector());
        Optional<DataPath> path = workload.service() == Service.XRC
                ? Optional.of(DataPath.VERBS)
                : site.placement().dataPath();
        return path.map(queue::dataPath).orElse(queue).create();
    }

    public Workload workload() {
        return workload;
    }

    public Tuning tuning() {
        return tuning;
    }

    /** Whether it is the end that posts first or alone. */
    public boolean isClient() {
        return client;
    }

    public List<QueuePair> pairs() {
        return Collections.unmodifiableList(pairs.all);
    }

    public DataPath dataPath() {
        return completions.dataPath();
    }

    /** The largest message that it sends inline. */
    public int inline() {
        return pairs.inline();
    }

    public QueuePairAddress address(int index) {
        return pairs.address(index);
    }

    public void connect(int index, QueuePairAddress peer, ConnectOptions options) {
        pairs.connect(index, peer, options);
    }

    /** The index of the peer's queue pair that one of this end's talks to. On XRC a sender's is a receiver. */
    public int partner(int index) {
        return (index + lanes.length) % pairs.all.size();
    }

    /** The number of the shared receive queue that the peer's XRC requests must name, or 0. */
    public int xrcNumber() {
        return pairs.xrcNumber();
    }

    /** What the peer's writes, reads and atomics act on. The peer's own is taken to be as large. */
    public RemoteBuffer exposed(int index) {
        int lane = index % lanes.length;
        return credits == null ? buffers.exposed(lane) : credits.exposed(lane);
    }

    /** Says where a connected queue pair's requests go, if it has any. */
    public void aim(int index, RemoteBuffer peer, int xrcNumber) {
        if (index >= pairs.senders) {
            return;
        }
        QueuePair pair = pairs.all.get(index);
        ConnectedBatch<?> batch = switch (pair) {
            case XrcSendQueuePair sender -> sender.newBatch(tuning.postList(), xrcNumber);
            case UcQueuePair unreliable -> unreliable.newBatch(tuning.postList());
            default -> ((RcQueuePair) pair).newBatch(tuning.postList());
        };
        lanes[index] = Lane.toBuffer(batch, peer, buffers.region, workload);
        if (credits != null) {
            credits.aim(index, (RcQueuePair) pair, peer);
        }
    }

    /** Says where a datagram queue pair's requests go. */
    public void aim(int lane, Destination peer) {
        lanes[lane] = Lane.toDestination((UdQueuePair) pairs.all.get(lane), peer, buffers.region, tuning.postList());
    }

    /** Says what the raw packet queue pairs send. */
    public void aim(Frames frames) {
        long stride = buffers.stride(workload.largest());
        MemoryRegion region = site.placement()
                .backing()
                .register(domain, stride * frames.headers().size());
        for (int i = 0; i < frames.headers().size(); i++) {
            byte[] header = frames.headers().get(i);
            region.buffer(i * stride, header.length).put(header);
        }
        Arrays.setAll(
                lanes,
                lane -> Lane.toWire(
                        (RawPacketQueuePair) pairs.all.get(lane), region, stride, frames, tuning.postList()));
    }

    /** Fills the receive queues. Every receive has room for the largest size, so they stay full from size to size. */
    public void postReceives() {
        for (int lane = 0; workload.receives(client) && lane < pairs.receiveQueues.size(); lane++) {
            for (int place = 0; place < tuning.receiveDepth(); place++) {
                postReceive(Ids.ofReceive(lane, place));
            }
        }
    }

    void postReceive(long id) {
        int room = buffers.receiveRoom();
        if (receiveLists == null) {
            pairs.receiveQueues.get(Ids.lane(id)).receive(id, buffers.region, receiveOffset(id), room);
            return;
        }
        ReceiveBatch list = receiveLists[Ids.lane(id)].receive(id, buffers.region, receiveOffset(id), room);
        if (list.size() == list.capacity()) {
            list.post();
        }
    }

    long receiveOffset(long id) {
        return buffers.sink(Ids.lane(id)) + receivePlaces.offset(Ids.number(id));
    }

    /** Whether a received datagram is one that this end sent to its own group. */
    boolean isEcho(Completion received) {
        return received.sourceQueuePair() == pairs.all.getFirst().number()
                && RouteHeader.source(buffers.memory, receiveOffset(received.id()))
                        .equals(site.gid().orElseThrow().gid());
    }

    /** Prepares the run of one size, so that running it allocates nothing. */
    public Loop loop(int size) {
        if (credits != null) {
            credits.reset();
        }
        return workload.benchmark().isLatency()
                ? new LatencyLoop(this, size)
                : new BandwidthLoop(this, size, workload.extent());
    }

    /** A run that fills the send queues once, so that the adapter has seen the memory. */
    public Loop warmUpLoop(int size) {
        return new BandwidthLoop(this, size, Extent.of(tuning.sendDepth() - tuning.sendDepth() % tuning.postList()));
    }

    /** A run of latency under load, in which the server answers one in every {@code period} frames. */
    public Loop burstLoop(int size, int period) {
        return new BurstLoop(this, size, period);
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
            pairs.close();
        }
    }
}
