package io.github.verbs4j.blocks;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.Access;
import io.github.verbs4j.CloseHook;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.Resource;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.blocks.internal.Counters;
import io.github.verbs4j.blocks.internal.SharedOutcome;
import io.github.verbs4j.blocks.internal.protocol.Handshake;
import io.github.verbs4j.blocks.internal.protocol.Rendezvous;
import io.github.verbs4j.blocks.internal.protocol.Stamp;
import io.github.verbs4j.blocks.internal.protocol.TicketFields;
import io.github.verbs4j.blocks.internal.server.Acceptor;
import io.github.verbs4j.blocks.internal.server.Entrance;
import io.github.verbs4j.blocks.internal.server.ExportedRegion;
import io.github.verbs4j.blocks.internal.server.FileRegistrar;
import io.github.verbs4j.blocks.internal.server.MemoryRegistrar;
import io.github.verbs4j.blocks.internal.server.OwnedDomain;
import io.github.verbs4j.blocks.internal.server.PinningPolicy;
import io.github.verbs4j.blocks.internal.server.Sessions;
import io.github.verbs4j.blocks.internal.server.StampTable;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Failures;
import io.github.verbs4j.internal.support.Ranges;
import io.github.verbs4j.internal.support.Undo;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.security.SecureRandom;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiPredicate;
import java.util.function.Supplier;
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
 * <p>The device lets clients reach only the ranges that are exported, with the rights that they were given. A client
 * reaches nothing until it shows a ticket of this server, or {@linkplain BlockServerBuilder#admit a rule} admits it.
 * Keys can be guessed, so such a client can find this server's other exports: give tenants a server each.
 *
 * <p>A server uses one device, and {@linkplain #ended ends} if that fails. Any thread may call it.
 */
public final class BlockServer implements AutoCloseable {
    private static final RemoteBuffer NOTHING = new RemoteBuffer(0, 0, 0);

    private final long identity = newIdentity();
    private final InetSocketAddress address;
    private final Entrance entrance;

    /** In the domain of the caller's memory. All else closes with it. */
    private final ResourceGroup owner;

    /** In the domain that clients reach. */
    private final ResourceGroup exports;

    private final StampTable stamps;
    private final Sessions sessions;
    private final Counters.Server counts;
    private final FileRegistrar files;
    private final MemoryRegistrar memory;
    private final SharedOutcome ended = new SharedOutcome();

    /** The connection manager, and the context if the server opened it. */
    private final List<Runnable> lastSteps;

    private volatile boolean closed;
    private volatile @Nullable BlockException failure;

    BlockServer(
            Entrance entrance,
            ResourceGroup owner,
            @Nullable BiPredicate<InetSocketAddress, byte[]> rule,
            List<Runnable> lastSteps) {
        this.entrance = entrance;
        this.owner = owner;
        this.lastSteps = lastSteps;
        address = entrance.localAddress();
        exports = new OwnedDomain(owner).domain().createResourceGroup();
        stamps = new StampTable(exports);
        sessions = new Sessions(exports, identity, rule);
        PinningPolicy pinning = new PinningPolicy(exports);
        files = new FileRegistrar(exports, pinning);
        memory = new MemoryRegistrar(exports, pinning);
        counts = new Counters.Server(owner.context(), sessions::count);
        Counters.ALL.publish();
        try (Undo undo = new Undo()) {
            undo.add(() -> Counters.ALL.remove(counts));
            Counters.ALL.add(counts);
            new Acceptor(entrance, exports, sessions, this::end).start();
            Counters.Server _ = undo.keep(counts);
        }
    }

    private static long newIdentity() {
        return new SecureRandom()
                .longs()
                .filter(drawn -> drawn != Handshake.NO_TICKET)
                .findFirst()
                .orElseThrow();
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

    /** The domain in which memory is registered to be exported. Clients reach only the ranges that are. */
    public ProtectionDomain domain() {
        return owner.domain();
    }

    /**
     * The domain that clients reach, for memory that cannot be registered a second time: a GPU's, an adapter's own, or
     * what would pass the locked-memory limit. A region here is open to every client that reaches the exports, with all
     * its remote rights, until the region itself is closed. It is exported whole.
     */
    public ProtectionDomain exportDomain() {
        return exports.domain();
    }

    /** How many clients are connected. */
    public int clientCount() {
        return sessions.count();
    }

    /**
     * Ends the connections of the clients that match, by address and credential, and refuses any that match until the
     * eviction is lifted. Once it returns, the device serves them nothing, whatever tickets they hold. A client whose
     * {@linkplain BlockClientBuilder#renewableCredential renewed credential} no longer matches connects again and goes
     * on. If the condition throws, the client counts as matching.
     */
    public Eviction evict(BiPredicate<InetSocketAddress, byte[]> condition) {
        requireNonNull(condition, "condition");
        requireOpen();
        Sessions.Ban ban = new Sessions.Ban(condition);
        return new Eviction(sessions.impose(ban), () -> sessions.lift(ban));
    }

    /** Exports a whole file, at the size that it has now: see {@link #export(Path, long, long, Access...)}. */
    public Export export(Path file, Access... access) {
        return export(file, 0, FileRegistrar.attributesOf(file).size(), access);
    }

    /**
     * Maps a range of a file and exports it, read-only unless {@code access} has {@link Access#REMOTE_WRITE}. It is
     * pinned in memory, unless that would come near the locked-memory limit or the end of free memory, or it is
     * writable and on a disk. Then it is paged on demand, where the device can do that.
     *
     * @throws UncheckedIOException if the file cannot be opened
     * @throws VerbsException if it can be neither pinned nor paged. The message says what to do.
     */
    public Export export(Path file, long offset, long length, Access... access) {
        Set<Access> rights = withRemoteRead(access);
        BasicFileAttributes attributes = FileRegistrar.attributesOf(file);
        long size = attributes.size();
        if (Ranges.isOutside(offset, length, size)) {
            throw new IllegalArgumentException(
                    "Cannot export " + length + " bytes from offset " + offset + " of " + file + ", which has " + size);
        }
        return length == 0
                ? open(List.of(exports), NOTHING, rights, () -> {})
                : open(() -> files.register(file, attributes, offset, length, rights), rights);
    }

    /** Exports a whole region: see {@link #export(MemoryRegion, long, long, Access...)}. */
    public Export export(MemoryRegion region, Access... access) {
        return export(region, 0, region.size(), access);
    }

    /**
     * Exports a range of a region of the server's {@link #domain}, read-only unless {@code access} has
     * {@link Access#REMOTE_WRITE}. The region must have {@link Access#REMOTE_READ}, and whatever is asked for. The
     * range is registered again, with a key of its own, so for many small blocks export once and
     * {@linkplain Export#slice slice}. The region stays the caller's, and closing it closes the export.
     *
     * @throws VerbsException if the range would pass the locked-memory limit, and the device cannot page on demand
     */
    public Export export(MemoryRegion region, long offset, long length, Access... access) {
        Set<Access> rights = withRemoteRead(access);
        if (!region.domain().equals(domain()) && !region.domain().equals(exportDomain())) {
            throw new IllegalArgumentException(
                    region + " is not in the server's domain. Register it in server.domain().");
        }
        if (!region.access().containsAll(rights)) {
            throw new IllegalArgumentException(
                    "This export needs " + rights + ", but " + region + " has " + region.access());
        }
        return region.remoteBuffer().slice(offset, length).size() == 0
                ? open(List.of(exports, region), NOTHING, rights, () -> {})
                : open(() -> memory.register(region, offset, length, rights), rights);
    }

    private Set<Access> withRemoteRead(Access[] access) {
        Set<Access> rights = EnumSet.of(Access.REMOTE_READ, access);
        if (rights.contains(Access.REMOTE_WRITE) && !Rendezvous.hasWrites(owner.context())) {
            throw Rendezvous.noWrites(owner.context());
        }
        return rights;
    }

    private Export open(Supplier<ExportedRegion> register, Set<Access> rights) {
        requireOpen();
        try (Undo undo = new Undo()) {
            ExportedRegion made =
                    undo.acquire(register, unused -> unused.release().run());
            MemoryRegion region = made.region();
            return undo.keep(open(List.of(exports, region), region.remoteBuffer(), rights, made.release()));
        }
    }

    /** The export closes before its region does, so a stamp is never still there when its key is free for reuse. */
    private Export open(List<Resource> parents, RemoteBuffer data, Set<Access> rights, Runnable deregister) {
        requireOpen();
        boolean writable = rights.contains(Access.REMOTE_WRITE);
        StampTable.Slot slot = stamps.takeSlot();
        Stamp stamp = stamps.stamp(slot);
        Runnable revoke = () -> {
            stamps.erase(slot, stamp);
            if (writable) {
                sessions.endPutsTo(stamp);
            }
        };
        Ticket ticket = new Ticket(new TicketFields(identity, stamp, data, writable));
        return new Export(ticket, CloseHook.before(parents, () -> revoke), deregister);
    }

    private void requireOpen() {
        BlockException known = failure;
        if (known != null && !closed) {
            throw new BlockException(known.reason(), String.valueOf(known.getMessage()), known.getCause());
        }
        if (!exports.isOpen()) {
            throw new ResourceClosedException(this);
        }
    }

    /**
     * Completes when the server or its domain is closed. If its device fails or is removed, the server gives up its
     * port and its exports, and this fails with {@link BlockException.Reason#SERVER_LOST}, as {@code export} then does.
     * Its regions are of no more use to any device: close it, and start another.
     */
    public CompletableFuture<@Nullable Void> ended() {
        return ended.future();
    }

    /** On the server's thread. The caller's regions stay, so that their bytes can be saved. */
    private void end(RuntimeException cause) {
        boolean isDomainOpen =
                owner.context().isOpen() && domain().isOpen() && exportDomain().isOpen();
        if (!closed && (isDomainOpen || !(cause instanceof ResourceClosedException))) {
            String why = cause instanceof ResourceClosedException ? "Its device has gone." : cause.getMessage();
            failure = new BlockException(
                    BlockException.Reason.SERVER_LOST,
                    "The block server on " + address + " has ended. " + why + " Close it, and start another.",
                    cause);
            Background.report("Serving blocks", failure);
        }
        try {
            stopServing();
        } catch (RuntimeException unreleased) {
            Background.report("Closing a block server", unreleased);
        }
        ended.settle(failure);
    }

    /** Stops listening first, so that a client that tries to connect again learns at once that the server has gone. */
    private void stopServing() {
        Failures failures = new Failures();
        failures.run(entrance::close);
        failures.run(sessions::endAll);
        failures.run(exports::close);
        failures.throwIfAny();
    }

    /** Ends the connections, and closes the exports and whatever else it made. Closing again does nothing. */
    @Override
    public void close() {
        closed = true;
        Failures failures = new Failures();
        failures.run(this::stopServing);
        failures.run(owner::close);
        Counters.ALL.remove(counts);
        lastSteps.forEach(failures::run);
        failures.throwIfAny();
    }

    @Override
    public String toString() {
        return "the block server on " + address;
    }
}
