package io.github.verbs4j.blocks.internal.client;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryAllocator;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.Resource;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.Worker;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.blocks.internal.protocol.TicketFields;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.cm.Route;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Undo;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.stream.Stream;

/** What a client has on its own device, which all its connections share. A reset of the device makes it useless. */
final class LocalDevice implements AutoCloseable {
    /** A cluster's worker starts this large on iWARP, where a device may be unable to resize it. */
    private static final int IWARP_CLUSTER_CAPACITY = 1 << 15;

    final ConnectionManager manager;
    final ResourceGroup group;
    final Worker worker;
    final BufferSource buffers;

    /** What the target of a read needs. On iWARP the answer to a read is a write by the peer. */
    final Access readTargetAccess;

    private volatile boolean closed;

    private LocalDevice(ConnectionManager manager, ResourceGroup group, Transport transport, ClientSettings settings) {
        this.manager = manager;
        this.group = group;
        readTargetAccess = transport == Transport.IWARP ? Access.REMOTE_WRITE : Access.LOCAL_WRITE;
        int capacity = settings.isForCluster() && transport == Transport.IWARP
                ? Math.min(IWARP_CLUSTER_CAPACITY, group.context().attributes().maxCompletionQueueCapacity())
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
        ProtectionDomain given = settings.domain();
        try (Undo undo = new Undo()) {
            ProtectionDomain[] known = Stream.ofNullable(given).toArray(ProtectionDomain[]::new);
            ConnectionManager manager = undo.acquire(() -> ConnectionManager.open(known), ConnectionManager::close);
            Route route = manager.resolve(server, options);
            if (given != null && !given.equals(route.domain())) {
                throw new IllegalArgumentException(
                        server + " is reached through " + route.context() + ", but the client was given " + given);
            }
            ResourceGroup group = undo.acquire(route.domain()::createResourceGroup, Resource::close);
            LocalDevice device = new LocalDevice(manager, group, route.transport(), settings);
            route.close();
            return undo.keep(device);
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
        try (ConnectionManager _ = manager) {
            group.close();
        }
        closed = true;
    }
}
