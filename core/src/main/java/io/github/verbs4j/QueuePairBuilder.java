package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_ACCESS_REMOTE_ATOMIC;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ACCESS_REMOTE_READ;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ACCESS_REMOTE_WRITE;
import static java.util.Objects.requireNonNull;

import io.github.verbs4j.address.Mtu;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.bindings.generated.ibv_qp_cap;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.MappingLimit;
import io.github.verbs4j.internal.gid.LocalGid;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.path.QueueLimits;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Ranges;
import io.github.verbs4j.internal.support.Undo;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The options of a queue pair, all of which have defaults that work. Get it from a {@link ProtectionDomain}.
 *
 * @param <P> the kind of queue pair
 */
public final class QueuePairBuilder<P extends QueuePair> {

    /** Wraps a new {@code ibv_qp}. */
    interface Constructor<P> {
        P wrap(Lifetime lifetime, QueuePairSetup setup, long handle);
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
     * The Q_Key that datagrams to a UD queue pair must carry; {@link QueuePairAddress#DEFAULT_QUEUE_KEY} by default.
     */
    public QueuePairBuilder<P> queueKey(int key) {
        requireType("queueKey", QueuePairType.UD);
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
        QueuePairFeatures features =
                new QueuePairFeatures(stripVlan, maxSegmentedHeader, atomicWrites, flushes, threadDomain, xrcDomain);
        CompletionQueue givenForReceives = shared == null ? receiveCompletions : shared.receiveCompletions();
        try (Undo undo = new Undo()) {
            QueueLimits receiving = QueueLimits.ofReceives(shared != null || type.isXrc() ? 0 : receiveDepth, scatter);
            QueueLimits sending = sendLimits(local);
            CompletionChoice sent = type == QueuePairType.XRC_RECEIVE
                    ? null
                    : CompletionChoice.of(
                            context,
                            sendCompletions,
                            sending.depth(),
                            givenForReceives,
                            features.needsVerbsPath(type),
                            undo);
            CompletionChoice received = type.isXrc()
                    ? null
                    : CompletionChoice.of(context, givenForReceives, receiving.depth(), sendCompletions, null, undo);
            QueuePairSetup setup = new QueuePairSetup(
                    domain,
                    type,
                    sending,
                    receiving,
                    sent == null ? null : sent.queue(),
                    received == null ? null : received.queue(),
                    shared,
                    local,
                    source,
                    gidIndex >= 0,
                    partitionKeyIndex,
                    queueKey,
                    remoteAccess | (flushes ? Access.REMOTE_FLUSH.code() | Access.REMOTE_PERSIST.code() : 0),
                    readDepth,
                    mtu,
                    features);
            return undo.keep(Resource.create(setup.parents(), lifetime -> {
                Stream.of(sent, received).filter(Objects::nonNull).forEach(CompletionChoice::confirm);
                return open(lifetime, setup);
            }));
        }
    }

    private QueueLimits sendLimits(Port local) {
        return type == QueuePairType.XRC_RECEIVE
                ? QueueLimits.ofSends(0, 0, 0, 0, false)
                : QueueLimits.ofSends(
                        sendDepth,
                        scatter,
                        inline < 0 ? DEFAULT_INLINE : inline,
                        maxMessage(local),
                        type == QueuePairType.UD);
    }

    private long maxMessage(Port local) {
        // rxe reports success for a datagram over the MTU, and loses it. siw states no limit.
        return type == QueuePairType.UD
                ? local.activeMtu().bytes()
                : local.maxMessageSize() == 0 ? Integer.MAX_VALUE : local.maxMessageSize();
    }

    /** The {@code ibv_pd} to make it in. */
    private long nativeDomain(Lifetime lifetime, QueuePairSetup setup) {
        if (threadDomain) {
            return new ThreadDomain(lifetime, context).combineWith(lifetime, domain);
        }
        return setup.sendsDirectly() ? context.directDoorbells().combineWith(lifetime, domain) : domain.handle;
    }

    private P open(Lifetime lifetime, QueuePairSetup wanted) {
        long owner = nativeDomain(lifetime, wanted);
        QueuePairSetup setup = wanted;
        MemorySegment granted = MemorySegment.ofArray(new int[(int) ibv_qp_cap.sizeof() / Integer.BYTES]);
        long handle = setup.createNative(lifetime, owner, granted);
        if (Errno.EINVAL.is(handle) && inline < 0) {
            setup = wanted.withInline(0);
            handle = setup.createNative(lifetime, owner, granted);
        }
        if (Errors.isUnsupported(handle) && setup.mixesClocks()) {
            throw Errors.failure(
                    handle,
                    "ibv_create_qp",
                    context,
                    "its two completion queues are on different clocks. Ask both"
                            + " for the same of CompletionField.WALL_CLOCK and TIMESTAMP, or give only one.");
        }
        if (Errors.isUnsupported(handle) && setup.features().postsByFunction()) {
            String feature = flushes ? "flushes, or rdma-core is older than 45" : "atomic writes";
            throw Errors.lacks(context, feature, "ibv_create_qp_ex");
        }
        if (handle < 0) {
            String limits = Errno.EINVAL.is(handle)
                    ? " The device may not take these depths with " + scatter + " scatter entries and "
                            + setup.sends().inline() + " bytes inline."
                    : "";
            throw Errors.failure(
                    handle,
                    "ibv_create_qp",
                    context,
                    type.cause(handle)
                            + limits
                            + CompletionChoice.sharingHint(
                                    handle, sendCompletions != null || receiveCompletions != null));
        }
        P pair = constructor.wrap(lifetime, setup.within(granted, inline >= 0), handle);
        pair.join();
        return pair;
    }
}
