package io.github.verbs4j.blocks.internal.server;

import io.github.verbs4j.Access;
import io.github.verbs4j.CloseHook;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Undo;
import java.lang.foreign.MemorySegment;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Registers the exported ranges of callers' regions again, in the domain that clients reach. A memory window would be
 * cheaper, but it belongs to one connection, needs the region's own key to be within that connection's reach, and is
 * missing or unsafe on the software devices. Open exports of one range with the same rights share a registration.
 */
public final class MemoryRegistrar {
    private record Range(MemoryRegion source, long offset, long length, Set<Access> rights) {}

    /** A registration, which closes with the last of its users, and before the caller's region frees the memory. */
    private final class SharedRegistration {
        private final MemoryRegion region;
        private final CloseHook hook;
        private final Set<Object> users = new HashSet<>();
        private boolean closing;

        SharedRegistration(Range range, Undo undo) {
            MemoryRegion[] made = new MemoryRegion[1];
            Runnable close = () -> {
                shared.remove(range, this);
                made[0].close();
            };
            hook = undo.acquire(
                    () -> CloseHook.before(List.of(exports, range.source()), () -> {
                        made[0] = registerAgain(range);
                        return close;
                    }),
                    CloseHook::close);
            region = made[0];
        }

        /** Returns null if it is closing. */
        synchronized @Nullable ExportedRegion join() {
            if (closing || !region.isOpen()) {
                return null;
            }
            Object user = new Object();
            ExportedRegion registration = new ExportedRegion(region, () -> leave(user));
            users.add(user);
            return registration;
        }

        private void leave(Object user) {
            synchronized (this) {
                users.remove(user);
                closing = users.isEmpty();
                if (!closing) {
                    return;
                }
            }
            hook.close();
        }
    }

    private static final Set<Access> REMOTE = EnumSet.of(Access.REMOTE_READ, Access.REMOTE_WRITE);

    private final ResourceGroup exports;
    private final PinningPolicy pinning;
    private final Map<Range, SharedRegistration> shared = new ConcurrentHashMap<>();

    public MemoryRegistrar(ResourceGroup exports, PinningPolicy pinning) {
        this.exports = exports;
        this.pinning = pinning;
    }

    public ExportedRegion register(MemoryRegion source, long offset, long length, Set<Access> rights) {
        Set<Access> remote = EnumSet.copyOf(rights);
        remote.retainAll(REMOTE);
        if (source.domain().equals(exports.domain())) {
            return inExportDomain(source, length, remote);
        }
        Range range = new Range(source, offset, length, remote);
        SharedRegistration known = shared.get(range);
        ExportedRegion joined = known == null ? null : known.join();
        if (joined != null) {
            return joined;
        }
        try (Undo undo = new Undo()) {
            SharedRegistration fresh = new SharedRegistration(range, undo);
            ExportedRegion first = fresh.join();
            if (first == null) {
                throw new ResourceClosedException(source);
            }
            shared.put(range, fresh);
            return undo.keep(first);
        }
    }

    private static ExportedRegion inExportDomain(MemoryRegion region, long length, Set<Access> rights) {
        if (length != region.size()
                || region.access().contains(Access.REMOTE_WRITE) != rights.contains(Access.REMOTE_WRITE)) {
            throw new IllegalArgumentException(
                    "Clients reach all of " + region + " with all its rights, since it is in "
                            + "server.exportDomain(). Export it whole and with those rights, "
                            + "or register it in server.domain().");
        }
        return new ExportedRegion(region, () -> {});
    }

    private MemoryRegion registerAgain(Range range) {
        MemorySegment memory = segmentOf(range.source()).asSlice(range.offset(), range.length());
        Set<Access> rights = EnumSet.copyOf(range.rights());
        if (range.source().access().contains(Access.ON_DEMAND)) {
            rights.add(Access.ON_DEMAND);
        }
        try {
            return pinning.register(
                    range.length(), rights, access -> exports.domain().registerUnchecked(memory, access));
        } catch (VerbsException failure) {
            if (failure.errno() != Errno.ENOMEM.value()) {
                throw failure;
            }
            throw new VerbsException(
                    failure.verb(),
                    failure.errno(),
                    failure.getMessage() + " An export registers its range a second time. "
                            + "Memory of server.exportDomain() is registered only once.");
        }
    }

    private static MemorySegment segmentOf(MemoryRegion region) {
        try {
            return region.segment();
        } catch (ResourceClosedException closed) {
            throw closed;
        } catch (IllegalStateException unreachable) {
            throw new IllegalArgumentException(
                    region + " is not in the host's memory. To export it, register it in server.exportDomain().",
                    unreachable);
        }
    }
}
