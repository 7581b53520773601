package io.github.verbs4j;

import io.github.verbs4j.address.AddressVector;
import io.github.verbs4j.internal.memory.DeviceMemory;
import io.github.verbs4j.internal.memory.DmaBuf;
import io.github.verbs4j.internal.memory.Mapping;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.queuepair.QueuePairType;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Memory and queues that may be used together: {@code struct ibv_pd}. */
public final class ProtectionDomain extends Resource {
    private final Context context;

    ProtectionDomain(Lifetime lifetime, Context context, long handle) {
        super(lifetime, handle);
        this.context = context;
    }

    @Override
    public Context context() {
        return context;
    }

    /**
     * Allocates zeroed, page-aligned memory and registers it: {@code ibv_reg_mr}. It can be sent from. To receive or
     * read into it, give {@link Access#LOCAL_WRITE}; peers too have no access unless it is given.
     */
    public MemoryRegion allocate(long size, Access... access) {
        return MemoryRegion.register(this, access, (_, release) -> Mapping.anonymous(size, release));
    }

    /** As {@link #allocate}, from the huge pages that the host has reserved. */
    public MemoryRegion allocateHugePages(long size, Access... access) {
        return MemoryRegion.register(this, access, (_, release) -> Mapping.hugePages(size, release));
    }

    /**
     * Maps a whole file, which must not be empty, and registers it. The mapping is read-only unless {@code access}
     * allows writing, and then the file must be on tmpfs or hugetlbfs, or be {@linkplain Access#ON_DEMAND paged}. The
     * file must not be truncated while the region is open. Linux before 6.2 copies a read-only file as it pins it, so
     * there later changes are not seen.
     */
    public MemoryRegion map(Path file, Access... access) {
        return MemoryRegion.map(this, access, file, 0, OptionalLong.empty());
    }

    /** As {@link #map(Path, Access...)}, for a part of the file. */
    public MemoryRegion map(Path file, long offset, long size, Access... access) {
        return MemoryRegion.map(this, access, file, offset, OptionalLong.of(size));
    }

    /**
     * Registers the caller's own memory. Nothing can stop an arena from freeing it, so it is up to the caller to keep
     * it until {@link MemoryRegion#released}, or risk a crash.
     */
    public MemoryRegion registerUnchecked(MemorySegment memory, Access... access) {
        return MemoryRegion.register(this, access, (_, release) -> Mapping.borrowed(memory, release));
    }

    /** As {@link #registerUnchecked(MemorySegment, Access...)}, for a direct buffer from its position to its limit. */
    public MemoryRegion registerUnchecked(ByteBuffer memory, Access... access) {
        return registerUnchecked(MemorySegment.ofBuffer(memory), access);
    }

    /**
     * Registers a range of a dma-buf, which is how a GPU's memory is shared: {@code ibv_reg_dmabuf_mr}. The descriptor
     * may be closed afterwards. The region has no {@link MemoryRegion#segment}, and takes no request for which a
     * provider would use the CPU: inline data, a frame or a receive.
     */
    public MemoryRegion registerDmaBuf(int descriptor, long offset, long size, Access... access) {
        return MemoryRegion.register(this, access, (_, _) -> new DmaBuf(descriptor, offset, size));
    }

    /**
     * Allocates zeroed memory on the adapter itself, which peers reach without crossing PCIe, and registers it:
     * {@code ibv_alloc_dm} and {@code ibv_reg_dm_mr}. Use {@link MemoryRegion#copyIn} and {@link MemoryRegion#copyOut}.
     * Requests are limited as for {@link #registerDmaBuf}.
     *
     * @param size a multiple of 4. All processes share {@link DeviceAttributes#deviceMemoryBytes}.
     */
    public MemoryRegion allocateOnDevice(long size, Access... access) {
        long most = context.attributes().deviceMemoryBytes();
        return MemoryRegion.register(
                this, access, (_, release) -> DeviceMemory.allocate(context.handle, context, size, most, release));
    }

    /**
     * Makes an allocator that lends up to {@code budget} bytes, and registers them as they are needed, all with the
     * same {@code access}.
     */
    public MemoryAllocator createAllocator(long budget, Access... access) {
        Access[] rights = List.of(access).toArray(Access[]::new);
        return create(Lifetime.Rank.LENT, List.of(this), created -> new MemoryAllocator(created, this, budget, rights));
    }

