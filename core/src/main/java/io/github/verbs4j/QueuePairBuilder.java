package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_ACCESS_REMOTE_ATOMIC;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ACCESS_REMOTE_READ;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ACCESS_REMOTE_WRITE;
import static java.util.Objects.requireNonNull;

import io.github.verbs4j.address.Mtu;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.MappingLimit;
import io.github.verbs4j.internal.gid.LocalGid;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.path.QueueLimits;
import io.github.verbs4j.internal.queuepair.NativeQueuePair;
import io.github.verbs4j.internal.queuepair.QueuePairFeatures;
import io.github.verbs4j.internal.queuepair.QueuePairSettings;
import io.github.verbs4j.internal.queuepair.QueuePairSpec;
import io.github.verbs4j.internal.queuepair.QueuePairType;
import io.github.verbs4j.internal.queuepair.ThreadDomain;
import io.github.verbs4j.internal.support.Ranges;
import io.github.verbs4j.internal.support.Undo;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The options of a queue pair, all of which have defaults that work. Get it from a {@link ProtectionDomain}.
 *
 * @param <P> the kind of queue pair
 */
public final class QueuePairBuilder<P extends QueuePair> {

    /**
     * A new {@code ibv_qp}, and the resources that it was made with.
     *
     * @param sendCompletions null if it has no send queue, and likewise {@code receiveCompletions}
     */
    record Setup(
            NativeQueuePair created,
            QueuePairSettings settings,
            ProtectionDomain domain,
            Port port,
            @Nullable CompletionQueue sendCompletions,
            @Nullable CompletionQueue receiveCompletions,
            @Nullable SharedReceiveQueue sharedReceives) {}

    /** Wraps a new {@code ibv_qp}. */
    interface Constructor<P> {
        P wrap(Lifetime lifetime, Setup setup);
    }

    private static final int DEFAULT_DEPTH = 128;
    private static final int DEFAULT_INLINE = 64;
    private static final int DEFAULT_READ_DEPTH = 16;
    private static final int MIN_SEGMENTED_HEADER = 54;
    private static final int MAX_SEGMENTED_HEADER = 256;
    private static final int MAX_INLINE = 1 << 16;

    private final ProtectionDomain domain;
    private final Context context;
    private final DeviceAttributes device;
    private final QueuePairType type;
    private final Constructor<P> constructor;

    private int sendDepth = DEFAULT_DEPTH;
    private int receiveDepth = DEFAULT_DEPTH;
    private int scatter = 1;
    private int inline = -1;
    private int port;
    private int gidIndex = -1;
    private int partitionKeyIndex;
    private int queueKey = QueuePairAddress.DEFAULT_QUEUE_KEY;
    private int remoteAccess;
    private int readDepth;
    private boolean stripVlan;
    private int maxSegmentedHeader;
    private boolean atomicWrites;
    private boolean flushes;
    private boolean threadDomain;
    private Mtu mtu = Mtu.MTU_4096;
    private @Nullable XrcDomain xrcDomain;
    private @Nullable Transport transport;
    private @Nullable CompletionQueue sendCompletions;
    private @Nullable CompletionQueue receiveCompletions;
    private @Nullable SharedReceiveQueue sharedReceives;

    QueuePairBuilder(ProtectionDomain domain, QueuePairType type, Constructor<P> constructor) {
        this.domain = domain;
        this.type = type;
        this.constructor = constructor;
        context = domain.context();
        device = context.attributes();
        boolean reliable = type == QueuePairType.RC || type.isXrc();
        readDepth = reliable ? Math.min(DEFAULT_READ_DEPTH, device.maxResponderReadDepth()) : 0;
        remoteAccess = IBV_ACCESS_REMOTE_WRITE()
                | (reliable ? IBV_ACCESS_REMOTE_READ() : 0)
                | (reliable && device.supportsAtomics() ? IBV_ACCESS_REMOTE_ATOMIC() : 0);
    }

    /** How many requests the send queue holds; 128 by default. */
    public QueuePairBuilder<P> sendDepth(int depth) {
        sendDepth = QueueLimits.checkDepth("The send depth", depth, device.maxQueueDepth(), context);
        return this;
    }

