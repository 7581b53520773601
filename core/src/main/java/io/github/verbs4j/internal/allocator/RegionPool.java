package io.github.verbs4j.internal.allocator;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Pages;
import io.github.verbs4j.internal.support.Undo;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Regions under a budget: when to register one, when to give one back, and who waits meanwhile.
 *
 * <p>Its monitor guards the {@link Space} and the {@link Line}, and is never held over a native call, so taking and
 * freeing do not block. While anybody waits or a region is idle, a timer ticks. It retries what the kernel refused, and
 * whatever an {@link Error} cut short.
 */
public final class RegionPool<R> {
    /** Registers a region, and notes in {@code release} how to deregister it. */
    public interface Source<R> {
        R register(long size, Undo release);
    }

    /** The pool's totals at one moment. */
    public record Counts(long registeredBytes, long usedBytes, long pieces, int waiters) {}

    private static final long LARGEST_BUDGET = 1L << 61;
    private static final Duration TICK = Duration.ofMillis(100);

    /** How long a region stays idle before it is given back. */
    private static final int IDLE_TICKS = 15;

    /** How long a request that fits the budget waits for a gap before a region is registered beyond the budget. */
    private static final int GAP_TICKS = 2;

    /** How long requests wait for locked memory that no pool holds, in case it is about to be released. */
    private static final int HOPELESS_TICKS = 10;

    /** How long a request waits at the locked-memory limit before the log says so. */
    private static final int WARNING_TICKS = 50;

    /** How long a pool keeps to a share of the locked-memory limit after another has asked it to. */
    private static final int SHARE_TICKS = 3;

    public final long budget;

    private final Space<R> space = new Space<>();
    private final Line<R> line;
    private final Registrar<R> registrar;

    /** The most to register: the budget, or less while another pool is short of locked memory. */
    private long ceiling;

    private long ceilingUntil;

    /** The kernel's latest refusal, until the line is empty or a region has been registered. */
    private @Nullable VerbsException refusal;

    /** A region of this size is not tried again before the next tick, unless one falls idle. */
    private long refusedBytes = Long.MAX_VALUE;

    private long hopelessSince = Waiter.NEVER;
    private boolean warned;
    private boolean growing;
    private boolean ticking;
    private @Nullable Object closedOwner;

    /** The budget is rounded up to whole pages, which is what the kernel pins. */
    public RegionPool(long budget, Source<R> source) {
        this.budget = Pages.roundUp(Math.min(budget, LARGEST_BUDGET));
        ceiling = this.budget;
        line = new Line<>(space, this.budget);
        registrar = new Registrar<>(source, space, this);
    }

    /** Takes from what is registered already, unless others are waiting. */
    public synchronized boolean takeRegistered(Claim<R> claim) {
        if (line.abandoned != null) {
            serve();
        }
        return line.waiters.isEmpty() && line.fitsBudget(claim.bytes) && space.take(claim);
    }

    /**
     * As {@link #takeRegistered}, but registers more on this thread if the budget allows.
     *
     * @throws VerbsException if the locked-memory limit would have no room even with every piece closed
     */
    public boolean tryTake(Claim<R> claim) {
        VerbsException hopeless = takeRegistered(claim) ? null : takeOrRegister(claim);
        if (hopeless != null) {
            throw hopeless;
        }
        return claim.open;
    }

    /**
     * As {@link #tryTake}, and then waits in line.
     *
     * @throws TimeoutException with the kernel's refusal as its message, if the line was waiting for that to end
     */
    public void take(Claim<R> claim, Duration timeout) throws InterruptedException, TimeoutException {
        VerbsException _ = takeRegistered(claim) ? null : takeOrRegister(claim);
        if (claim.open) {
            return;
        }
        CompletableFuture<Boolean> answer = new CompletableFuture<>();
        Waiter<R> waiter = new Waiter<>(claim, () -> answer.complete(true), answer::completeExceptionally);
        enqueue(waiter);
        try {
            await(answer, timeout);
        } catch (Throwable failure) {
            synchronized (this) {
                waiter.nextAbandoned = line.abandoned;
                line.abandoned = waiter;
                serve();
            }
            throw failure;
        }
    }

