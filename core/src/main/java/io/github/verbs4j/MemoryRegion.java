package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_REREG_MR_CHANGE_ACCESS;
import static io.github.verbs4j.bindings.generated.Constants.IBV_REREG_MR_CHANGE_TRANSLATION;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_mr;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.flight.FlightEvents;
import io.github.verbs4j.internal.memory.Backing;
import io.github.verbs4j.internal.memory.BoundWindows;
import io.github.verbs4j.internal.memory.DeviceMemory;
import io.github.verbs4j.internal.memory.DmaBuf;
import io.github.verbs4j.internal.memory.Mapping;
import io.github.verbs4j.internal.memory.Paging;
import io.github.verbs4j.internal.memory.Registration;
import io.github.verbs4j.internal.memory.Storage;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Sizes;
import io.github.verbs4j.internal.support.Undo;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.file.Path;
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
    private static final String ADVISE = "ibv_advise_mr";
    private static final String WRITABLE_FILES =
            "A writable file must be on tmpfs or hugetlbfs, or be paged with Access.ON_DEMAND.";

    final Registration registration;
    final BoundWindows windows = new BoundWindows(this);

    private final Storage storage;

    /** Held over {@code ibv_rereg_mr}, which must not run twice at once. */
    private final Object changing = new Object();

    private volatile int remoteKey;
    private volatile Set<Access> access;

    private MemoryRegion(Lifetime lifetime, ProtectionDomain domain, long handle, Storage storage, Set<Access> access) {
        super(lifetime, domain, handle);
        this.storage = storage;
        this.access = access;
        remoteKey = Memory.getInt(handle + ibv_mr.rkey$offset());
        int localKey = Memory.getInt(handle + ibv_mr.lkey$offset());
        registration = new Registration(this, domain, storage, handle, localKey, refusedUses(access));
        long pinned = access.contains(Access.ON_DEMAND) || !storage.backing.isInHostMemory() ? 0 : size();
        long _ = lifetime.acquire(
                () -> context().countRegistered(pinned), size -> context().countRegistered(-size));
        lifetime.onClose(windows::closeAll);
        lifetime.onClose(registration::recall);
    }

    private int refusedUses(Set<Access> rights) {
        boolean takesFetches =
                rights.contains(Access.REMOTE_WRITE) || !context().provider.fetchesNeedRemoteWrite();
        return (rights.contains(Access.LOCAL_WRITE) ? 0 : Registration.DEVICE_WRITES)
                | (storage.backing.isInHostMemory()
                        ? 0
                        : Registration.usesOfTheCpu(context().provider.copiesSmallReceives()))
                | (takesFetches ? 0 : Registration.FETCHES);
    }

    /** {@code source} is told whether the memory must be writable, and where to note how to release it. */
    static MemoryRegion register(ProtectionDomain domain, Access[] rights, BiFunction<Boolean, Undo, Backing> source) {
        try {
            return registerExactly(domain, rights, source);
        } catch (VerbsException e) {
            boolean refused = e.errno() == Errno.EINVAL.value() || e instanceof UnsupportedVerbException;
            return register(
                    domain, Access.withLessFlushing(rights).filter(_ -> refused).orElseThrow(() -> e), source);
        }
    }

    private static MemoryRegion registerExactly(
            ProtectionDomain domain, Access[] rights, BiFunction<Boolean, Undo, Backing> source) {
        Context context = domain.context();
        boolean paged = isPaged(context, rights);
        Set<Access> access = Access.implied(rights, paged);
        boolean writable = access.contains(Access.LOCAL_WRITE);
        Storage storage =
                Storage.create(domain.lifetime, release -> source.apply(writable, release), context::callbackExecutor);
        return Lifetime.create(Lifetime.Rank.LENT, List.of(domain.lifetime, storage.lifetime), lifetime -> {
            Backing backing = storage.backing;
            requireAllows(backing, access);
            long handle = FlightEvents.registering(
                    backing.verb(),
                    context,
                    backing.size(),
                    access,
                    () -> storage.register(lifetime, domain.handle, Access.flags(access), context::afterClosing));
            if (handle < 0) {
                throw Errors.failure(
                        handle,
                        backing.verb(),
                        context,
                        Errors.isUnsupported(handle)
                                ? "the device does not support this memory with " + access + "."
                                : cause(handle, backing, paged, context));
            }
            return new MemoryRegion(lifetime, domain, handle, storage, access);
        });
    }

    private static boolean isPaged(Context context, Access[] rights) {
        return List.of(rights).contains(Access.ON_DEMAND)
                && context.attributes().supportsOnDemandPaging();
    }

    private static void requireAllows(Backing backing, Set<Access> access) {
        if (!backing.isInHostMemory() && access.contains(Access.ON_DEMAND)) {
            throw new IllegalArgumentException("Only the host's memory can be paged on demand");
        }
        if (backing.readOnly() && access.contains(Access.LOCAL_WRITE)) {
            throw new IllegalArgumentException("Read-only memory cannot be registered for " + access);
        }
    }

    static MemoryRegion map(ProtectionDomain domain, Access[] rights, Path file, long offset, OptionalLong size) {
        boolean writes = Stream.of(rights).anyMatch(Access::writes);
        if (writes && !isPaged(domain.context(), rights) && Mapping.wouldLoseWritesIfPinned(file)) {
            throw Errors.failure(
                    -Errno.EFAULT.value(),
                    "ibv_reg_mr",
                    domain.context(),
                    "what the device wrote to " + file + " might not be saved. " + WRITABLE_FILES);
        }
        try {
            return register(domain, rights, (writable, release) -> Mapping.file(file, offset, size, writable, release));
        } catch (VerbsException e) {
            // Before Linux 6.2 the kernel pins every page for writing, which a read-only mapping allows only if it is
            // private.
            if (e.errno() != Errno.EFAULT.value() || writes) {
                throw e;
            }
            return register(domain, rights, (_, release) -> Mapping.privateFile(file, offset, size, release));
        }
    }

    private static String cause(long result, Backing backing, boolean paged, Context context) {
        if (backing instanceof DmaBuf && (Errno.EINVAL.is(result) || Errno.EBADF.is(result))) {
            return "the descriptor is no dma-buf, the range is outside it, or it cannot have these rights.";
        }
        if (!backing.isInHostMemory()) {
            return Errors.usualCause(result);
        }
        long size = backing.size();
        long limit = Libc.lockedMemoryLimit();
        if ((Errno.ENOMEM.is(result) || Errno.EPERM.is(result)) && limit >= 0 && !paged) {
            long held = context.registeredBytes();
            return Sizes.format(size) + (held == 0 ? "" : " on top of " + Sizes.format(held))
                    + " would pass the locked-memory limit of " + Sizes.format(limit)
                    + ". Raise it with `ulimit -l`, or LimitMEMLOCK= in the systemd unit."
                    + (context.attributes().supportsOnDemandPaging() ? " Or register with Access.ON_DEMAND." : "");
        }
        if (Errno.EFAULT.is(result)) {
            return "the kernel cannot pin this memory. " + WRITABLE_FILES;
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

    /**
     * The memory, for any thread. Access to it throws {@link IllegalStateException} once the region is closed. A
     * dma-buf and a device's own memory have none.
     */
    public MemorySegment segment() {
        return storage.segment(lifetime);
    }

    /** A part of the memory as a big-endian buffer, which is revoked with the {@link #segment}. */
    public ByteBuffer buffer(long offset, int length) {
        return segment().asSlice(offset, length).asByteBuffer();
    }

    /**
     * Copies {@code source} to {@code offset}. For a {@linkplain ProtectionDomain#allocateOnDevice device's memory}
     * that is {@code ibv_memcpy_to_dm}, and the offset and the length must be multiples of 4.
     */
    public void copyIn(long offset, MemorySegment source) {
        if (storage.backing instanceof DeviceMemory memory) {
            lifetime.run(() -> memory.copyIn(offset, source));
        } else {
            MemorySegment.copy(source, 0, segment(), offset, source.byteSize());
        }
    }

    /** Fills {@code target} from {@code offset}, as {@link #copyIn} does the other way: {@code ibv_memcpy_from_dm}. */
    public void copyOut(long offset, MemorySegment target) {
        if (storage.backing instanceof DeviceMemory memory) {
            lifetime.run(() -> memory.copyOut(offset, target));
        } else {
            MemorySegment.copy(segment(), offset, target, 0, target.byteSize());
        }
    }

    /** What a peer needs to use the whole region, within its {@link #access}. */
    public RemoteBuffer remoteBuffer() {
        lifetime.requireOpen();
        return new RemoteBuffer(storage.backing.address(), size(), remoteKey);
    }

    /**
     * Brings a range of an {@link Access#ON_DEMAND} region into memory and maps it for the device, so that requests do
     * not stall on page faults: {@code ibv_advise_mr}. It returns when that is done, and the kernel may evict the pages
     * again. A writable region's are made ready for writing. For any other region it does nothing.
     */
    public void prefetch(long offset, long length) {
        lifetime.requireOpen();
        long address = registration.locate(offset, length, Registration.DEVICE_READS);
        for (long done = 0; done < length && access.contains(Access.ON_DEMAND); done += Paging.STEP) {
            long start = address + done;
            int part = (int) Math.min(length - done, Paging.STEP);
            boolean writable = access.contains(Access.LOCAL_WRITE);
            int result = lifetime.call(() ->
                    Paging.prefetch(context().handle, domain.handle, registration.localKey, start, part, writable));
            if (Errno.EFAULT.is(result)) {
                throw Errors.failure(result, ADVISE, this, "a page is missing. Has the file been truncated?");
            }
            Errors.check(result, ADVISE, this);
        }
    }

    /**
     * Replaces its {@link #access}, and keeps its memory: {@code ibv_rereg_mr}. Whether it is {@link Access#ON_DEMAND}
     * stays as it is. The device may give it new keys, so let its requests complete first, and give peers a new
     * {@link #remoteBuffer} afterwards.
     *
     * @throws UnsupportedVerbException if the device cannot make this change. The region is as it was.
     * @throws VerbsException on any other failure, which leaves the registration unusable and so closes the region
     */
    public void changeAccess(Access... rights) {
        Set<Access> wanted = Access.implied(
                Stream.of(rights)
                        .filter(right -> !right.flushes() || access.contains(right))
                        .toArray(Access[]::new),
                access.contains(Access.ON_DEMAND));
        requireAllows(storage.backing, wanted);
        if (!storage.backing.isInHostMemory()) {
            throw new UnsupportedVerbException("ibv_rereg_mr", this + " is not in the host's memory. Register anew.");
        }
        int result = lifetime.call(() -> reregister(wanted));
        if (result < 0 && !Errors.isUnsupported(result)) {
            close();
        }
        Errors.check(result, "ibv_rereg_mr", this);
    }

    private int reregister(Set<Access> wanted) {
        synchronized (changing) {
            // Pages that were taken for reading may be shared, as the zero page is, so to write they are taken anew.
            boolean repins = Access.needsWritablePages(wanted) && !Access.needsWritablePages(access);
            int changes = IBV_REREG_MR_CHANGE_ACCESS() | (repins ? IBV_REREG_MR_CHANGE_TRANSLATION() : 0);
            int result = Ibv.reregMr(handle, changes, storage.backing.address(), size(), Access.flags(wanted));
            if (result == 0) {
                registration.change(Memory.getInt(handle + ibv_mr.lkey$offset()), refusedUses(wanted));
                remoteKey = Memory.getInt(handle + ibv_mr.rkey$offset());
                access = wanted;
            }
            return result;
        }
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