    /** How many receives it holds; 128 by default. */
    public QueuePairBuilder<P> receiveDepth(int depth) {
        receiveDepth = QueueLimits.checkDepth("The receive depth", depth, device.maxQueueDepth(), context);
        return this;
    }

    /** How many scatter entries a request can have; 1 by default. */
    public QueuePairBuilder<P> maxScatter(int entries) {
        scatter = QueueLimits.checkScatter(entries, device.maxScatter(), context);
        return this;
    }

    /** How many bytes a request can carry inline; by default 64, or as many of them as the device grants. */
    public QueuePairBuilder<P> maxInline(int bytes) {
        inline = Ranges.check("The inline limit", bytes, 0, MAX_INLINE);
        return this;
    }

    /** Where sends complete. By default it has a queue of its own, which closes with it. */
    public QueuePairBuilder<P> sendCompletions(CompletionQueue queue) {
        sendCompletions = requireNonNull(queue, "queue");
        return this;
    }

    /** Where receives complete. By default it has a queue of its own, which closes with it. */
    public QueuePairBuilder<P> receiveCompletions(CompletionQueue queue) {
        receiveCompletions = requireNonNull(queue, "queue");
        return this;
    }

    /** Where both complete. */
    public QueuePairBuilder<P> completions(CompletionQueue queue) {
        return sendCompletions(queue).receiveCompletions(queue);
    }

    /** Has it complete on a worker, in place of any completion queue. */
    public QueuePairBuilder<P> worker(Worker worker) {
        return completions(worker.completionQueue());
    }

    /** Takes its receives from {@code queue}. They complete on that queue's completion queue. */
    public QueuePairBuilder<P> sharedReceives(SharedReceiveQueue queue) {
        queue.requireDomain(domain);
        if (type.isXrc() || queue.isXrc()) {
            throw new IllegalArgumentException(
                    "On XRC no queue pair is tied to a shared receive queue. The sender names one for each batch.");
        }
        sharedReceives = queue;
        return this;
    }

    /** The local port; by default the {@linkplain Context#defaultPort best} that has the transport. */
    public QueuePairBuilder<P> port(int number) {
        port = Ranges.check("A port number of " + context, number, 1, device.portCount());
        return this;
    }

    /** The source GID; by default the {@linkplain Port#defaultGid best} that the port has. */
    public QueuePairBuilder<P> gidIndex(int index) {
        gidIndex = Ranges.check("A GID index", index, 0, 255);
        return this;
    }

    /** Insists on a transport, and so chooses the best source GID of that one. */
    public QueuePairBuilder<P> transport(Transport wanted) {
        transport = requireNonNull(wanted, "transport");
        return this;
    }

    /** Keeps a connection's MTU to at most this. By default it is the smaller of the two ports'. */
    public QueuePairBuilder<P> maxMtu(Mtu most) {
        requireType("maxMtu", QueuePairType.RC, QueuePairType.UC, QueuePairType.XRC_SEND, QueuePairType.XRC_RECEIVE);
        mtu = requireNonNull(most, "mtu");
        return this;
    }

    /** Which of the port's P_Keys it uses; the first by default. */
    public QueuePairBuilder<P> partitionKeyIndex(int index) {
        partitionKeyIndex = QueuePairAttribute.PARTITION_KEY_INDEX.check(index);
        return this;
    }

    /**
     * The Q_Key that requests to a UD or SRD queue pair must carry; {@link QueuePairAddress#DEFAULT_QUEUE_KEY} by
     * default.
     */
    public QueuePairBuilder<P> queueKey(int key) {
        requireType("queueKey", QueuePairType.UD, QueuePairType.SRD);
        queueKey = key;
        return this;
    }

    /** Narrows what the peer may do. By default that is left to each region, which allows nothing unless asked. */
    public QueuePairBuilder<P> remoteAccess(Access... rights) {
        requireType("remoteAccess", QueuePairType.RC, QueuePairType.UC, QueuePairType.XRC_RECEIVE);
        remoteAccess = Access.remoteFlags(rights);
        return this;
    }

