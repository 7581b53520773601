package io.github.verbs4j.internal.memory;

import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Undo;
import io.github.verbs4j.internal.waiting.Milestone;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Frees a region's memory once nothing can touch it: not a request, nor the device, nor the segment that was lent to
 * the caller. Any of the three may be the last to let go.
 */
public final class Storage {
    /** Closes when no request names the memory. The region depends on it, and so does each {@link Loan#hold}. */
    public final Lifetime lifetime;

    public final Backing backing;
    public final Milestone<@Nullable Void> released = new Milestone<>();

    private final Undo release = new Undo();
    private @Nullable Arena arena;
    private volatile @Nullable MemorySegment segment;
    private boolean named = true;
    private boolean keptByDevice;
    private boolean revoking;

    /** What {@code ibv_dereg_mr} returned. Under the region's lifetime. */
    private int deregistration;

    private Storage(Lifetime lifetime, Function<Undo, Backing> source, Supplier<Executor> callbacks) {
        this.lifetime = lifetime;
        release.add(() -> released.reach(null, callbacks.get()));
        lifetime.onClose(this::requestsEnded);
        lifetime.closeWhenUnused();
        backing = source.apply(release);
    }

    /** {@code source} gets the memory, and notes how to release it. {@link #released} completes on a callback. */
    public static Storage create(Lifetime domain, Function<Undo, Backing> source, Supplier<Executor> callbacks) {
        return Lifetime.create(
                Lifetime.Rank.DEFERRED, List.of(domain), lifetime -> new Storage(lifetime, source, callbacks));
    }

    /**
     * Makes the {@code ibv_mr} of a region that is being created. Closing the region deregisters it, and revokes the
     * segment.
     *
     * @param afterDeviceCloses takes a step to run then, if the device will not give the memory up sooner
     * @return its address, or a negated errno
     */
    public long register(Lifetime region, long domain, int access, Consumer<Runnable> afterDeviceCloses) {
        region.onClose(this::revoke);
        region.onClose(() -> {
            if (deregistration < 0 && !Errno.EIO.is(deregistration)) {
                setKeptByDevice(true);
                afterDeviceCloses.accept(() -> setKeptByDevice(false));
            }
        });
        return region.own(() -> backing.register(domain, access), "ibv_dereg_mr", handle -> {
            deregistration = Ibv.deregMr(handle);
            return deregistration;
        });
    }

    /** The memory as a segment that {@link #revoke} disables. */
    public MemorySegment segment(Lifetime region) {
        MemorySegment made = segment;
        return made != null && region.isOpen() ? made : makeSegment(region);
    }

    private synchronized MemorySegment makeSegment(Lifetime region) {
        region.requireOpen();
        if (!backing.isInHostMemory()) {
            throw new IllegalStateException(region + " is not in the host's memory, so it has no segment");
        }
        if (segment == null) {
            Arena scope = Arena.ofShared();
            MemorySegment whole = Memory.at(backing.address(), backing.size(), scope);
            MemorySegment lent = backing.readOnly() ? whole.asReadOnly() : whole;
            arena = scope;
            segment = lent;
        }
        return segment;
    }

    /**
     * Makes every access to the segment throw. A channel or a downcall that is using it keeps it open. Closing must not
     * wait for that, so then it is tried again in the background.
     */
    private synchronized void revoke() {
        if (!tryRevoke() && !revoking) {
            Background.submit(Runnable::run, () -> {
                while (!tryRevoke()) {
                    Background.pause();
                }
                freeIfIdle();
            });
            revoking = true;
        }
    }

    private synchronized boolean tryRevoke() {
        try {
            if (arena != null && arena.scope().isAlive()) {
                arena.close();
            }
            arena = null;
            return true;
        } catch (IllegalStateException inUse) {
            return false;
        }
    }

    /** Notes that the device would not give the memory up, or that it now has. */
    private synchronized void setKeptByDevice(boolean kept) {
        keptByDevice = kept;
        freeIfIdle();
    }

    private synchronized void requestsEnded() {
        named = false;
        freeIfIdle();
    }

    private synchronized void freeIfIdle() {
        if (!named && !keptByDevice && arena == null) {
            release.close();
        }
    }

    @Override
    public String toString() {
        return "the memory of a region";
    }
}