    private void await(Future<?> answer, Duration timeout) throws InterruptedException, TimeoutException {
        try {
            answer.get(TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS);
        } catch (ExecutionException e) {
            if (e.getCause() instanceof RuntimeException failure) {
                throw failure;
            }
            throw (Error) e.getCause();
        } catch (TimeoutException e) {
            synchronized (this) {
                throw refusal == null ? e : new TimeoutException(refusal.getMessage());
            }
        }
    }

    /** Returns what {@link #noteRefusal} does, or null if nothing was refused. */
    private @Nullable VerbsException takeOrRegister(Claim<R> claim) {
        synchronized (this) {
            if (!line.waiters.isEmpty() || !hasRoomFor(claim.bytes)) {
                return null;
            }
        }
        synchronized (registrar) {
            Shape shape;
            synchronized (this) {
                if (takeRegistered(claim) || !line.waiters.isEmpty() || !hasRoomFor(claim.bytes)) {
                    return null;
                }
                shape = makeRoomFor(claim.bytes);
            }
            VerbsException refused = registrar.grow(shape, claim, () -> true);
            return refused == null ? null : noteRefusal(refused, claim);
        }
    }

    /** Does nothing to a claim that has been freed before. */
    public synchronized void free(Claim<R> claim) {
        space.giveBack(claim);
        if (ceiling < budget) {
            shrinkTo(ceiling);
        }
        if (!line.waiters.isEmpty()) {
            serve();
        }
        if (space.idleBytes > 0) {
            tickLater();
        }
    }

    /** If this throws, the waiter has no place in the line and no memory. */
    public synchronized void enqueue(Waiter<R> waiter) {
        if (closedOwner != null) {
            throw new ResourceClosedException(closedOwner);
        }
        tickLater();
        try {
            line.waiters.add(waiter);
            serve();
        } catch (Throwable failure) {
            waiter.nextAbandoned = line.abandoned;
            line.abandoned = waiter;
            throw failure;
        }
    }

    /** Removes a waiter from the line, unless it has been given memory. That one still gets its answer. */
    public synchronized void withdraw(Waiter<R> waiter) {
        if (waiter.claim.span == null && line.waiters.remove(waiter)) {
            serve();
        }
    }

    public synchronized Counts counts() {
        if (closedOwner != null) {
            return new Counts(0, 0, 0, 0);
        }
        serve();
        return new Counts(space.registeredBytes, space.usedBytes, space.pieces, line.waiters.size());
    }

    /** Deregisters every region that holds no piece. */
    public void trim() {
        synchronized (registrar) {
            synchronized (this) {
                space.shrinkTo(0);
            }
            registrar.deregisterRetired();
        }
    }

    /** Fails every waiter. It does not close the regions, which {@code owner} does. */
    public synchronized void close(Object owner) {
        closedOwner = owner;
        LockedMemory.POOLS.remove(this);
        for (Waiter<R> waiter : List.copyOf(line.waiters)) {
            waiter.fail.accept(new ResourceClosedException(owner));
            line.waiters.remove(waiter);
        }
    }

    synchronized long registeredBytes() {
        return space.registeredBytes;
    }

    /** Frees locked memory for another pool: deregisters idle regions, and briefly aims for {@code share} bytes. */
    synchronized void giveWay(long share) {
        tickLater();
        if (share < budget) {
            ceiling = share;
            ceilingUntil = space.tick + SHARE_TICKS;
        }
        shrinkTo(0);
    }

    private void shrinkTo(long bytes) {
        space.shrinkTo(bytes);
        if (space.retired != null) {
            growLater();
        }
    }

    private void serve() {
        if (nextToGrowFor() != null) {
            growLater();
        }
    }

    /** Serves as many waiters as it can. Returns the next one if a region should be registered for it now. */
    private @Nullable Waiter<R> nextToGrowFor() {
        Waiter<R> first = closedOwner == null ? line.serve() : null;
        if (first == null) {
            refusal = null;
            return null;
        }
        long bytes = first.claim.bytes;
        if (!line.fitsBudget(bytes) || (bytes >= refusedBytes && space.idleBytes == 0)) {
            return null;
        }
        // Gaps between open pieces cannot be deregistered. If only they fill the budget, the waiter might never
        // be served, so after a moment it gets a region beyond the budget.
        boolean gapsStay =
                space.tick - first.firstSince >= GAP_TICKS || space.registeredBytes - space.idleBytes > budget;
        return hasRoomFor(bytes) || gapsStay ? first : null;
    }