    /** How many reads and atomics an RC queue pair has in flight each way; by default 16, or the device's limit. */
    public QueuePairBuilder<P> readDepth(int depth) {
        requireType("readDepth", QueuePairType.RC, QueuePairType.XRC_SEND, QueuePairType.XRC_RECEIVE);
        readDepth =
                Ranges.check("The read depth on " + context, depth, 0, Math.min(255, device.maxResponderReadDepth()));
        return this;
    }

    /** Has a raw packet queue pair move VLAN tags out of frames, into {@link CompletionField#VLAN}. */
    public QueuePairBuilder<P> stripVlan() {
        requireType("stripVlan", QueuePairType.RAW_PACKET);
        stripVlan = true;
        return this;
    }

    /**
     * Lets a raw packet queue pair {@link RawPacketQueuePair#sendSegmented}.
     *
     * @param maxHeader the most bytes of Ethernet, IP and TCP headers in a frame, from 54 to 256
     */
    public QueuePairBuilder<P> segmentation(int maxHeader) {
        requireType("segmentation", QueuePairType.RAW_PACKET);
        if (device.maxSegmentedPayload() == 0) {
            throw Errors.lacks(context, "segmentation", "ibv_create_qp_ex");
        }
        maxSegmentedHeader = Ranges.check("The longest header", maxHeader, MIN_SEGMENTED_HEADER, MAX_SEGMENTED_HEADER);
        return this;
    }

    /**
     * Lets an RC queue pair {@link RcQueuePair#atomicWrite}. The peer needs nothing for it but a device that has it.
     */
    public QueuePairBuilder<P> atomicWrites() {
        requireType("atomicWrites", QueuePairType.RC);
        atomicWrites = true;
        return this;
    }

    /** Lets an RC queue pair {@link RcQueuePair#flush} and {@link RcQueuePair#persist}, and serve a peer that does. */
    public QueuePairBuilder<P> flushes() {
        requireType("flushes", QueuePairType.RC);
        flushes = true;
        return this;
    }

    QueuePairBuilder<P> within(XrcDomain xrc) {
        xrcDomain = requireNonNull(xrc, "xrc");
        return this;
    }

    /**
     * Gives it a thread domain of its own: {@code ibv_alloc_td} and {@code ibv_alloc_parent_domain}. The provider then
     * takes no lock to post, and mlx5 gives it a doorbell register that no other queue pair uses, of which an adapter
     * has some hundreds. On the direct path only such a queue pair uses BlueFlame. Any thread may still use it, since
     * the library keeps each queue to one thread at a time.
     */
    public QueuePairBuilder<P> threadDomain() {
        // libmlx5 touches a raw packet queue pair's receive queue as it changes state, beside any thread that posts.
        requireType("threadDomain", QueuePairType.RC, QueuePairType.UC, QueuePairType.UD);
        threadDomain = true;
        return this;
    }

    private void requireType(String option, QueuePairType... types) {
        if (!List.of(types).contains(type)) {
            throw new IllegalArgumentException(option + " does not apply to " + type + " queue pairs");
        }
    }

    /**
     * Makes the queue pair: {@code ibv_create_qp}. A connected one is then in RESET, and takes receives; the others are
     * ready to send.
     */
    public P create() {
        MappingLimit.requireRoom(MappingLimit.Use.QUEUE, "ibv_create_qp", domain.context());
        Port local = context.knownPort(port, transport).refreshed();
        LocalGid source = type == QueuePairType.RAW_PACKET ? null : local.gidTable.choose(gidIndex, transport);
        SharedReceiveQueue shared = sharedReceives;
        if (shared != null && receiveCompletions != null && !receiveCompletions.equals(shared.receiveCompletions())) {
            throw new IllegalArgumentException("Shared receives complete on the shared queue's completion queue. "
                    + "Give it to that queue's builder.");
        }
        if (type.isXrc() && !device.supportsXrc()) {
            throw Errors.lacks(context, "XRC", "ibv_create_qp");
        }
        String whyNoSrd = context.provider.srd().whyNone();
        if (type == QueuePairType.SRD && whyNoSrd != null) {
            throw new UnsupportedVerbException("efadv_create_qp_ex", whyNoSrd);
        }
        QueuePairSettings settings = new QueuePairSettings(
                local.number(),
                source,
                gidIndex >= 0,
                partitionKeyIndex,
                queueKey,
                remoteAccess | (flushes ? Access.REMOTE_FLUSH.code() | Access.REMOTE_PERSIST.code() : 0),
                readDepth,
                mtu);
        return create(local, settings, shared);
    }

