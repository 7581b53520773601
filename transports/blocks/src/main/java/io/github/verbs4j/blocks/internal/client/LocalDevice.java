package io.github.verbs4j.blocks.internal.client;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryAllocator;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.Resource;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.Worker;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.cm.Route;
import io.github.verbs4j.internal.support.Undo;
import java.net.InetSocketAddress;
import java.util.stream.Stream;

/** What a client has on its own device, which all its connections share. A reset of the device makes it useless. */
final class LocalDevice implements AutoCloseable {
    final ConnectionManager manager;
    final ResourceGroup group;
    final Worker worker;
    final MemoryRegion scratch;
    final BufferSource buffers;

    /** What the target of a read needs. On iWARP the answer to a read is a write by the peer. */
    final Access readTargetAccess;

    private volatile boolean closed;

    private LocalDevice(ConnectionManager manager, ResourceGroup group, Transport transport, ClientSettings settings) {
        this.manager = manager;
        this.group = group;
        readTargetAccess = transport == Transport.IWARP ? Access.REMOTE_WRITE : Access.LOCAL_WRITE;
        worker = group.adopt(
                group.context().completionQueue(2 * RequestWindow.DEPTH).createWorker());
        scratch = group.adopt(group.domain().allocate(RequestWindow.SCRATCH_BYTES, readTargetAccess));
        MemoryAllocator shared = settings.allocator();
        buffers = shared == null
                ? new BufferSource(
                        group.adopt(group.domain().createAllocator(settings.budget(), readTargetAccess)),
                        0,
                        worker::signal)
                : new BufferSource(shared, settings.window(), worker::signal);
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

    boolean hasFailed() {
        return group.context().hasFailed();
    }

    /** After a reset: whether the caller still has blocks or regions here, whose bytes closing would take away. */
    boolean isInUse() {
        if (!group.isOpen()) {
            return false;
        }
        scratch.close();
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