    private boolean hasRoomFor(long bytes) {
        return Pages.roundUp(bytes) <= ceiling - space.registeredBytes + space.idleBytes;
    }

    /** Chooses the next region, so that its tier grows by a third, and retires idle ones until there is room for it. */
    private Shape makeRoomFor(long bytes) {
        if (closedOwner == null) {
            LockedMemory.POOLS.add(this);
        }
        long wanted = Math.clamp(space.tierBytes(bytes) / 3, Shape.SMALLEST_REGION, Shape.LARGEST_SHARED);
        long room = hasRoomFor(bytes) ? ceiling - space.registeredBytes + space.idleBytes : budget / 16;
        Shape shape = Shape.of(bytes, Math.min(wanted, room));
        tickLater();
        space.shrinkTo(ceiling - shape.size());
        return shape;
    }

    private void growLater() {
        if (!growing) {
            Background.commands().execute(() -> Background.persist(this::growForWaiters));
            growing = true;
        }
    }

    private void growForWaiters() {
        while (true) {
            synchronized (registrar) {
                registrar.deregisterRetiredOrReport();
                Waiter<R> first;
                Shape shape;
                synchronized (this) {
                    first = nextToGrowFor();
                    if (first == null) {
                        growing = false;
                        return;
                    }
                    shape = makeRoomFor(first.claim.bytes);
                    // At the locked-memory limit, later waiters must not take memory that the first is waiting for.
                    line.registering = refusal == null ? first : null;
                    serve();
                }
                growFor(first, shape);
            }
        }
    }

    private void growFor(Waiter<R> first, Shape shape) {
        Claim<R> claim = first.claim;
        try {
            VerbsException refused =
                    registrar.grow(shape, claim, () -> claim.span == null && line.waiters.contains(first));
            VerbsException hopeless = refused == null ? null : noteRefusal(refused, claim);
            synchronized (this) {
                refusal = refused;
                hopelessSince = hopeless == null ? Waiter.NEVER : Math.min(hopelessSince, space.tick);
                if (hopeless != null && space.tick - hopelessSince >= HOPELESS_TICKS) {
                    line.fail(first, hopeless);
                } else if (refused != null) {
                    refusedBytes = claim.bytes;
                }
            }
        } catch (VirtualMachineError shortage) {
            throw shortage;
        } catch (RuntimeException | Error failure) {
            synchronized (this) {
                line.fail(first, failure);
            }
        } finally {
            synchronized (this) {
                line.registering = null;
            }
        }
    }

    /** Asks the other pools for room. Returns the refusal if closing every piece would not help, or else null. */
    private @Nullable VerbsException noteRefusal(VerbsException refused, Claim<R> claim) {
        long size = Pages.roundUp(claim.bytes);
        long pooled = LockedMemory.askOthers(this, registeredBytes() + size);
        claim.fitsLimit = pooled > 0 && (claim.fitsLimit || size <= pooled || registrar.canPin(size - pooled));
        return claim.fitsLimit ? null : refused;
    }

    private void tickLater() {
        if (!ticking && closedOwner == null) {
            Future<?> _ = Background.after(TICK, this::tick);
            ticking = true;
        }
    }

    private void tick() {
        VerbsException lasting;
        // Wait for a registration in progress. It may leave an idle region, which must keep the timer running.
        synchronized (registrar) {
            lasting = advanceClock();
        }
        growForWaiters();
        if (lasting != null) {
            Background.report("Requests for memory are waiting for pieces to close, since registering more", lasting);
        }
    }

    /** Returns a refusal that has lasted long enough to be logged, but only once. */
    private synchronized @Nullable VerbsException advanceClock() {
        ticking = false;
        long now = ++space.tick;
        refusedBytes = Long.MAX_VALUE;
        if (now >= ceilingUntil) {
            ceiling = budget;
        }
        space.shrinkTo(budget);
        while (space.oldestIdle != null && now - space.oldestIdle.idleSince >= IDLE_TICKS) {
            space.retire(space.oldestIdle);
        }
        if (!line.waiters.isEmpty() || space.idleBytes > 0 || ceiling < budget) {
            tickLater();
        }
        if (line.waiters.isEmpty()) {
            hopelessSince = Waiter.NEVER;
        } else if (!warned && refusal != null && now - line.waiters.getFirst().firstSince >= WARNING_TICKS) {
            warned = true;
            return refusal;
        }
        return null;
    }
}
