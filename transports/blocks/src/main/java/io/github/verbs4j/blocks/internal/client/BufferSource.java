package io.github.verbs4j.blocks.internal.client;

import io.github.verbs4j.MemoryAllocator;
import io.github.verbs4j.MemoryPiece;
import io.github.verbs4j.blocks.internal.Counters;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Sizes;
import io.github.verbs4j.internal.support.Undo;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Gets the memory of a client's blocks, for one job at a time.
 *
 * <p>It comes from the allocator. But the locked-memory limit may be lower than the budget, and a caller may rightly
 * hold all that the limit allows while it waits for one more block. So a block that fits the budget, and that the
 * allocator refuses or keeps waiting, gets memory that is not registered.
 */
final class BufferSource {
    /** How long a block that fits the budget waits for the allocator. */
    private static final long WAIT_NANOS = 250_000_000;

    /** For how long after such a wait the next blocks take unregistered memory at once. */
    private static final long NO_WAIT_NANOS = 1_000_000_000;

    /** The unregistered blocks of all the clients of each allocator, which count against its budget. */
    private static final Map<MemoryAllocator, AtomicLong> UNREGISTERED =
            Collections.synchronizedMap(new WeakHashMap<>());

    final MemoryAllocator allocator;

    /** The most that open blocks take. The allocator's own budget may be less. */
    private final long budget;

    private final AtomicLong unregistered;
    private final Runnable signal;

    /**
     * The most of a shared budget that this client's unfinished jobs take, so that a stalled server starves no other
     * client.
     */
    private final long mostUnfinished;

    private final AtomicLong unfinished = new AtomicLong();
    private boolean isStalled;
    private long waitingSince;
    private long noWaitUntil = System.nanoTime();

    /** {@code mostUnfinished} is 0 for no limit. {@code signal} is run when awaited memory has come. */
    BufferSource(MemoryAllocator allocator, long budget, long mostUnfinished, Runnable signal) {
        this.allocator = allocator;
        this.budget = Math.max(budget, allocator.budget());
        this.mostUnfinished = mostUnfinished;
        this.signal = signal;
        unregistered = UNREGISTERED.computeIfAbsent(allocator, _ -> new AtomicLong());
    }

    boolean hasOpenBlocks() {
        MemoryAllocator.Usage usage = allocator.usage();
        return unregistered.get() > 0 || usage.pieces() > 0 || usage.waiters() > 0;
    }

    /** Fails a job that could never get its buffer. For any thread. */
    void checkSize(Job job) {
        if (job.region == null && job.size > budget) {
            job.failure = new IllegalArgumentException("A block of " + Sizes.format(job.size)
                    + " is more than the budget of " + Sizes.format(budget)
                    + ". Raise that, fetch slices, or fetch into your own memory or a file.");
        }
    }

    /**
     * Returns false if the job must wait. No other job may then be tried before it, unless it is cancelled. Otherwise
     * the job has a buffer, or has failed, or has been cancelled.
     */
    boolean tryServe(Job job, Counters.Client counts) {
        try {
            boolean waits = !job.isCancelled() && !tryGiveBuffer(job);
            counts.add(Counters.Count.STALLS, waits && !isStalled ? 1 : 0);
            isStalled = waits;
            return !waits;
        } catch (RuntimeException failure) {
            Background.rethrowIfShortage(failure);
            job.failure = failure instanceof CompletionException && failure.getCause() instanceof RuntimeException cause
                    ? cause
                    : failure;
            job.stopped = true;
            return true;
        }
    }

    private boolean tryGiveBuffer(Job job) {
        long size = job.size;
        CompletableFuture<MemoryPiece> allocation = job.allocation;
        if (allocation == null) {
            if ((mostUnfinished > 0 && unfinished.get() >= mostUnfinished) || (unregistered.get() > 0 && !fits(size))) {
                return false;
            }
            allocation = size > allocator.budget() ? refusal() : allocator.allocateAsync(size);
            job.allocation = allocation;
            if (!allocation.isDone()) {
                waitingSince = System.nanoTime();
                CompletableFuture<?> _ = allocation.whenComplete((_, _) -> signal.run());
            }
        }
        if (!allocation.isDone()) {
            if (!hasWaitedEnough(size)) {
                return false;
            }
            allocation.cancel(false);
        }
        Charge charge = mostUnfinished > 0 ? new Charge(unfinished, Math.min(size, mostUnfinished / 2)) : null;
        if (!isRefused(allocation)) {
            job.useBuffer(new BlockBuffer(allocation.join(), null, charge));
        } else if (fits(size)) {
            try (Undo undo = new Undo()) {
                UnregisteredMemory memory = undo.acquire(
                        () -> new UnregisteredMemory(allocator, size, unregistered), UnregisteredMemory::close);
                job.useBuffer(undo.keep(new BlockBuffer(null, memory, charge)));
            }
        } else {
            return false;
        }
        if (charge != null) {
            charge.add();
        }
        return true;
    }

    private boolean fits(long size) {
        return allocator.usage().usedBytes() + unregistered.get() + size <= budget;
    }

    private static CompletableFuture<MemoryPiece> refusal() {
        return CompletableFuture.failedFuture(new CancellationException());
    }

    private boolean hasWaitedEnough(long size) {
        long now = System.nanoTime();
        if (!fits(size)) {
            waitingSince = now;
            return false;
        }
        if (now - waitingSince > WAIT_NANOS) {
            noWaitUntil = now + NO_WAIT_NANOS;
        }
        return now - noWaitUntil < 0;
    }

    /** Whether the allocator could not register in time or at all, be it for the limit or for a reset of the device. */
    private static boolean isRefused(CompletableFuture<MemoryPiece> allocation) {
        return allocation.isCompletedExceptionally()
                && (allocation.isCancelled() || allocation.exceptionNow() instanceof VerbsException);
    }
}