    /** Makes a type 2 memory window: {@code ibv_alloc_mw}. */
    public MemoryWindow createMemoryWindow() {
        return create(List.of(this), created -> MemoryWindow.allocate(created, this));
    }

    /** Starts a reliable connected queue pair. */
    public QueuePairBuilder<RcQueuePair> rcQueuePair() {
        return new QueuePairBuilder<>(this, QueuePairType.RC, RcQueuePair::new);
    }

    /** Starts an unreliable connected queue pair. */
    public QueuePairBuilder<UcQueuePair> ucQueuePair() {
        return new QueuePairBuilder<>(this, QueuePairType.UC, UcQueuePair::new);
    }

    /** Starts an unreliable datagram queue pair. */
    public QueuePairBuilder<UdQueuePair> udQueuePair() {
        return new QueuePairBuilder<>(this, QueuePairType.UD, UdQueuePair::new);
    }

    /** Starts a scalable reliable datagram queue pair, which only Amazon's EFA has. */
    public QueuePairBuilder<SrdQueuePair> srdQueuePair() {
        return new QueuePairBuilder<>(this, QueuePairType.SRD, SrdQueuePair::new);
    }

    /** Starts the sending end of an XRC connection. */
    public QueuePairBuilder<XrcSendQueuePair> xrcSendQueuePair() {
        return new QueuePairBuilder<>(this, QueuePairType.XRC_SEND, XrcSendQueuePair::new);
    }

    /** Starts the receiving end of an XRC connection, which delivers to the shared receive queues of {@code xrc}. */
    public QueuePairBuilder<XrcReceiveQueuePair> xrcReceiveQueuePair(XrcDomain xrc) {
        return new QueuePairBuilder<>(this, QueuePairType.XRC_RECEIVE, XrcReceiveQueuePair::new).within(xrc);
    }

    /** Starts a queue pair for Ethernet frames. It needs {@code CAP_NET_RAW}. */
    public QueuePairBuilder<RawPacketQueuePair> rawPacketQueuePair() {
        return new QueuePairBuilder<>(this, QueuePairType.RAW_PACKET, RawPacketQueuePair::new);
    }

    /** Starts a receive queue that many queue pairs draw on. */
    public ReceiveQueueBuilder<SharedReceiveQueue> sharedReceiveQueue() {
        return new ReceiveQueueBuilder<>(this, SharedReceiveQueue::open);
    }

    /** Starts a receive queue for an indirection table. */
    public ReceiveQueueBuilder<WorkQueue> workQueue() {
        return new ReceiveQueueBuilder<>(this, WorkQueue::open);
    }

    /**
     * Makes a table from hash values to work queues: {@code ibv_create_rwq_ind_table}. Its size must be a power of two,
     * and a queue may stand in it more than once.
     */
    public IndirectionTable createIndirectionTable(List<WorkQueue> entries) {
        return IndirectionTable.open(this, List.copyOf(entries));
    }

    /**
     * Makes an address handle: {@code ibv_create_ah}. {@link UdQueuePair#createDestination(QueuePairAddress)} works out
     * the vector for you.
     */
    public AddressHandle createAddressHandle(AddressVector path) {
        return AddressHandle.open(this, path);
    }

    /**
     * Makes an address handle, and a destination that owns it. The path can have any service level or traffic class.
     */
    public Destination createDestination(AddressVector path, int queuePairNumber, int queueKey) {
        Destination.checkNumber(queuePairNumber);
        return new Destination(createAddressHandle(path), queuePairNumber, queueKey, true);
    }

    /**
     * Has the host report an IP multicast group on an Ethernet port, by IGMP or MLD. A flow rule alone tells no switch.
     */
    public MulticastMembership announceMulticast(int port, InetAddress group) {
        return announceMulticast(port, group, null, null);
    }

    /**
     * As {@link #announceMulticast(int, InetAddress)}, but if given a {@code source} asks only for that sender's
     * packets, and if given a {@code link} reports through that interface in place of the port's.
     */
    public MulticastMembership announceMulticast(
            int port, InetAddress group, @Nullable InetAddress source, @Nullable NetworkInterface link) {
        return MulticastMembership.announceOnly(this, port, group, source, link);
    }

    /** Makes an empty group of resources that close together. */
    public ResourceGroup createResourceGroup() {
        return create(Lifetime.Rank.GROUP, List.of(this), created -> new ResourceGroup(created, this));
    }

    @Override
    public String toString() {
        return "a protection domain of " + context;
    }
}