    private P create(Port local, QueuePairSettings settings, @Nullable SharedReceiveQueue shared) {
        // A builder is not for sharing, but a race on one must not give the device a handle that is not a parent's.
        XrcDomain xrc = xrcDomain;
        CompletionQueue forSends = sendCompletions;
        CompletionQueue forReceives = shared == null ? receiveCompletions : shared.receiveCompletions();
        QueuePairFeatures features =
                new QueuePairFeatures(stripVlan, maxSegmentedHeader, atomicWrites, flushes, threadDomain);
        QueueLimits receives = QueueLimits.ofReceives(shared != null || type.isXrc() ? 0 : receiveDepth, scatter);
        QueueLimits sends = sendLimits(local);
        try (Undo undo = new Undo()) {
            CompletionQueue sent = type == QueuePairType.XRC_RECEIVE
                    ? null
                    : CompletionQueueBuilder.givenOrNew(
                            context, forSends, sends.depth(), forReceives, features.needsVerbsPath(type), undo);
            CompletionQueue received = type.isXrc()
                    ? null
                    : CompletionQueueBuilder.givenOrNew(context, forReceives, receives.depth(), forSends, null, undo);
            return undo.keep(Resource.create(present(domain, sent, received, shared, xrc), lifetime -> {
                for (Resource own : present(forSends == null ? sent : null, forReceives == null ? received : null)) {
                    own.lifetime.closeWhenUnused();
                }
                QueuePairSpec spec = new QueuePairSpec(
                        type,
                        features,
                        sends,
                        receives,
                        inline >= 0,
                        nativeDomain(lifetime, features, sent),
                        handleOf(xrc),
                        handleOf(sent),
                        handleOf(received),
                        handleOf(shared),
                        sent != null && received != null && sent.realTime != received.realTime,
                        sendCompletions != null || receiveCompletions != null);
                NativeQueuePair made = NativeQueuePair.create(lifetime, context.provider, context, spec);
                P pair = constructor.wrap(lifetime, new Setup(made, settings, domain, local, sent, received, shared));
                pair.join();
                return pair;
            }));
        }
    }

    private static List<Resource> present(@Nullable Resource... resources) {
        List<Resource> present = new ArrayList<>();
        for (Resource resource : resources) {
            if (resource != null) {
                present.add(resource);
            }
        }
        return present;
    }

    private static long handleOf(@Nullable Resource resource) {
        return resource == null ? 0 : resource.handle;
    }

    private QueueLimits sendLimits(Port local) {
        return type == QueuePairType.XRC_RECEIVE
                ? QueueLimits.ofSends(0, 0, 0, 0, false)
                : QueueLimits.ofSends(
                        sendDepth,
                        scatter,
                        inline < 0 ? context.provider.inlineLimit(DEFAULT_INLINE) : inline,
                        maxMessage(local),
                        type.isDatagram());
    }

    private long maxMessage(Port local) {
        // rxe reports success for a datagram over the MTU, and loses it. siw states no limit.
        return type == QueuePairType.UD
                ? local.activeMtu().bytes()
                : local.maxMessageSize() == 0 ? Integer.MAX_VALUE : local.maxMessageSize();
    }

    /** The {@code ibv_pd} to make it in. */
    private long nativeDomain(Lifetime lifetime, QueuePairFeatures features, @Nullable CompletionQueue sent) {
        if (features.threadDomain()) {
            return new ThreadDomain(lifetime, context.handle, context).combineWith(lifetime, domain.handle);
        }
        return sent != null && sent.dataPath() == DataPath.DIRECT
                ? context.directDoorbells().combineWith(lifetime, domain.handle)
                : domain.handle;
    }
}
