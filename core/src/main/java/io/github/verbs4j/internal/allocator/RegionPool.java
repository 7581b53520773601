package io.github.verbs4j.internal.allocator;

import io.github.verbs4j.bindings.Platform;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Errno;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.Queue;
import java.util.SequencedSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Regions under a budget, and the line of those who wait for a part of one.
 *
 * <p>Its monitor guards the books and is never held over a native call, so taking and freeing do not block. Whoever
 * registers or deregisters holds {@link #resizing} throughout, so room that it has found in the budget stays its own.
 */
public final class RegionPool<R> {
    /** The books at one moment. */
    public record Counts(long registeredBytes, long usedBytes, long pieces, int waiters) {}

    private static final long SMALLEST_REGION = 256 << 10;
    private static final long LARGEST_BUDGET = 1L << 62;
    private static final long SWEEP_SECONDS = 2;

    public final long budget;

    private final LongFunction<R> register;
    private final Consumer<R> deregister;
    private final Object resizing = new Object();
    private final Space<R> space = new Space<>();
    private final SequencedSet<Waiter<R>> waiters = new LinkedHashSet<>();

    /** Regions that are off the books, and still to be deregistered. Under {@link #resizing}. */
    private final Queue<R> retired = new ArrayDeque<>();

    private boolean growing;
    private boolean sweeping;
    private @Nullable Object closedOwner;

    /** The budget is rounded up to whole pages, which is what the kernel pins. */
    public RegionPool(long budget, LongFunction<R> register, Consumer<R> deregister) {
        this.budget = wholePages(Math.min(budget, LARGEST_BUDGET));
        this.register = register;
        this.deregister = deregister;
    }

    /** Takes from what is registered already, unless others are waiting. */
    public synchronized @Nullable Span<R> takeRegistered(long size) {
        return waiters.isEmpty() ? space.take(size) : null;
    }

    /** As {@link #takeRegistered}, but registers more on this thread if the budget allows. */
    public @Nullable Span<R> take(long size) {
        Span<R> span = takeRegistered(size);
        return span != null ? span : takeOrRegister(size);
    }

    private @Nullable Span<R> takeOrRegister(long size) {
        synchronized (resizing) {
            long regionSize;
            synchronized (this) {
                Span<R> span = takeRegistered(size);
                if (span != null || !waiters.isEmpty() || !hasRoomFor(size)) {
                    return span;
                }
                regionSize = makeRoomFor(size);
            }
            return registerAndTake(regionSize, size);
        }
    }

    /** Frees a span, unless it has been freed since its holder saw that {@code generation}. */
    public synchronized void free(Span<R> span, long generation) {
        if (span.generation == generation) {
            space.giveBack(span);
        }
        if (!waiters.isEmpty()) {
            serve();
        }
        sweepLater();
    }

    public synchronized void enqueue(Waiter<R> waiter) {
        if (closedOwner != null) {
            throw new ResourceClosedException(closedOwner);
        }
        waiters.add(waiter);
        serve();
    }

    /** One for whom a region is being registered has left the line, and is still answered. */
    public synchronized void withdraw(Waiter<R> waiter) {
        waiters.remove(waiter);
        serve();
    }

    public synchronized Counts counts() {
        return closedOwner != null
                ? new Counts(0, 0, 0, 0)
                : new Counts(space.registeredBytes, space.usedBytes, space.pieces, waiters.size());
    }

    /** Fails those who wait. The regions are for {@code owner} to close. */
    public synchronized void close(Object owner) {
        closedOwner = owner;
        while (!waiters.isEmpty()) {
            waiters.getFirst().fail(new ResourceClosedException(owner));
            waiters.removeFirst();
        }
    }

    private void serve() {
        Waiter<R> first = serveFromRegistered();
        if (first != null && !growing && hasRoomFor(first.size)) {
            Background.commands().execute(() -> Background.persist(this::growForWaiters));
            growing = true;
        }
    }

    /** Serves the line in order. Returns the first for whom nothing is free, or null if nobody is left. */
    private @Nullable Waiter<R> serveFromRegistered() {
        while (!waiters.isEmpty()) {
            Waiter<R> first = waiters.getFirst();
            if (!first.answered) {
                Span<R> span = space.take(first.size);
                if (span == null) {
                    return first;
                }
                first.grant(span);
                first.answered = true;
            }
            waiters.removeFirst();
        }
        return null;
    }

    /** A waiter leaves the line while its region is registered, so that small pieces do not wait for a huge one. */
    private void growForWaiters() {
        while (true) {
            synchronized (resizing) {
                Waiter<R> first;
                long regionSize;
                synchronized (this) {
                    first = serveFromRegistered();
                    if (first == null || !hasRoomFor(first.size)) {
                        growing = false;
                        return;
                    }
                    regionSize = makeRoomFor(first.size);
                    waiters.removeFirst();
                }
                try {
                    synchronized (this) {
                        Waiter<R> _ = serveFromRegistered();
                    }
                    first.grant(registerAndTake(regionSize, first.size));
                } catch (RuntimeException | Error failure) {
                    Background.persist(() -> first.fail(failure));
                }
            }
        }
    }

    private boolean hasRoomFor(long size) {
        return size <= budget - space.registeredBytes + space.idleBytes;
    }

    /**
     * Retires idle regions until the budget has room for {@code size}, and chooses the size of the next. The pool grows
     * by half each time, and by a whole number of such pieces, since more of the same size are likely to follow.
     */
    private long makeRoomFor(long size) {
        for (Chunk<R> idle : space.idleChunks()) {
            if (size > budget - space.registeredBytes) {
                retire(idle);
            }
        }
        long room = budget - space.registeredBytes;
        long wanted = Math.min(room, Math.clamp(space.registeredBytes / 2, SMALLEST_REGION, Space.LARGEST_SHARED));
        return regionFor(size, wanted);
    }

    /** The largest region of whole pieces within {@code wanted} bytes, or else one for a single piece. */
    private static long regionFor(long size, long wanted) {
        long piece = Space.align(size);
        return wholePages(Math.max(1, wanted / piece) * piece);
    }

    /** At the locked-memory limit it asks for less, and then gives up its idle regions, before it fails. */
    private Span<R> registerAndTake(long plannedSize, long size) {
        long regionSize = plannedSize;
        while (true) {
            deregisterRetired();
            try {
                return add(register.apply(regionSize), regionSize, size);
            } catch (VerbsException refused) {
                long smaller = regionFor(size, regionSize / 2);
                if (refused.errno() != Errno.ENOMEM.value() || (smaller == regionSize && !retireIdle())) {
                    throw refused;
                }
                regionSize = smaller;
            }
        }
    }

    private synchronized Span<R> add(R region, long regionSize, long size) {
        Span<R> span = space.addAndTake(region, regionSize, size);
        serve();
        return span;
    }

    /** Deregisters every region that holds no piece. */
    public void trim() {
        synchronized (resizing) {
            boolean _ = retireIdle();
            deregisterRetired();
        }
    }

    private synchronized boolean retireIdle() {
        space.idleChunks().forEach(this::retire);
        return !retired.isEmpty();
    }

    private void retire(Chunk<R> idle) {
        space.remove(idle);
        retired.add(idle.region);
    }

    private void deregisterRetired() {
        for (R region = retired.poll(); region != null; region = retired.poll()) {
            deregister.accept(region);
        }
    }

    private void sweepLater() {
        if (!sweeping && space.idleBytes > 0 && closedOwner == null) {
            CompletableFuture.delayedExecutor(SWEEP_SECONDS, TimeUnit.SECONDS, Background.commands())
                    .execute(() -> Background.persist(this::sweep));
            sweeping = true;
        }
    }

    /** Deregisters the regions that have been idle since the last sweep. */
    private void sweep() {
        synchronized (resizing) {
            synchronized (this) {
                for (Chunk<R> idle : space.idleChunks()) {
                    if (idle.stale) {
                        retire(idle);
                    }
                    idle.stale = true;
                }
                sweeping = false;
                sweepLater();
            }
            try {
                deregisterRetired();
            } catch (RuntimeException failure) {
                Background.report("Giving back an idle region", failure);
            }
        }
    }

    private static long wholePages(long size) {
        return Math.ceilDiv(size, Platform.pageSize()) * Platform.pageSize();
    }
}
