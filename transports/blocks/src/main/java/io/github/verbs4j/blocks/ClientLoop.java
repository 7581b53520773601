package io.github.verbs4j.blocks;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A client's thread. It alone posts and polls, sends the heartbeat, and connects again after a break. It runs no
 * caller's code.
 */
final class ClientLoop implements CompletionHandler {
    /** The cause for leaving a connection that does not reach the exports. */
    private static final class FirstTicket extends Exception {
        private static final long serialVersionUID = 1;

        FirstTicket() {
            super("The client had to connect again, to show its first ticket.");
        }
    }

    /** How often it looks whether a fetch that waits for memory has been cancelled, which lets the next one try. */
    private static final long MEMORY_WAIT_NANOS = 10_000_000;

    /** How long it polls for a request in flight before it sleeps, from which it takes two threads to wake it. */
    private static final long POLL_NANOS = 100_000;

    /** How long an attempt to connect lasts at least. The kernel takes seconds to repeat a request that was lost. */
    private static final long ATTEMPT_NANOS = 1_000_000_000;

    final Outcome ended = new Outcome();

    private final Dialer dialer;
    private final Schedule schedule;
    private final long peerTimeoutNanos;
    private final Thread thread;

    /** The jobs that callers have submitted. It is its own lock. */
    private final JobList inbox = new JobList();

    /** Why no more jobs are taken. It is set once, under the inbox's lock. */
    private volatile @Nullable RuntimeException ending;

    private final AtomicLong reconnections = new AtomicLong();
    private Window window;
    private CompletionQueue completions;

    /** The first failure of this connection, which makes the rest of its requests fail as flushed. */
    private @Nullable Throwable broken;

    /** The failure that began a run of connections on which nothing has been answered. */
    private @Nullable Throwable firstCause;

    /** Why the first attempt to connect again failed. Later ones may have had too little time to tell. */
    private @Nullable RuntimeException firstRefusal;

    /** When the server's silence began: at its last answer, or when the client last had nothing to wait for. */
    private long silentSince = System.nanoTime();

    /** When this thread means to have ended its wait. If it is later, the delay is this JVM's and not the server's. */
    private long due = silentSince;

    private boolean answered;
    private long nextHeartbeat = silentSince;

    ClientLoop(Dialer dialer, Window window, long windowBytes, Duration peerTimeout) {
        this.dialer = dialer;
        this.window = window;
        completions = dialer.device().completions;
        peerTimeoutNanos = peerTimeout.toNanos();
        schedule = new Schedule(window, dialer.device().memory, windowBytes);
        Runnable run = this::run;
        thread = Thread.ofPlatform().name("verbs4j-block-client").daemon().unstarted(() -> Background.persist(run));
    }

    void start() {
        thread.start();
    }

    Thread thread() {
        return thread;
    }

    long reconnections() {
        return reconnections.get();
    }

    /** For any thread. If the client has ended, it fails the jobs. After an {@link Error} it has taken none. */
    void submit(JobList jobs) {
        synchronized (inbox) {
            if (ending == null) {
                if (inbox.first == null) {
                    dialer.device().completions.wake();
                }
                inbox.takeAll(jobs);
            }
        }
        for (Job job = jobs.first; job != null; job = job.next) {
            job.failure = ending;
            job.run();
        }
    }

