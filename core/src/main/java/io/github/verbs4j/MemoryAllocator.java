package io.github.verbs4j;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.allocator.LeakDetector;
import io.github.verbs4j.internal.allocator.RegionPool;
import io.github.verbs4j.internal.allocator.Waiter;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.CallerFutures;
import io.github.verbs4j.internal.support.Ranges;
import io.github.verbs4j.internal.support.Sizes;
import io.github.verbs4j.internal.support.Undo;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Registered memory in any size, under a budget. Registering takes a system call and pins pages, so the allocator keeps
 * its regions for reuse, and lends {@linkplain MemoryPiece pieces} of them.
 *
 * <pre>{@code
 * MemoryAllocator allocator = domain.createAllocator(64 << 20, Access.LOCAL_WRITE);
 * try (MemoryPiece piece = allocator.allocate(1500, Duration.ofSeconds(5))) {
 *     piece.buffer().putLong(42);
 * }
 * }</pre>
 *
 * <p>Open pieces never take more than the budget. When it is spent, requests wait in the order in which they came. The
 * regions stay within the budget too, with one exception: if a request would fit beside the open pieces, but has waited
 * a moment because the gaps between them are too small, a region is registered beyond the budget. A region that has
 * held no piece for 1.5 seconds is given back. Closing the allocator closes its regions, and fails those who wait with
 * {@link ResourceClosedException}.
 *
 * <p>A size outside 1 to {@link #budget} is an {@link IllegalArgumentException}. If the locked-memory limit is reached
 * before the budget, requests wait for pieces to close, those of other allocators too. One that would not fit even then
 * fails with a {@link VerbsException} that names the limit.
 */
public final class MemoryAllocator extends DomainResource {
    /**
     * An allocator's state at one moment.
     *
     * @param budget the most that its open pieces take
     * @param registeredBytes the size of its regions
     * @param usedBytes how much of those the open pieces take, with their padding
     * @param pieces how many are open
     * @param waiters how many requests are in line
     * @param leaks how many {@linkplain #traceLeaks traced} pieces have been dropped without being closed
     */
    public record Usage(long budget, long registeredBytes, long usedBytes, long pieces, int waiters, long leaks) {}

    private final Access[] access;
    private final RegionPool<MemoryRegion> pool;
    private final LeakDetector leaks = new LeakDetector();

    MemoryAllocator(Lifetime lifetime, ProtectionDomain domain, long budget, Access[] access) {
        super(lifetime, domain, 0);
        if (budget <= 0) {
            throw new IllegalArgumentException("An allocator needs a budget of at least 1 byte, not " + budget);
        }
        this.access = access;
        pool = new RegionPool<>(budget, (size, release) -> lifetime.call(() -> register(size, release)));
        lifetime.onClose(() -> pool.close(this));
    }

    private MemoryRegion register(long size, Undo release) {
        MemoryRegion region = release.acquire(() -> domain.allocate(size, access), MemoryRegion::close);
        region.lifetime.dependOn(lifetime);
        return region;
    }

    /** The most that its open pieces take: what it was given, rounded up to whole pages. */
    public long budget() {
        return pool.budget;
    }

    /**
     * Takes a piece, or returns null if it would have to wait for one. It may have to register a region first, though
     * never beyond the budget; a thread that cannot afford that calls {@link #allocateAsync}.
     */
    public @Nullable MemoryPiece tryAllocate(long size) {
        MemoryPiece piece = newPiece(size);
        return pool.tryTake(piece.claim) ? piece : null;
    }

    /**
     * Takes a piece, and waits for its turn if the budget or the locked-memory limit is spent.
     *
     * @throws TimeoutException if too little was given back in time
     */
    public MemoryPiece allocate(long size, Duration timeout) throws InterruptedException, TimeoutException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        MemoryPiece piece = newPiece(size);
        try {
            pool.take(piece.claim, timeout);
            return piece;
        } catch (TimeoutException e) {
            Usage now = usage();
            throw new TimeoutException("No room for " + Sizes.format(size) + " came within " + timeout + " in " + this
                    + ", where " + now.pieces() + " open pieces take " + Sizes.format(now.usedBytes()) + ". "
                    + Objects.requireNonNullElse(
                            e.getMessage(),
                            "Close pieces sooner, or raise the budget. "
                                    + "traceLeaks(1) finds those that are never closed."));
        }
    }

    /**
     * Takes a piece without blocking. The future is complete already if there was room in a region. Otherwise it
     * completes {@linkplain Context#completeFuturesOn elsewhere}, once a region has been registered in the background
     * or its turn has come. Cancelling it, or a timeout on it, withdraws the request.
     */
    public CompletableFuture<MemoryPiece> allocateAsync(long size) {
        MemoryPiece piece = newPiece(size);
        CompletableFuture<MemoryPiece> atOnce = CompletableFuture.completedFuture(piece);
        if (pool.takeRegistered(piece.claim)) {
            return atOnce;
        }
        CompletableFuture<MemoryPiece> future = new CompletableFuture<>();
        Waiter<MemoryRegion> waiter = new Waiter<>(
                piece.claim,
                () -> Background.submit(
                        context().callbackExecutor(),
                        () -> CallerFutures.completeOrClose(future, piece, MemoryPiece::close)),
                cause -> Background.submit(context().callbackExecutor(), () -> future.completeExceptionally(cause)));
        CompletableFuture<?> _ = future.whenComplete((_, _) -> pool.withdraw(waiter));
        pool.enqueue(waiter);
        return future;
    }

    /** Gives back at once the regions that hold no piece. */
    public void trim() {
        lifetime.requireOpen();
        pool.trim();
    }

    /** How much is registered and in use. It also logs any leaks that have come to light. */
    public Usage usage() {
        RegionPool.Counts now = pool.counts();
        return new Usage(budget(), now.registeredBytes(), now.usedBytes(), now.pieces(), now.waiters(), leaks.report());
    }

    /**
     * Notes where one piece in so many is allocated, at some microseconds each: 1 for all, 0 for none, and 4096 unless
     * set. If the collector finds such a piece dropped while still open, that place is logged as a warning.
     */
    public void traceLeaks(int oneIn) {
        leaks.sample(Ranges.check("The sampling of leaks", oneIn, 0, Integer.MAX_VALUE));
    }

    /** A piece that has no memory yet. */
    private MemoryPiece newPiece(long size) {
        lifetime.requireOpen();
        if (size <= 0 || size > budget()) {
            throw new IllegalArgumentException(
                    "A piece must have from 1 byte to the budget of " + Sizes.format(budget()) + ", not " + size);
        }
        MemoryPiece piece = new MemoryPiece(pool, size);
        leaks.watchSome(piece, piece.claim, size);
        return piece;
    }

    @Override
    public String toString() {
        return "an allocator of " + Sizes.format(budget()) + " on " + context();
    }
}
