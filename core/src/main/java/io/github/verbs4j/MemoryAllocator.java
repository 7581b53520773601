package io.github.verbs4j;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.allocator.LeakDetector;
import io.github.verbs4j.internal.allocator.RegionPool;
import io.github.verbs4j.internal.allocator.Span;
import io.github.verbs4j.internal.allocator.Waiter;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.internal.support.Ranges;
import io.github.verbs4j.internal.support.Sizes;
import io.github.verbs4j.internal.support.Undo;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Registered memory in any size, under a budget. Registering takes a system call and pins pages, so the allocator does
 * it seldom, for large regions, and lends {@linkplain MemoryPiece pieces} of those.
 *
 * <pre>{@code
 * MemoryAllocator allocator = domain.createAllocator(64 << 20, Access.LOCAL_WRITE);
 * try (MemoryPiece piece = allocator.allocate(1500, Duration.ofSeconds(5))) {
 *     piece.buffer().putLong(42);
 * }
 * }</pre>
 *
 * <p>When the budget is spent, requests wait in the order in which they came. A region that has held no piece for a few
 * seconds is given back. Closing the allocator closes its regions, and fails those who wait with
 * {@link ResourceClosedException}.
 *
 * <p>A size outside 1 to {@link #budget} is an {@link IllegalArgumentException}. If the locked-memory limit is reached
 * before the budget, a request fails with a {@link VerbsException} that says so.
 */
public final class MemoryAllocator extends DomainResource {
    /**
     * An allocator's state at one moment.
     *
     * @param budget the most that it registers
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
        pool = new RegionPool<>(budget, size -> lifetime.call(() -> register(size)), MemoryRegion::close);
        lifetime.onClose(() -> pool.close(this));
    }

    private MemoryRegion register(long size) {
        try (Undo undo = new Undo()) {
            MemoryRegion region = undo.acquire(() -> domain.allocate(size, access), MemoryRegion::close);
            region.lifetime.dependOn(lifetime);
            return undo.keep(region);
        }
    }

    /** The most that it registers: what it was given, rounded up to whole pages. */
    public long budget() {
        return pool.budget;
    }

    /**
     * Takes a piece, or returns null if the budget is spent or others are waiting. It may have to register a region
     * first; a thread that cannot afford that calls {@link #allocateAsync}.
     */
    public @Nullable MemoryPiece tryAllocate(long size) {
        Span<MemoryRegion> span = pool.take(check(size));
        return span == null ? null : lend(span, size, leaks.sampleOrigin());
    }

    /**
     * Takes a piece, and waits for its turn if the budget is spent.
     *
     * @throws TimeoutException if too little was given back in time
     */
    public MemoryPiece allocate(long size, Duration timeout) throws InterruptedException, TimeoutException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        MemoryPiece piece = tryAllocate(size);
        return piece != null ? piece : await(size, timeout);
    }

    private MemoryPiece await(long size, Duration timeout) throws InterruptedException, TimeoutException {
        Deadline deadline = Deadline.after(timeout);
        Request request = new Request(size, Runnable::run);
        try (Undo undo = new Undo()) {
            undo.add(request::abandon);
            pool.enqueue(request);
            return undo.keep(request.future.get(deadline.remainingNanos(), TimeUnit.NANOSECONDS));
        } catch (ExecutionException e) {
            if (e.getCause() instanceof RuntimeException failure) {
                throw failure;
            }
            throw (Error) e.getCause();
        } catch (TimeoutException e) {
            Usage now = usage();
            throw new TimeoutException("No room for " + Sizes.format(size) + " came within " + timeout + " in " + this
                    + ", where " + now.pieces() + " open pieces take " + Sizes.format(now.usedBytes())
                    + ". Close pieces sooner, or raise the budget. traceLeaks(1) finds those that are never closed.");
        }
    }

    /**
     * Takes a piece without blocking. The future is complete already if there was room in a region. Otherwise it
     * completes {@linkplain Context#completeFuturesOn elsewhere}, once a region has been registered in the background
     * or its turn has come. Cancelling it, or a timeout on it, withdraws the request.
     */
    public CompletableFuture<MemoryPiece> allocateAsync(long size) {
        Span<MemoryRegion> span = pool.takeRegistered(check(size));
        if (span != null) {
            return CompletableFuture.completedFuture(lend(span, size, leaks.sampleOrigin()));
        }
        Request request =
                new Request(size, answer -> Background.submit(context().callbackExecutor(), answer));
        CompletableFuture<?> _ = request.future.whenComplete((_, _) -> pool.withdraw(request));
        pool.enqueue(request);
        return request.future;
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

    private long check(long size) {
        lifetime.requireOpen();
        if (size <= 0 || size > budget()) {
            throw new IllegalArgumentException(
                    "A piece must have from 1 byte to the budget of " + Sizes.format(budget()) + ", not " + size);
        }
        return size;
    }

    private MemoryPiece lend(Span<MemoryRegion> span, long size, @Nullable Throwable origin) {
        MemoryPiece piece = new MemoryPiece(pool, span, size);
        if (origin != null) {
            leaks.watch(piece, span, size, origin);
        }
        return piece;
    }

    @Override
    public String toString() {
        return "an allocator of " + Sizes.format(budget()) + " on " + context();
    }

    /** A place in the line. Its origin is noted as it joins, so that a leak is traced to the caller. */
    private final class Request extends Waiter<MemoryRegion> {
        final CompletableFuture<MemoryPiece> future = new CompletableFuture<>();

        private final long size;
        private final Executor answers;
        private final @Nullable Throwable origin = leaks.sampleOrigin();

        Request(long size, Executor answers) {
            super(size);
            this.size = size;
            this.answers = answers;
        }

        @Override
        protected void grant(Span<MemoryRegion> span) {
            MemoryPiece piece = lend(span, size, origin);
            answers.execute(() -> {
                if (!future.complete(piece) && !holds(piece)) {
                    piece.close();
                }
            });
        }

        /** An answer that an {@link Error} cut short is given again, and may have arrived the first time. */
        private boolean holds(MemoryPiece piece) {
            return !future.isCompletedExceptionally() && piece.equals(future.resultNow());
        }

        @Override
        protected void fail(Throwable cause) {
            answers.execute(() -> future.completeExceptionally(cause));
        }

        /** Leaves the line, and gives back a piece that came too late. */
        void abandon() {
            pool.withdraw(this);
            if (!future.cancel(false) && !future.isCompletedExceptionally()) {
                future.resultNow().close();
            }
        }
    }
}
