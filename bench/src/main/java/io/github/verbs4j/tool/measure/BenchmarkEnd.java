package io.github.verbs4j.tool.measure;

import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionQueueBuilder;
import io.github.verbs4j.ConnectOptions;
import io.github.verbs4j.ConnectedBatch;
import io.github.verbs4j.ConnectedQueuePair;
import io.github.verbs4j.DataPath;
import io.github.verbs4j.Destination;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.RawPacketQueuePair;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.SrdBatch;
import io.github.verbs4j.SrdQueuePair;
import io.github.verbs4j.UcQueuePair;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.Worker;
import io.github.verbs4j.XrcSendQueuePair;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.address.RouteHeader;
import io.github.verbs4j.tool.exchange.PeerFailure;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One end of a test: its queue pairs, their one worker, and their memory. */
public final class BenchmarkEnd implements AutoCloseable {
    final Workload workload;
    final Tuning tuning;
    final boolean client;
    final Worker worker;
    final @Nullable EventWait events;
    final QueuePairs pairs;
    final Buffers buffers;
    final @Nullable Payloads payloads;
    final @Nullable Credits credits;
    final Poster.Factory[] posters;

    /** One for each receive queue, once the receives have been posted. */
    final List<ReceiveBuffers> receives = new ArrayList<>();

    private final Site site;
    private final ProtectionDomain domain;

    /** If this fails, what it has made stays until the context closes. */
    public BenchmarkEnd(Site site, Workload workload, Tuning tuning, boolean client) {
        this.site = site;
        this.workload = workload;
        this.tuning = tuning;
        this.client = client;
        domain = site.context().createProtectionDomain();
        posters = new Poster.Factory[workload.queuePairs()];
        buffers = new Buffers(domain, site, workload, tuning);
        payloads = workload.verify() ? new Payloads(buffers.memory, workload.largest()) : null;
        credits = Credits.areNeeded(site, workload) ? new Credits(domain, workload.queuePairs(), tuning) : null;
        worker = createWorker();
        events = tuning.events() ? new EventWait(worker) : null;
        pairs = new QueuePairs(site, domain, worker, workload, tuning, client);
        for (int index = 0;
                payloads != null && workload.verb() != Verb.ATOMIC && index < workload.queuePairs();
                index++) {
            payloads.fill(buffers.source(index));
        }
    }

    private Worker createWorker() {
        int sends = QueuePairs.sendDepth(site, workload, tuning) * workload.queuePairs();
        int received = QueuePairs.receiveDepth(workload, tuning, client)
                * (tuning.sharedReceives() ? 1 : workload.queuePairs());
        CompletionQueueBuilder queue = site.context()
                .completionQueue(sends + received)
                .vector(site.placement().vector());
        Optional<DataPath> path = workload.service() == Service.XRC
                ? Optional.of(DataPath.VERBS)
                : site.placement().dataPath();
        return path.map(queue::dataPath).orElse(queue).createWorker();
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
        return worker.completionQueue().dataPath();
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
        return (index + workload.queuePairs()) % pairs.all.size();
    }

    /** The number of the shared receive queue that the peer's XRC requests must name, or 0. */
    public int xrcNumber() {
        return pairs.xrcNumber();
    }

    /** What the peer's writes, reads and atomics act on. The peer's own is taken to be as large. */
    public RemoteBuffer exposed(int index) {
        int own = index % workload.queuePairs();
        return credits == null ? buffers.exposed(own) : credits.exposed(own);
    }

    /** Says where a connected queue pair's requests go, if it has any. */
    public void setTarget(int index, RemoteBuffer peer, int xrcNumber) {
        if (index >= pairs.senders) {
            return;
        }
        QueuePair pair = pairs.all.get(index);
        if (pair instanceof SrdQueuePair scalable) {
            SrdBatch batch = scalable.newBatch(tuning.postList());
            posters[index] = Poster.srd(batch, pairs.peers.get(index), peer, buffers.region, workload);
            return;
        }
        // Only a batch takes atomics, or a signalled request in the middle of a post.
        boolean preparable = workload.verb() != Verb.ATOMIC && tuning.signalPeriod() >= tuning.postList();
        posters[index] = preparable && pair instanceof ConnectedQueuePair connected
                ? Poster.prepared(connected, peer, buffers.region, workload)
                : Poster.batched(newBatch(pair, xrcNumber), peer, buffers.region, workload);
        if (credits != null) {
            credits.setTarget(index, (RcQueuePair) pair, peer);
        }
    }

