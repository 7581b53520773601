package io.github.verbs4j.tool.measure;

import io.github.verbs4j.ConnectOptions;
import io.github.verbs4j.ConnectedQueuePair;
import io.github.verbs4j.DataPath;
import io.github.verbs4j.Destination;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.ReceiveQueueBuilder;
import io.github.verbs4j.RequestQueue;
import io.github.verbs4j.SharedReceiveQueue;
import io.github.verbs4j.SrdQueuePair;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.Worker;
import io.github.verbs4j.XrcDomain;
import io.github.verbs4j.XrcQueuePair;
import io.github.verbs4j.XrcReceiveQueuePair;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.error.VerbsException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An end's queue pairs, in the order in which their keys are swapped, and the queues that its receives go to. */
final class QueuePairs {
    final List<QueuePair> all = new ArrayList<>();
    final List<? extends RequestQueue> receiveQueues;

    /** On SRD, which has no connections, the peer of each. */
    final List<Destination> peers = new ArrayList<>();

    /** How many come first and have a send queue. On XRC the others are receiving ends. */
    final int senders;

    private final Site site;
    private final Tuning tuning;
    private final ProtectionDomain domain;
    private @Nullable XrcDomain xrc;
    private int xrcNumber;
    private int inline;

    QueuePairs(Site site, ProtectionDomain domain, Worker worker, Workload workload, Tuning tuning, boolean client) {
        this.site = site;
        this.tuning = tuning;
        this.domain = domain;
        inline = tuning.inline().orElse(defaultInline(workload));
        int receives = receiveDepth(workload, tuning, client);
        QueuePairBuilder<? extends QueuePair> builder = switch (workload.service()) {
            case RC -> domain.rcQueuePair().maxMtu(site.mtu()).readDepth(tuning.readDepth());
            case UC -> domain.ucQueuePair().maxMtu(site.mtu());
            case UD -> domain.udQueuePair().queueKey(site.queueKey());
            case SRD -> domain.srdQueuePair().queueKey(site.queueKey());
            case XRC -> domain.xrcSendQueuePair().maxMtu(site.mtu()).readDepth(tuning.readDepth());
            case RAW_PACKET -> domain.rawPacketQueuePair();
        };
        builder.sendDepth(sendDepth(site, workload, tuning)).worker(worker);
        if (site.placement().threadDomains() || usesBlueFlame(workload, worker)) {
            builder.threadDomain();
        }
        ReceiveQueueBuilder<SharedReceiveQueue> shared =
                domain.sharedReceiveQueue().depth(receives).worker(worker);
        if (workload.service() == Service.XRC) {
            // perftest gives every latency test both kinds of end, even one in which only the client posts.
            boolean bothKinds = workload.duplex() || workload.benchmark().isLatency();
            senders = client || bothKinds ? workload.queuePairs() : 0;
            addSenders(builder);
            receiveQueues = !client || bothKinds ? List.of(addXrcReceivers(shared, workload.queuePairs())) : List.of();
            return;
        }
        senders = workload.queuePairs();
        if (tuning.sharedReceives()) {
            SharedReceiveQueue queue = shared.create();
            builder.sharedReceives(queue);
            receiveQueues = List.of(queue);
        } else {
            builder.receiveDepth(receives);
            receiveQueues = all;
        }
        addSenders(builder);
    }

    /**
     * libmlx5 copies a lone request into the doorbell register, which shortens its latency. The direct path does so
     * only for a queue pair with a thread domain, which a raw packet queue pair cannot have.
     */
    private static boolean usesBlueFlame(Workload workload, Worker worker) {
        return workload.benchmark().isLatency()
                && workload.service() != Service.RAW_PACKET
                && worker.completionQueue().dataPath() == DataPath.DIRECT;
    }

    private SharedReceiveQueue addXrcReceivers(ReceiveQueueBuilder<SharedReceiveQueue> shared, int count) {
        xrc = site.context().createXrcDomain();
        SharedReceiveQueue queue = shared.xrc(xrc).create();
        xrcNumber = queue.xrcNumber();
        QueuePairBuilder<XrcReceiveQueuePair> builder =
                domain.xrcReceiveQueuePair(xrc).maxMtu(site.mtu()).readDepth(tuning.readDepth());
        place(builder);
        Stream.generate(builder::create).limit(count).forEach(all::add);
        return queue;
    }

    static int sendDepth(Site site, Workload workload, Tuning tuning) {
        return tuning.sendDepth() + (Credits.areNeeded(site, workload) ? 1 : 0);
    }

    static int receiveDepth(Workload workload, Tuning tuning, boolean client) {
        return workload.receives(client) ? tuning.receiveDepth() : 1;
    }

    private static int defaultInline(Workload workload) {
        return switch (workload.benchmark()) {
            case SEND_LAT, RAW_ETHERNET_LAT -> workload.service() == Service.UD ? 188 : 236;
            case WRITE_LAT -> workload.service() == Service.SRD ? 0 : 220;
            default -> 0;
        };
    }

    private void place(QueuePairBuilder<?> builder) {
        builder.port(site.port().number());
        site.gid()
                .ifPresent(gid -> builder.gidIndex(gid.index())
                        .partitionKeyIndex(site.placement().partitionKeyIndex()));
    }

    private void addSenders(QueuePairBuilder<? extends QueuePair> builder) {
        place(builder);
        while (all.size() < senders) {
            try {
                all.add(builder.maxInline(inline).create());
            } catch (VerbsException refused) {
                // No verb tells a device's limit, so a default is lowered until it fits.
                if (inline == 0 || tuning.inline().isPresent()) {
                    throw refused;
                }
                inline = Integer.highestOneBit(inline - 1);
            }
        }
    }

    int inline() {
        return inline;
    }

    int xrcNumber() {
        return xrcNumber;
    }

    QueuePairAddress address(int index) {
        return switch (all.get(index)) {
            case UdQueuePair datagrams -> datagrams.localAddress();
            case SrdQueuePair scalable -> scalable.localAddress();
            case XrcQueuePair end -> end.localAddress();
            case QueuePair other -> ((ConnectedQueuePair) other).localAddress();
        };
    }

    void connect(int index, QueuePairAddress peer, ConnectOptions options) {
        switch (all.get(index)) {
            case SrdQueuePair scalable -> peers.add(index, scalable.createDestination(peer));
            case XrcQueuePair end -> end.connect(peer, options);
            case QueuePair other -> ((ConnectedQueuePair) other).connect(peer, options);
        }
    }

    /** Closes the protection domain, with all that is in it. */
    void close() {
        try (XrcDomain _ = xrc) {
            domain.close();
        }
    }
}
