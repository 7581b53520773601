package io.github.verbs4j.blocks.internal.client;

import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.blocks.internal.protocol.TicketFields;
import java.util.concurrent.CancellationException;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Drives an engine on the caller's thread. It belongs to one thread, and only {@link #close} is for others. Its lock
 * keeps that apart from a turn, and no handler runs under it.
 *
 * @param <J> its jobs
 */
public final class PollingLoop<J extends PolledJob> {
    /** If more jobs than this have been pending at once, they are left to the collector when all have ended. */
    private static final int MOST_SPARE_JOBS = 16_384;

    /** How often it has cancelled all its jobs. */
    long generation;

    private final ClientEngine engine;
    private final BiFunction<PollingLoop<J>, TicketFields, J> newJob;
    private final BooleanSupplier takeTurn = this::takeTurn;

    // A job is in one of these lists, unless the engine has it.
    private final JobList started = new JobList();
    private final JobList unreported = new JobList();
    private final JobList spare = new JobList();

    private int startedSinceTurn;
    private int pending;
    private int jobCount;

    /** It changes under the lock. A thread that reads itself here needs none, since only its own write says so. */
    private @Nullable Thread owner;

    public PollingLoop(ClientEngine engine, BiFunction<PollingLoop<J>, TicketFields, J> newJob) {
        this.engine = engine;
        this.newJob = newJob;
    }

    /** Returns the job that the next {@link #start} takes. If the client has ended, it throws the reason. */
    @SuppressWarnings("unchecked") // Every spare job is from newJob.
    public J prepare(TicketFields ticket, boolean isPut, @Nullable MemoryRegion region, long offset) {
        requireOwner();
        if (startedSinceTurn >= RequestWindow.BATCH) {
            // The device can work on these while the caller starts more.
            takeTurn();
        }
        requireNotEnded();
        Job job = spare.last;
        if (job == null) {
            job = newJob.apply(this, ticket);
            spare.add(job);
            jobCount++;
        }
        job.reuse(ticket, isPut, region, offset);
        return (J) job;
    }

    /** After an {@link Error} the job has not been started. */
    public void start(J job) {
        job.generation = generation;
        (engine.accepts(job) ? started : unreported).take(job, spare);
        startedSinceTurn++;
        pending++;
    }

    void release(Job job) {
        spare.take(job, unreported);
        if (--pending == 0 && jobCount > MOST_SPARE_JOBS) {
            spare.first = null;
            spare.last = null;
            jobCount = 0;
        }
    }

    public int pending() {
        requireOwner();
        return pending;
    }

    public void cancelAll() {
        requireOwner();
        generation++;
    }

    /** Returns how many results it gave to handlers. If the client has ended and none is left, it throws the reason. */
    public int poll() {
        requireOwner();
        takeTurn();
        int reported = 0;
        // Handlers may start further jobs, so without a limit this might never end.
        for (int most = pending; reported < most && unreported.first instanceof PolledJob job; reported++) {
            report(job);
        }
        if (started.first != null) {
            takeTurn();
        }
        if (reported == 0 && pending == 0) {
            requireNotEnded();
        }
        return reported;
    }

    private static void report(PolledJob job) {
        if (job.isCancelled() && job.failure == null) {
            job.failure = new CancellationException("The transfer of " + job.ticket + " was cancelled");
        }
        if (job.failure != null) {
            job.freeMemory();
        }
        job.report();
    }

    /** Polls until it has given a result to a handler, or {@link System#nanoTime} has passed {@code deadline}. */
    public int await(long deadline) throws InterruptedException {
        while (true) {
            int reported = poll();
            long left = deadline - System.nanoTime();
            if (reported > 0 || left <= 0) {
                return reported;
            }
            engine.await(takeTurn, left);
        }
    }

    private synchronized boolean takeTurn() {
        engine.take(started);
        startedSinceTurn = 0;
        boolean busy = engine.turn();
        unreported.takeAll(engine.finished());
        return busy || unreported.first != null;
    }

    private void requireNotEnded() {
        RuntimeException ending = engine.ending();
        if (ending != null) {
            throw ending;
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private void requireOwner() {
        if (owner != Thread.currentThread() && !tryToOwn()) {
            throw new WrongThreadException("This polling client belongs to " + owner
                    + ". Call disown() there first, give each thread a client, or share a BlockClient.");
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private synchronized boolean tryToOwn() {
        if (owner == null || !owner.isAlive()) {
            owner = Thread.currentThread();
        }
        return owner == Thread.currentThread();
    }

    public synchronized void disown() {
        requireOwner();
        owner = null;
    }

    /** For any thread. If another owns the loop, the results that are left wait for that one. */
    public void close(RuntimeException reason) {
        engine.end(reason);
        try (ClientEngine _ = engine) {
            synchronized (this) {
                engine.turn();
            }
            if (tryToOwn()) {
                reportTheRest();
            }
        }
    }

    /**
     * It wraps what handlers throw. That is often the very exception that is ending a try-with-resources, which could
     * not suppress it in itself.
     */
    private void reportTheRest() {
        takeTurn();
        RuntimeException first = null;
        while (unreported.first instanceof PolledJob job) {
            try {
                report(job);
            } catch (RuntimeException thrown) {
                first = first == null ? thrown : first;
            }
        }
        if (first != null) {
            throw new IllegalStateException(
                    "Transfers were pending when " + engine + " closed, and a handler threw. "
                            + "Call awaitAll before closing, or override onFailure.",
                    first);
        }
    }
}