    private ConnectedBatch<?> newBatch(QueuePair pair, int xrcNumber) {
        return switch (pair) {
            case XrcSendQueuePair sender -> sender.newBatch(tuning.postList(), xrcNumber);
            case UcQueuePair unreliable -> unreliable.newBatch(tuning.postList());
            default -> ((RcQueuePair) pair).newBatch(tuning.postList());
        };
    }

    /** Says where a datagram queue pair's requests go. */
    public void setTarget(int index, Destination peer) {
        UdQueuePair pair = (UdQueuePair) pairs.all.get(index);
        posters[index] = Poster.datagrams(pair.newBatch(tuning.postList()), peer, buffers.region);
    }

    /** Says what the raw packet queue pairs send. */
    public void setFrames(Frames frames) {
        long stride = buffers.stride(workload.largest());
        MemoryRegion region = site.placement()
                .backing()
                .register(domain, stride * frames.headers().size());
        for (int i = 0; i < frames.headers().size(); i++) {
            byte[] header = frames.headers().get(i);
            region.buffer(i * stride, header.length).put(header);
        }
        for (int index = 0; index < posters.length; index++) {
            RawPacketQueuePair pair = (RawPacketQueuePair) pairs.all.get(index);
            posters[index] = Poster.frames(pair.newBatch(tuning.postList()), region, stride, frames);
        }
    }

    /** Fills the receive queues, unless that has been done. They then stay full from size to size. */
    public void postReceives() {
        // On UD an end that only sends may still have to hear where to.
        if (!workload.receives(client) && workload.service() != Service.UD) {
            return;
        }
        int depth = QueuePairs.receiveDepth(workload, tuning, client);
        for (int index = receives.size(); index < pairs.receiveQueues.size(); index++) {
            receives.add(new ReceiveBuffers(
                    pairs.receiveQueues.get(index),
                    buffers.region,
                    buffers.receives(index),
                    depth,
                    tuning.receivePostList()));
        }
    }

    /** With -R on UD, tells the server where to answer. The immediate data is this end's queue pair number. */
    public void introduceTo(Destination server, Duration patience) throws InterruptedException {
        UdQueuePair pair = (UdQueuePair) pairs.all.getFirst();
        pair.onCompletion(Loop::requireSuccess);
        pair.sendWithImmediate(0, buffers.region, 0, Integer.BYTES, server, pair.number(), SendFlags.NONE);
        awaitCompletion(patience);
    }

    /** Waits for the datagram of a client's {@link #introduceTo}. The receives must have been posted. */
    public Destination awaitIntroduction(Duration patience) throws InterruptedException {
        UdQueuePair pair = (UdQueuePair) pairs.all.getFirst();
        ReceiveBuffers first = receives.getFirst();
        List<Destination> sender = new ArrayList<>();
        first.handler =
                received -> sender.add(pair.createReplyDestination(received, buffers.region, first.offsetOf(received)));
        awaitCompletion(patience);
        return sender.getFirst();
    }

    private void awaitCompletion(Duration patience) throws InterruptedException {
        if (!worker.awaitUntil(() -> worker.poll(1) > 0, patience)) {
            throw PeerFailure.silent(patience);
        }
    }

    /** Whether the datagram that was received at {@code offset} is one that this end sent to its own group. */
    boolean isEcho(Completion received, long offset) {
        return received.sourceQueuePair() == pairs.all.getFirst().number()
                && RouteHeader.source(buffers.memory, offset)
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
        Offsets places = buffers.inSink(size);
        for (int index = 0; index < workload.queuePairs(); index++) {
            for (int back = 1; back <= Math.min(writes, places.count()); back++) {
                payloads.check(buffers.sink(index) + places.offset(writes - back), size, writes - back);
            }
        }
    }

    /** How many payloads this end has found to be right. */
    public long verified() {
        return payloads == null ? 0 : payloads.checked();
    }

    @Override
    public void close() {
        try (Worker _ = worker) {
            pairs.close();
        }
    }
}