    /** For any thread. When it returns, the device is done with every job's memory. */
    void stop(RuntimeException reason) {
        end(reason);
        thread.interrupt();
        boolean interrupted = false;
        while (thread.isAlive()) {
            try {
                thread.join();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void end(RuntimeException reason) {
        synchronized (inbox) {
            if (ending == null) {
                ending = reason;
            }
        }
    }

    private void run() {
        while (ending == null) {
            try {
                long now = System.nanoTime();
                silentSince += Math.clamp(now - due, 0, now - silentSince);
                due = now;
                if (broken == null) {
                    turn(now);
                } else {
                    reconnect(broken, now);
                }
            } catch (InterruptedException stopping) {
                // The reason is in `ending`.
            } catch (RuntimeException failure) {
                broken = broken == null ? failure : broken;
            } catch (VirtualMachineError shortage) {
                broken = broken == null ? shortage : broken;
                Background.pause();
                silentSince = System.nanoTime();
            }
        }
        shutDown();
    }

    private void turn(long now) throws InterruptedException {
        // Read before the poll, which then finds any completion that says why it was ended.
        boolean connected = window.isConnected();
        while (completions.poll(this, Window.BATCH) > 0) {
            // The handler has done the work.
        }
        if (answered || (window.isEmpty() && firstCause == null)) {
            silentSince = now;
            firstCause = null;
            answered = false;
        }
        if (!connected && broken == null) {
            broken = disconnection();
        }
        if (!window.reachesExports && broken == null && hasSubmittedJobs()) {
            broken = new FirstTicket();
        }
        if (broken != null) {
            return;
        }
        if (now - silentSince > peerTimeoutNanos) {
            lose(firstCause == null ? silence() : firstCause, null);
            return;
        }
        if (now - nextHeartbeat >= 0 && window.hasRoomForBatch()) {
            window.postHeartbeat();
            nextHeartbeat = now + peerTimeoutNanos / 4;
            lookAfterDevices();
        }
        if (window.reachesExports) {
            schedule.admit(inbox);
            schedule.fill();
            schedule.deliver();
        }
        long idle = schedule.waitsForMemory() ? MEMORY_WAIT_NANOS : Math.max(nextHeartbeat - now, MEMORY_WAIT_NANOS);
        due = now + idle;
        if (window.isEmpty() || !workComesSoon()) {
            completions.await(this, Window.BATCH, Duration.ofNanos(idle));
        }
    }

    private void lookAfterDevices() {
        if (dialer.device().watch.hasFailed()) {
            throw dialer.device().watch.failure();
        }
        dialer.closeUnusedDevices();
    }

    /** Returns true as soon as it has handled a completion, or a caller has submitted a job. */
    @SuppressWarnings("ThreadPriorityCheck") // Yielding lets a caller that shares this core take its blocks.
    private boolean workComesSoon() {
        long until = System.nanoTime() + POLL_NANOS;
        while (completions.poll(this, Window.BATCH) == 0 && !hasSubmittedJobs()) {
            if (System.nanoTime() - until > 0) {
                return false;
            }
            Thread.yield();
        }
        return true;
    }

    private boolean hasSubmittedJobs() {
        synchronized (inbox) {
            return inbox.first != null;
        }
    }

    @Override
    public void onCompletion(Completion done) {
        if (broken != null) {
            return;
        }
        if (done.status() == CompletionStatus.FLUSHED) {
            broken = disconnection();
        } else {
            window.retire(done.requireSuccess().id(), schedule);
            answered = true;
        }
    }

    private static IOException disconnection() {
        return new IOException("The server ended the connection.");
    }

    private TimeoutException silence() {
        return new TimeoutException("It did not answer for " + peerTimeoutNanos / 1_000_000 + " ms.");
    }

    /** Makes one attempt. After an {@link Error} it is run again from the start. */
    private void reconnect(Throwable cause, long now) throws InterruptedException {
        if (answered) {
            silentSince = now;
            firstCause = null;
            answered = false;
        }
        boolean isRepeated = firstCause != null;
        Throwable first = firstCause == null ? cause : firstCause;
        firstCause = first;
        // A server that is slow to accept, as through its rule of admission, is not for that reason lost.
        long needed = 4 * dialer.handshakeNanos();
        long left = silentSince + Math.max(peerTimeoutNanos, needed) - now;
        if (left <= 0) {
            lose(first, firstRefusal);
            return;
        }
        due = now + Math.min(left, Math.max(Math.max(ATTEMPT_NANOS, needed), (now - silentSince) / 5));
        try {
            closeConnection();
            schedule.rewind(cause);
            schedule.deliver();
            if (isRepeated) {
                Background.pause();
            }
            window = dialer.reconnect(new Deadline(due));
        } catch (RuntimeException failure) {
            Background.rethrowIfShortage(failure);
            firstRefusal = firstRefusal == null ? failure : firstRefusal;
            if (Dialer.isFinal(failure) || dialer.isDomainClosed()) {
                lose(first, failure);
            }
            return;
        }
        completions = dialer.device().completions;
        schedule.restart(window, dialer.device().memory, cause);
        nextHeartbeat = System.nanoTime();
        silentSince = isRepeated ? silentSince : nextHeartbeat;
        firstRefusal = null;
        if (cause instanceof FirstTicket) {
            firstCause = null;
        } else {
            reconnections.incrementAndGet();
        }
        broken = null;
    }

    /** Also takes the flushed completions, which hold the callers' regions and would be taken for the next one's. */
    private void closeConnection() {
        try {
            window.close();
            while (completions.poll(_ -> {}, Window.BATCH) > 0) {
                // They tell nothing new.
            }
        } catch (ResourceClosedException | VerbsException gone) {
            // The domain has been closed or the device removed, and the requests have ended with that.
        }
    }

    private void lose(Throwable cause, @Nullable RuntimeException retry) {
        if (retry instanceof ResourceClosedException && dialer.isDomainClosed()) {
            end(retry);
            return;
        }
        String message = "Lost the block server at " + dialer.address + ". " + cause.getMessage()
                + (retry == null ? "" : " Connecting again: " + retry.getMessage());
        BlockException lost = new BlockException(BlockException.Reason.SERVER_LOST, message, cause);
        if (retry != null) {
            lost.addSuppressed(retry);
        }
        end(lost);
    }

    private void shutDown() {
        RuntimeException reason = requireNonNull(ending);
        closeConnection();
        schedule.failAll(inbox, reason);
        schedule.deliver();
        ended.settle(reason instanceof BlockException ? reason : null);
    }
}
