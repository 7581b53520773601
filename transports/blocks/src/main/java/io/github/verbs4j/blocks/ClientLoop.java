package io.github.verbs4j.blocks;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.MemoryAllocator;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A client's thread. It alone posts and polls, sends the heartbeat, and connects again after a break. It runs no
 * caller's code.
 */
final class ClientLoop implements CompletionHandler {
    /** How often it looks whether a fetch that waits for memory has been cancelled, which lets the next one try. */
    private static final long MEMORY_WAIT_NANOS = 10_000_000;

    /** How long it polls for a request in flight before it sleeps, from which it takes two threads to wake it. */
    private static final long POLL_NANOS = 100_000;

    /** How long after a break new jobs check their stamps first, so that stale tickets cannot keep breaking it. */
    private static final long WARY_NANOS = 1_000_000_000;

    /** Fails with the reason why the client has ended, be it only that it was closed. */
    final CompletableFuture<@Nullable Void> ended = new CompletableFuture<>();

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

    /** The first failure of this connection, which makes the rest of its requests fail as flushed. */
    private @Nullable Throwable broken;

    /** The failure that began a run of connections on which nothing has been answered. */
    private @Nullable Throwable firstCause;

    /** When the server last answered, or was last not being waited for. */
    private long heard = System.nanoTime();

    private boolean answered;
    private long nextHeartbeat = heard;
    private long waryUntil = heard;

    ClientLoop(Dialer dialer, Window window, MemoryAllocator allocator, long windowBytes, Duration peerTimeout) {
        this.dialer = dialer;
        this.window = window;
        peerTimeoutNanos = peerTimeout.toNanos();
        schedule = new Schedule(window, allocator, windowBytes, dialer.completions::wake);
        thread = Thread.ofPlatform().name("verbs4j-block-client").daemon().unstarted(this::run);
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

    /** For any thread. If the client has ended, it fails the jobs. */
    void submit(JobList jobs) {
        boolean first = false;
        synchronized (inbox) {
            if (ending == null) {
                first = inbox.first == null;
                inbox.takeAll(jobs);
            }
        }
        if (first) {
            dialer.completions.wake();
        }
        for (Job job = jobs.first; job != null; job = job.next) {
            job.failure = ending;
            job.deliver();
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
                if (broken == null) {
                    turn();
                } else {
                    reconnect(broken);
                }
            } catch (InterruptedException stopping) {
                // The reason is in `ending`.
            } catch (RuntimeException | VirtualMachineError failure) {
                broken = broken == null ? failure : broken;
            }
        }
        Background.persist(this::shutDown);
    }

    private void turn() throws InterruptedException {
        long now = System.nanoTime();
        // Read before the poll, which then finds any completion that says why it was ended.
        boolean connected = window.isConnected();
        while (dialer.completions.poll(this, Window.BATCH) > 0) {
            // The handler has done the work.
        }
        if (answered || (window.isEmpty() && firstCause == null)) {
            heard = now;
            firstCause = null;
            answered = false;
        }
        if (!connected && broken == null) {
            broken = disconnection();
        }
        if (broken != null) {
            return;
        }
        if (now - heard > peerTimeoutNanos) {
            lose(firstCause == null ? silence() : firstCause, null);
            return;
        }
        if (now - nextHeartbeat >= 0 && window.hasRoomForBatch()) {
            window.postHeartbeat();
            nextHeartbeat = now + peerTimeoutNanos / 4;
        }
        schedule.admit(inbox, now - waryUntil < 0);
        schedule.fill();
        schedule.deliver();
        if (window.isEmpty() || !workComesSoon()) {
            long idle = Math.max(nextHeartbeat - now, MEMORY_WAIT_NANOS);
            dialer.completions.await(
                    this, Window.BATCH, Duration.ofNanos(schedule.waitsForMemory() ? MEMORY_WAIT_NANOS : idle));
        }
    }

    /** Returns true as soon as it has handled a completion, or a caller has submitted a job. */
    @SuppressWarnings("ThreadPriorityCheck") // Yielding lets a caller that shares this core take its blocks.
    private boolean workComesSoon() {
        long until = System.nanoTime() + POLL_NANOS;
        while (dialer.completions.poll(this, Window.BATCH) == 0 && !hasMail()) {
            if (System.nanoTime() - until > 0) {
                return false;
            }
            Thread.yield();
        }
        return true;
    }

    private boolean hasMail() {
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

    /** After an {@link Error} it is run again from the start. */
    private void reconnect(Throwable cause) throws InterruptedException {
        if (firstCause != null) {
            Background.pause();
        }
        Throwable first = firstCause == null || answered ? cause : firstCause;
        heard = answered ? System.nanoTime() : heard;
        firstCause = first;
        answered = false;
        try {
            closeConnection();
            schedule.rewind();
            schedule.deliver();
            window = dialer.reconnect(new Deadline(heard + peerTimeoutNanos));
        } catch (RuntimeException failure) {
            lose(first, failure);
            return;
        }
        schedule.restart(window, cause);
        nextHeartbeat = System.nanoTime();
        waryUntil = nextHeartbeat + WARY_NANOS;
        reconnections.incrementAndGet();
        broken = null;
    }

    /** Also takes the flushed completions, which hold the callers' regions and would be taken for the next one's. */
    private void closeConnection() {
        window.close();
        while (dialer.completions.poll(_ -> {}, Window.BATCH) > 0) {
            // They tell nothing new.
        }
    }

    private void lose(Throwable cause, @Nullable RuntimeException retry) {
        if (retry instanceof ResourceClosedException) {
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
        try {
            closeConnection();
        } catch (ResourceClosedException | VerbsException gone) {
            // The domain has been closed or the device removed, and the requests have ended with that.
        }
        schedule.failAll(inbox, reason);
        schedule.deliver();
        Thread.startVirtualThread(() -> Background.persist(() -> ended.completeExceptionally(reason)));
    }
}
