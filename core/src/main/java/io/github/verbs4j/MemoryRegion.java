package io.github.verbs4j;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_mr;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.flight.FlightEvents;
import io.github.verbs4j.internal.memory.Backing;
import io.github.verbs4j.internal.memory.Mapping;
import io.github.verbs4j.internal.memory.Registration;
import io.github.verbs4j.internal.memory.Storage;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Sizes;
import io.github.verbs4j.internal.support.Undo;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Registered memory: {@code struct ibv_mr}.
 *
 * <p>Closing it revokes its keys and its {@link #segment} at once. The memory itself is freed when the last request
 * that names it has been polled, because providers copy to and from it with the CPU.
 */
public final class MemoryRegion extends DomainResource {
    final Registration registration;
    final BoundWindows windows = new BoundWindows(this);

    private final Storage storage;
    private final int remoteKey;
    private final Set<Access> access;

    private MemoryRegion(Lifetime lifetime, ProtectionDomain domain, long handle, Storage storage, Set<Access> access) {
        super(lifetime, domain, handle);
        this.storage = storage;
        this.access = Collections.unmodifiableSet(access);
        remoteKey = Memory.getInt(handle + ibv_mr.rkey$offset());
        int localKey = Memory.getInt(handle + ibv_mr.lkey$offset());
        registration = new Registration(this, domain, storage, handle, localKey, refusedUses());
        long _ = lifetime.acquire(
                () -> context().countRegistered(size()), size -> context().countRegistered(-size));
        lifetime.onClose(windows::closeAll);
        lifetime.onClose(registration::recall);
    }

    private int refusedUses() {
        boolean takesFetches =
                access.contains(Access.REMOTE_WRITE) || !context().quirks.fetchesNeedRemoteWrite();
        return (access.contains(Access.LOCAL_WRITE) ? 0 : Registration.DEVICE_WRITES)
                | (takesFetches ? 0 : Registration.FETCHES);
    }

    /** {@code source} is told whether the memory must be writable, and where to note how to release it. */
    static MemoryRegion register(ProtectionDomain domain, Access[] rights, BiFunction<Boolean, Undo, Backing> source) {
        Set<Access> access = EnumSet.noneOf(Access.class);
        Collections.addAll(access, rights);
        for (Access right : rights) {
            if (right.writes()) {
                access.add(Access.LOCAL_WRITE);
            }
        }
        boolean writable = access.contains(Access.LOCAL_WRITE);
        Context context = domain.context();
        Storage storage =
                Storage.create(domain.lifetime, release -> source.apply(writable, release), context::callbackExecutor);
        return Lifetime.create(Lifetime.Rank.LENT, List.of(domain.lifetime, storage.lifetime), lifetime -> {
            if (writable && storage.backing.readOnly()) {
                throw new IllegalArgumentException("Read-only memory cannot be registered for " + access);
            }
            long handle = FlightEvents.registering(
                    "ibv_reg_mr",
                    context,
                    storage.backing.size(),
                    access,
                    () -> storage.register(lifetime, domain.handle, Codes.ofAccess(access), context::afterClosing));
            if (handle < 0) {
                throw Errors.failure(handle, "ibv_reg_mr", context, cause(handle, storage.backing.size(), context));
            }
            return new MemoryRegion(lifetime, domain, handle, storage, access);
        });
    }

    static MemoryRegion map(ProtectionDomain domain, Access[] rights, Path file, long offset, OptionalLong size) {
        try {
            return register(domain, rights, (writable, release) -> Mapping.file(file, offset, size, writable, release));
        } catch (VerbsException e) {
            // Before Linux 6.2 the kernel pins every page for writing, which a read-only mapping allows only if it is
            // private.
            if (e.errno() != Errno.EFAULT.value() || Stream.of(rights).anyMatch(Access::writes)) {
                throw e;
            }
            return register(domain, rights, (_, release) -> Mapping.privateFile(file, offset, size, release));
        }
    }

    private static String cause(long result, long size, Context context) {
        long limit = Libc.lockedMemoryLimit();
        if ((Errno.ENOMEM.is(result) || Errno.EPERM.is(result)) && limit >= 0) {
            long held = context.registeredBytes();
            return Sizes.format(size) + (held == 0 ? "" : " on top of " + Sizes.format(held))
                    + " would pass the locked-memory limit of " + Sizes.format(limit)
                    + ". Raise it with `ulimit -l`, or LimitMEMLOCK= in the systemd unit.";
        }
        if (Errno.EFAULT.is(result)) {
            return "the kernel cannot pin this memory. A writable file must be on tmpfs or hugetlbfs.";
        }
        return Errors.usualCause(result);
    }

    /** Its size in bytes. */
    public long size() {
        return storage.backing.size();
    }

    /** What may be done to it. */
    public Set<Access> access() {
        return access;
    }

    /** The memory, for any thread. Access to it throws {@link IllegalStateException} once the region is closed. */
    public MemorySegment segment() {
        return storage.segment(lifetime);
    }

    /** A part of the memory as a big-endian buffer, which is revoked with the {@link #segment}. */
    public ByteBuffer buffer(long offset, int length) {
        return segment().asSlice(offset, length).asByteBuffer();
    }

    /** What a peer needs to use the whole region, within its {@link #access}. */
    public RemoteBuffer remoteBuffer() {
        lifetime.requireOpen();
        return new RemoteBuffer(storage.backing.address(), size(), remoteKey);
    }

    /** Completes when the region is closed and nothing can touch its memory any more. */
    public CompletableFuture<@Nullable Void> released() {
        return storage.released.future();
    }

    @Override
    public String toString() {
        return "a memory region of " + Sizes.format(size()) + " on " + context();
    }
}
