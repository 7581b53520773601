package io.github.verbs4j.blocks;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.Resource;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.Listener;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Dependant;
import io.github.verbs4j.internal.support.Failures;
import io.github.verbs4j.internal.support.Ranges;
import io.github.verbs4j.internal.support.Undo;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Lets clients read files and memory, and write them if asked, with one-sided requests that cost it no CPU.
 *
 * <pre>{@code
 * BlockServer server = BlockServer.listen(address);
 * Export export = server.export(path);
 * byte[] ticket = export.slice(offset, length).toBytes(); // travels by the application's own RPC
 * export.close(); // later fetches fail, and say that it was revoked
 * }</pre>
 *
 * <p>RDMA has no authentication, and its keys can be guessed. Take it that <b>whoever is connected can read every
 * export</b>, and all else in the server's domain that has remote access, with or without a ticket. By default anyone
 * may connect; see {@link BlockServerBuilder#admit}.
 *
 * <p>A server uses one device. Any thread may call it.
 */
public final class BlockServer implements AutoCloseable {
    private static final RemoteBuffer NOTHING = new RemoteBuffer(0, 0, 0);

    private final long identity = new SecureRandom().nextLong();
    private final InetSocketAddress address;
    private final ResourceGroup group;
    private final StampTable stamps;
    private final Sessions sessions;

    /** The connection manager, and the context if the server opened it. */
    private final List<Runnable> lastSteps;

    BlockServer(
            Listener listener,
            ResourceGroup group,
            BiPredicate<InetSocketAddress, byte[]> admits,
            CmOptions options,
            List<Runnable> lastSteps) {
        this.group = group;
        this.lastSteps = lastSteps;
        address = listener.localAddress();
        stamps = new StampTable(group);
        sessions = new Sessions(listener, group, identity, admits, options);
        sessions.start();
    }

    /** Listens with the defaults: see {@link BlockServerBuilder#listen}. */
    public static BlockServer listen(InetSocketAddress address) throws InterruptedException {
        return builder().listen(address);
    }

    /** Starts a server with options. */
    public static BlockServerBuilder builder() {
        return new BlockServerBuilder();
    }

    /** The address that it listens on, with the port that it was given. */
    public InetSocketAddress localAddress() {
        return address;
    }

    /** The domain in which memory must be registered to be exported. */
    public ProtectionDomain domain() {
        return group.domain();
    }

    /** How many clients are connected. */
    public int clientCount() {
        return sessions.count();
    }

    /** Exports a whole file, at the size that it has now: see {@link #export(Path, long, long, Access...)}. */
    public Export export(Path file, Access... access) {
        return export(file, 0, FileRegions.sizeOf(file), access);
    }

    /**
     * Maps a range of a file and exports it, read-only unless {@code access} has {@link Access#REMOTE_WRITE}. It is
     * pinned in memory. If the kernel refuses that, as it does beyond the locked-memory limit, it is paged on demand
     * where the device can do that.
     *
     * @throws UncheckedIOException if the file cannot be opened
     * @throws VerbsException if it can be neither pinned nor paged. The message says what to raise.
     */
    public Export export(Path file, long offset, long length, Access... access) {
        Set<Access> rights = withRemoteRead(access);
        long size = FileRegions.sizeOf(file);
        if (Ranges.isOutside(offset, length, size)) {
            throw new IllegalArgumentException(
                    "Cannot export " + length + " bytes from offset " + offset + " of " + file + ", which has " + size);
        }
        if (length == 0) {
            return open(List.of(group), NOTHING, rights, null);
        }
        requireOpen();
        try (Undo undo = new Undo()) {
            MemoryRegion mapping =
                    undo.acquire(() -> FileRegions.map(domain(), file, offset, length, rights), Resource::close);
            return undo.keep(open(List.of(group, group.adopt(mapping)), mapping.remoteBuffer(), rights, mapping));
        }
    }

    /** Exports a whole region: see {@link #export(MemoryRegion, long, long, Access...)}. */
    public Export export(MemoryRegion region, Access... access) {
        return export(region, 0, region.size(), access);
    }

    /**
     * Exports a range of a region of the server's {@link #domain}, read-only unless {@code access} has
     * {@link Access#REMOTE_WRITE}. The region must have {@link Access#REMOTE_READ}, and whatever is asked for. This
     * makes no call to the kernel. The region stays the caller's, and closing it closes the export.
     */
    public Export export(MemoryRegion region, long offset, long length, Access... access) {
        Set<Access> rights = withRemoteRead(access);
        if (!region.domain().equals(domain())) {
            throw new IllegalArgumentException(
                    region + " is not in the server's domain. Register it in server.domain().");
        }
        if (!region.access().containsAll(rights)) {
            throw new IllegalArgumentException(
                    "This export needs " + rights + ", but " + region + " has " + region.access());
        }
        return open(List.of(group, region), region.remoteBuffer().slice(offset, length), rights, null);
    }

    private static Set<Access> withRemoteRead(Access[] access) {
        return EnumSet.of(Access.REMOTE_READ, access);
    }

    /** The export closes before its region does, so a stamp is never still there when its key is free for reuse. */
    private Export open(List<Resource> parents, RemoteBuffer data, Set<Access> rights, @Nullable MemoryRegion mapping) {
        requireOpen();
        boolean writable = rights.contains(Access.REMOTE_WRITE);
        StampTable.Slot slot = stamps.takeSlot();
        Stamp stamp = stamps.stamp(slot);
        Runnable revoke = () -> {
            stamps.erase(slot, stamp);
            if (writable) {
                sessions.endWhere(session -> session.isPuttingTo(stamp));
            }
        };
        return new Export(
                new Ticket(identity, stamp, data, writable), Dependant.create(parents, () -> revoke), mapping);
    }

    private void requireOpen() {
        if (!group.isOpen()) {
            throw new ResourceClosedException(this);
        }
    }

    /** Ends the connections, and closes the exports and whatever else it made. Closing again does nothing. */
    @Override
    public void close() {
        Failures failures = new Failures();
        failures.run(sessions::close);
        failures.run(group::close);
        lastSteps.forEach(failures::run);
        failures.throwIfAny();
    }

    @Override
    public String toString() {
        return "the block server on " + address;
    }
}
