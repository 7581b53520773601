package io.github.verbs4j.blocks.internal.futures;

import io.github.verbs4j.blocks.internal.CallbackQueue;
import io.github.verbs4j.blocks.internal.SharedOutcome;
import io.github.verbs4j.blocks.internal.Uninterruptibly;
import io.github.verbs4j.blocks.internal.client.Engine;
import io.github.verbs4j.blocks.internal.client.JobList;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.support.Background;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The thread that drives a client's engine, for jobs that any thread submits. It runs no caller's code. */
public final class ClientThread {
    public final Engine engine;

    private final SharedOutcome ended = new SharedOutcome();
    private final BooleanSupplier takeTurn = this::takeTurn;
    private final Thread thread;

    /** The jobs that callers have submitted. It is its own lock. */
    private final JobList inbox = new JobList();

    /** Spares a turn the inbox's lock while there is nothing in it. */
    private volatile boolean hasSubmittedJobs;

    /** Whether results have been queued, and no thread has yet been asked to give them out. */
    private boolean owesDispatch;

    public ClientThread(Engine engine) {
        this.engine = engine;
        Runnable run = this::run;
        thread = Thread.ofPlatform().name("verbs4j-block-client").daemon().unstarted(() -> Background.persist(run));
    }

    public void start() {
        thread.start();
    }

    /** Whether threads other than its owner may use this memory. */
    public boolean canAccess(MemorySegment memory) {
        return memory.isAccessibleBy(thread);
    }

    public CompletableFuture<@Nullable Void> ended() {
        return ended.future();
    }

    public void submit(FutureJob job, InetSocketAddress server) {
        JobList jobs = new JobList();
        addUnlessRefused(job, server, jobs);
        submit(jobs);
    }

    /** A job that the engine refuses fails at once. */
    public void addUnlessRefused(FutureJob job, InetSocketAddress server, JobList jobs) {
        job.addressTo(server);
        if (engine.accepts(job)) {
            jobs.add(job);
        } else {
            job.run();
        }
    }

    /** If the client has ended, it fails the jobs. After an {@link Error} it has taken none. */
    public void submit(JobList jobs) {
        RuntimeException ending;
        synchronized (inbox) {
            ending = engine.ending();
            if (ending == null) {
                if (inbox.first == null) {
                    hasSubmittedJobs = true;
                    engine.signal();
                }
                inbox.takeAll(jobs);
                return;
            }
        }
        for (; jobs.first instanceof FutureJob job; jobs.removeFirst()) {
            job.refuse(ending);
            job.run();
        }
    }

    /** When it returns, the device is done with every job's memory. */
    public void stop(RuntimeException reason) {
        engine.end(reason);
        thread.interrupt();
        Uninterruptibly.join(thread);
    }

    /** After an {@link Error} it is run again. */
    private void run() {
        while (engine.ending() == null) {
            try {
                takeTurn();
                engine.await(takeTurn, Long.MAX_VALUE);
            } catch (InterruptedException stopping) {
                // The engine has the reason.
            }
        }
        // From here on no job enters the inbox, so this turn fails the last ones.
        hasSubmittedJobs = true;
        takeTurn();
        ended.settle(engine.ending() instanceof ResourceClosedException ? null : engine.ending());
    }

    private boolean takeTurn() {
        if (hasSubmittedJobs) {
            synchronized (inbox) {
                engine.take(inbox);
                hasSubmittedJobs = false;
            }
        }
        boolean busy = engine.turn();
        JobList finished = engine.finished();
        for (; finished.first instanceof FutureJob job; finished.removeFirst()) {
            owesDispatch = true;
            if (!job.isQueued) {
                CallbackQueue.add(job);
                job.isQueued = true;
            }
        }
        if (owesDispatch) {
            CallbackQueue.dispatch();
            owesDispatch = false;
        }
        return busy;
    }
}
