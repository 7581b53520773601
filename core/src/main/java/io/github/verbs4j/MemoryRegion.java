package io.github.verbs4j;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_mr;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.Lifetime;
import io.github.verbs4j.internal.Mapping;
import io.github.verbs4j.internal.View;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Failures;
import io.github.verbs4j.internal.support.Ranges;
import io.github.verbs4j.internal.support.Sizes;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Registered memory: {@code struct ibv_mr}.
 *
 * <p>Closing it revokes its keys and its {@link #segment} at once. The memory itself is freed when the last request
 * that names it has been polled, because providers copy to and from it with the CPU.
 */
public final class MemoryRegion extends DomainResource {
    final Loan loan = new Loan(this, this::returned);
    final long address;
    final long size;
    final int localKey;
    final boolean writable;

    private final int remoteKey;
    private final Set<Access> access;
    private final Mapping mapping;
    private @Nullable CompletableFuture<@Nullable Void> released;
    private boolean freed;
    private @Nullable View view;
    private volatile boolean deregistered;

    private MemoryRegion(ProtectionDomain domain, long handle, Mapping mapping, Set<Access> access) {
        super(domain, handle, Lifetime.Rank.LENT);
        this.mapping = mapping;
        this.access = Collections.unmodifiableSet(access);
        address = mapping.address();
        size = mapping.size();
        localKey = Memory.getInt(handle + ibv_mr.lkey$offset());
        remoteKey = Memory.getInt(handle + ibv_mr.rkey$offset());
        writable = access.contains(Access.LOCAL_WRITE);
        domain.context().countRegistered(size);
    }

    /** {@code source} is told whether the memory must be writable. */
    static MemoryRegion register(ProtectionDomain domain, Access[] rights, Function<Boolean, Mapping> source) {
        Set<Access> access = EnumSet.noneOf(Access.class);
        Collections.addAll(access, rights);
        for (Access right : rights) {
            if (right.writes()) {
                access.add(Access.LOCAL_WRITE);
            }
        }
        boolean writable = access.contains(Access.LOCAL_WRITE);
        return create(List.of(domain), () -> {
            Mapping mapping = source.apply(writable);
            if (writable && mapping.readOnly()) {
                throw new IllegalArgumentException("Read-only memory cannot be registered for " + access);
            }
            long handle = Ibv.regMr(domain.handle, mapping.address(), mapping.size(), Codes.ofAccess(access));
            if (handle < 0) {
                mapping.release().run();
                throw Errors.failure(
                        handle, "ibv_reg_mr", domain.context(), cause(handle, mapping.size(), domain.context()));
            }
            return new MemoryRegion(domain, handle, mapping, access);
        });
    }

    static MemoryRegion map(ProtectionDomain domain, Access[] rights, Path file, long offset, OptionalLong size) {
        try {
            return register(domain, rights, writable -> Mapping.file(file, offset, size, writable));
        } catch (VerbsException e) {
            // Before Linux 6.2 the kernel pins every page for writing, which a read-only mapping allows only if it is
            // private.
            if (e.errno() != Errno.EFAULT.value() || Stream.of(rights).anyMatch(Access::writes)) {
                throw e;
            }
            return register(domain, rights, _ -> Mapping.privateFile(file, offset, size));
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
        return size;
    }

    /** What may be done to it. */
    public Set<Access> access() {
        return access;
    }

    /** The memory, for any thread. Access to it throws {@link IllegalStateException} once the region is closed. */
    public synchronized MemorySegment segment() {
        lifetime.requireOpen();
        if (view == null) {
            view = View.of(mapping);
        }
        return view.segment();
    }

    /** A part of the memory as a big-endian buffer, which is revoked with the {@link #segment}. */
    public ByteBuffer buffer(long offset, int length) {
        return segment().asSlice(offset, length).asByteBuffer();
    }

    /** What a peer needs to use the whole region, within its {@link #access}. */
    public RemoteBuffer remoteBuffer() {
        lifetime.requireOpen();
        return new RemoteBuffer(address, size, remoteKey);
    }

    /** Completes when the region is closed and nothing can touch its memory any more. */
    public synchronized CompletableFuture<@Nullable Void> released() {
        if (released == null) {
            released = freed ? CompletableFuture.<@Nullable Void>completedFuture(null) : new CompletableFuture<>();
        }
        return released.copy();
    }

    /** Checks a request's range and access, and returns the address of its first byte. */
    long locate(long offset, long length, boolean forWriting) {
        if (Ranges.isOutside(offset, length, size) || (forWriting && !writable)) {
            throw misuse(offset, length);
        }
        return address + offset;
    }

    private RuntimeException misuse(long offset, long length) {
        return Ranges.isOutside(offset, length, size)
                ? new IndexOutOfBoundsException(length + " bytes at offset " + offset + " are outside " + this)
                : new IllegalArgumentException(
                        "The device may not write to " + this + ". Register it with Access.LOCAL_WRITE.");
    }

    @Override
    void destroy() {
        loan.recall();
        Failures failures = new Failures();
        if (access.contains(Access.WINDOW_BIND)) {
            failures.run(() -> MemoryWindow.closeThoseBoundTo(this));
        }
        failures.run(() -> {
            Errors.checkDestroyed(Ibv.deregMr(handle), "ibv_dereg_mr", context());
            deregistered = true;
        });
        context().countRegistered(-size);
        synchronized (this) {
            if (view != null) {
                loan.hold();
                view.revoke(loan::release);
            }
        }
        loan.release();
        failures.throwIfAny();
    }

    private void returned() {
        if (deregistered) {
            free();
        } else {
            context().afterClosing(this::free);
        }
    }

    private synchronized void free() {
        mapping.release().run();
        freed = true;
        CompletableFuture<@Nullable Void> awaited = released;
        if (awaited != null) {
            context().runCallback(() -> awaited.complete(null));
        }
    }

    @Override
    public String toString() {
        return "a memory region of " + Sizes.format(size) + " on " + context();
    }
}
