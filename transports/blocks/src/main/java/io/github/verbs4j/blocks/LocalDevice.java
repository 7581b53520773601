package io.github.verbs4j.blocks;

import io.github.verbs4j.Access;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.MemoryAllocator;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.Resource;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.cm.Route;
import io.github.verbs4j.internal.support.Undo;
import java.net.InetSocketAddress;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a client has on its own device, which all its connections share. A reset of the device makes it useless. */
final class LocalDevice implements AutoCloseable {
    /** The domain and the allocator are the caller's, if there are any. */
    record Settings(
            @Nullable ProtectionDomain domain, @Nullable MemoryAllocator allocator, long budget, long window) {}

    final ConnectionManager manager;
    final ResourceGroup group;
    final DeviceWatch watch;
    final CompletionQueue completions;
    final MemoryRegion scratch;
    final BlockMemory memory;

    /** What the target of a read needs. On iWARP the answer to a read is a write by the peer. */
    final Access readTarget;

    private volatile boolean closed;

    private LocalDevice(ConnectionManager manager, ResourceGroup group, Transport transport, Settings settings) {
        this.manager = manager;
        this.group = group;
        watch = new DeviceWatch(group);
        readTarget = transport == Transport.IWARP ? Access.REMOTE_WRITE : Access.LOCAL_WRITE;
        completions = group.adopt(group.context().completionQueue(Window.DEPTH).create());
        scratch = group.adopt(group.domain().allocate(Window.SCRATCH_BYTES, readTarget));
        MemoryAllocator shared = settings.allocator();
        memory = shared == null
                ? new BlockMemory(
                        group.adopt(group.domain().createAllocator(settings.budget(), readTarget)),
                        0,
                        completions::wake)
                : new BlockMemory(shared, settings.window(), completions::wake);
    }

    /** Opens the device that reaches {@code server}. */
    static LocalDevice open(InetSocketAddress server, CmOptions options, Settings settings)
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

    /** After a reset: whether the caller still has blocks or regions here, whose bytes closing would take away. */
    boolean isInUse() {
        if (!group.isOpen()) {
            return false;
        }
        scratch.close();
        memory.allocator.trim();
        return memory.hasOpenBlocks()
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
