package io.github.verbs4j.blocks.internal.client;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryAllocator;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.Resource;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.Worker;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.blocks.internal.protocol.TicketFields;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Undo;
import java.net.InetSocketAddress;
import java.util.Objects;

/** What a client has on its own device, which all its connections share. A reset of the device makes it useless. */
final class LocalDevice implements AutoCloseable {
    /** A cluster's worker starts this large on iWARP and EFA, where a device may be unable to resize it. */
    private static final int FIXED_CLUSTER_CAPACITY = 1 << 15;

    final Dialer dialer;
    final ResourceGroup group;
    final Worker worker;
    final BufferSource buffers;

    /** What the target of a read needs. On iWARP the answer to a read is a write by the peer. */
    final Access readTargetAccess;

    private volatile boolean closed;

    private LocalDevice(Dialer dialer, ResourceGroup group, ClientSettings settings) {
        this.dialer = dialer;
        this.group = group;
        Transport transport = dialer.transport();
        readTargetAccess = transport == Transport.IWARP ? Access.REMOTE_WRITE : Access.LOCAL_WRITE;
        int capacity = settings.isForCluster() && (transport == Transport.IWARP || transport == Transport.EFA)
                ? Math.min(FIXED_CLUSTER_CAPACITY, group.context().attributes().maxCompletionQueueCapacity())
                : 2 * settings.connectionSize().depth();
        worker = group.adopt(group.context().completionQueue(capacity).createWorker());
        buffers = newBufferSource(settings);
    }

    private BufferSource newBufferSource(ClientSettings settings) {
        MemoryAllocator shared = settings.allocator();
        if (shared != null) {
            return new BufferSource(shared, 0, settings.isForCluster() ? 0 : settings.window(), worker::signal);
        }
        long budget = settings.budget();
        long registered = settings.isForCluster() ? leavingRoomForConnections(budget) : budget;
        MemoryAllocator own = group.adopt(group.domain().createAllocator(registered, readTargetAccess));
        return new BufferSource(own, budget, 0, worker::signal);
    }

    /** A cluster connects while its blocks are open, so those may take only half of the locked-memory limit. */
    private long leavingRoomForConnections(long budget) {
        long limit = Verbs.lockedMemoryLimit().orElse(Long.MAX_VALUE);
        if (budget <= limit / 2) {
            return budget;
        }
        // Only trying tells whether CAP_IPC_LOCK lifts the limit.
        try (MemoryRegion _ = group.domain().allocate(limit + 1)) {
            return budget;
        } catch (VerbsException limited) {
            return Math.max(1, limit / 2);
        }
    }

    /** Opens the device that reaches {@code server}. */
    static LocalDevice open(InetSocketAddress server, CmOptions options, ClientSettings settings)
            throws InterruptedException {
        try (Undo undo = new Undo()) {
            Dialer dialer = Dialer.open(settings.domain(), server, options, undo);
            ResourceGroup group = undo.acquire(dialer.domain()::createResourceGroup, Resource::close);
            return undo.keep(new LocalDevice(dialer, group, settings));
        }
    }

    /** Throws unless the caller's region can be the target of this fetch, or the source of this put. */
    void checkRegion(TicketFields ticket, boolean isPut, MemoryRegion region, long offset) {
        if (isPut) {
            ticket.requireWritable();
        } else if (!region.access().contains(readTargetAccess)) {
            throw new IllegalArgumentException(
                    "The target of a fetch needs " + readTargetAccess + ", but " + region + " has " + region.access());
        }
        if (!region.domain().equals(group.domain())) {
            throw new IllegalArgumentException(
                    region + " is not in the client's domain. Register it in client.domain().");
        }
        Objects.checkFromIndexSize(offset, ticket.size(), region.size());
    }

    boolean hasFailed() {
        return group.context().hasFailed();
    }

    /** After a reset: whether the caller still has blocks or regions here, whose bytes closing would take away. */
    boolean isInUse() {
        if (!group.isOpen()) {
            return false;
        }
        buffers.allocator.trim();
        return buffers.hasOpenBlocks()
                || group.context().liveResources().stream().anyMatch(MemoryRegion.class::isInstance);
    }

    boolean isClosed() {
        return closed;
    }

    @Override
    public void close() {
        try (Dialer _ = dialer) {
            group.close();
        }
        closed = true;
    }
}
