package io.github.verbs4j.blocks;

import io.github.verbs4j.MemoryAllocator;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.error.ResourceClosedException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * Decides which of a client's jobs get memory and a place in the {@link Window} next, and what becomes of them when a
 * connection breaks. It is for the client's thread alone.
 *
 * <p>The list of unfinished jobs is the truth. The queues are only views of it, which {@link #restart} builds anew, so
 * an {@link Error} at any point is mended in the same way as a broken connection.
 */
final class Schedule implements Window.Observer {
    private static final int LARGEST_PIECE = 256 << 10;

    /** After so many breaks a job runs with no other in flight, so that a further break is known to be its own. */
    private static final int BREAKS_TO_ISOLATE = 2;

    private static final int BREAKS_TO_FAIL = 5;

    private final MemoryAllocator allocator;
    private final Runnable wake;
    private final long windowBytes;
    private final int pieceBytes;

    private final JobList unfinished = new JobList();
    private final JobList finished = new JobList();

    /**
     * Memory is given strictly in the order of the calls. If later blocks could overtake, they might fill the budget
     * while their caller waits for an earlier one.
     */
    private final Deque<Job.NewBlock> needMemory = new ArrayDeque<>();

    /** Jobs whose next step is all that is left of them, or a check. Each batch has some of these. */
    private final Deque<Job> small = new ArrayDeque<>();

    /** Jobs of several pieces, which take turns. Each batch has one piece. */
    private final Deque<Job> large = new ArrayDeque<>();

    private final Deque<Job> suspects = new ArrayDeque<>();

    private Window window;
    private boolean isolating;

    Schedule(Window window, MemoryAllocator allocator, long windowBytes, Runnable wake) {
        this.window = window;
        this.allocator = allocator;
        this.windowBytes = windowBytes;
        this.wake = wake;
        pieceBytes = (int) Math.min(LARGEST_PIECE, windowBytes / 4);
    }

    /** Takes over the jobs of the inbox, whose lock is its list. */
    void admit(JobList inbox, boolean checkFirst) {
        Job before = unfinished.last;
        synchronized (inbox) {
            unfinished.takeAll(inbox);
        }
        for (Job job = before == null ? unfinished.first : before.next; job != null; job = job.next) {
            job.checksFirst = checkFirst || job.isPut;
            enqueue(job);
        }
    }

    private void enqueue(Job job) {
        if (job.region == null && job.ticket.size() > 0 && job instanceof Job.NewBlock fetch) {
            needMemory.add(fetch);
        } else if (job.breaks >= BREAKS_TO_ISOLATE) {
            suspects.add(job);
        } else if (job.checksFirst || job.ticket.size() - job.posted <= pieceBytes) {
            small.add(job);
        } else {
            large.add(job);
        }
    }

    boolean waitsForMemory() {
        return !needMemory.isEmpty();
    }

    /** Gives memory to the fetches that are next, as far as the budget goes, but to no more than fill a batch. */
    private void allocate() {
        for (int given = 0; given < Window.BATCH && !needMemory.isEmpty(); ) {
            Job.NewBlock fetch = needMemory.getFirst();
            if (fetch.isAbandoned()) {
                finish(needMemory.removeFirst(), null);
            } else if (tryPlace(fetch)) {
                needMemory.removeFirst();
                given++;
            } else {
                return;
            }
        }
    }

    /** Returns false if the fetch must wait. */
    private boolean tryPlace(Job.NewBlock fetch) {
        try {
            if (fetch.allocation == null) {
                fetch.allocation = allocator.allocateAsync(fetch.ticket.size());
                if (!fetch.allocation.isDone()) {
                    CompletableFuture<?> _ = fetch.allocation.whenComplete((_, _) -> wake.run());
                }
            }
            if (!fetch.allocation.isDone()) {
                return false;
            }
            fetch.place(fetch.allocation.join());
            enqueue(fetch);
        } catch (RuntimeException failure) {
            finish(fetch, failure instanceof CompletionException ? failure.getCause() : failure);
        }
        return true;
    }

    /** Posts batches until the window is full or nothing is ready. */
    void fill() {
        int waiting;
        do {
            waiting = needMemory.size();
            allocate();
        } while (postBatch() || needMemory.size() < waiting);
    }

    private boolean postBatch() {
        isolating &= !window.isEmpty();
        if (isolating || !suspects.isEmpty()) {
            while (window.isEmpty() && !suspects.isEmpty()) {
                addStep(suspects.removeFirst());
                isolating = true;
            }
        } else if (window.hasRoomForBatch() && window.bytes() + 2L * pieceBytes <= windowBytes) {
            addSmall();
            while (window.batchSize() < Window.BATCH && !large.isEmpty() && !addStep(large.removeFirst())) {
                // That one was abandoned, so the turn goes to the next.
            }
        }
        if (window.batchSize() == 0) {
            return false;
        }
        window.post();
        return true;
    }

    /** Up to a piece's worth, and leaving a step for a large job, so that neither kind can starve the other. */
    private void addSmall() {
        int mostSteps = large.isEmpty() ? Window.BATCH : Window.BATCH - 1;
        long mostBytes = window.bytes() + pieceBytes;
        while (window.batchSize() < mostSteps
                && !small.isEmpty()
                && window.bytes() + nextLength(small.getFirst()) <= mostBytes) {
            addStep(small.removeFirst());
        }
    }

    private int nextLength(Job job) {
        return job.checksFirst ? 0 : (int) Math.min(pieceBytes, job.ticket.size() - job.posted);
    }

    /** Returns false if the job is to have no more steps. */
    private boolean addStep(Job job) {
        MemoryRegion region = job.region;
        if (job.isAbandoned() || (region != null && !region.isOpen())) {
            stop(job, region == null || region.isOpen() ? null : new ResourceClosedException(region));
            return false;
        }
        int length = nextLength(job);
        window.add(job, length);
        // A check is queued again when its answer has come, and so is a suspect's piece.
        if (length > 0 && job.posted < job.ticket.size() && job.breaks < BREAKS_TO_ISOLATE) {
            large.add(job);
        }
        return true;
    }

    @Override
    public void stepDone(Job job, int bytes, Window.Finding finding) {
        if (job.stopped) {
            stop(job, job.failure);
        } else if (finding == Window.Finding.REVOKED) {
            finish(job, new BlockException(BlockException.Reason.REVOKED, revoked(job), null));
        } else if (finding == Window.Finding.OPEN && job.confirmed + bytes == job.ticket.size()) {
            job.confirm(bytes);
            finish(job, null);
        } else if (bytes == 0) {
            job.checksFirst = false;
            enqueue(job);
        } else {
            job.confirm(bytes);
            boolean wasSuspect = job.breaks >= BREAKS_TO_ISOLATE;
            job.breaks = 0;
            // A last piece that came without its stamp leaves a check to be made.
            if (wasSuspect || job.confirmed == job.ticket.size()) {
                enqueue(job);
            }
        }
    }

    private static String revoked(Job job) {
        return "Cannot " + (job.isPut ? "put to " : "fetch ") + job.ticket + ": it was revoked when its export closed";
    }

    private void stop(Job job, @Nullable Throwable failure) {
        job.failure = failure;
        job.stopped = true;
        if (job.stepsInFlight == 0) {
            finish(job, failure);
        }
    }

    private void finish(Job job, @Nullable Throwable failure) {
        boolean _ = window.releaseFlag(job);
        job.failure = failure;
        finished.take(job, unfinished);
    }

    /** Completes the futures of the jobs that have finished. */
    void deliver() {
        Delivery.start(finished);
    }

    /** Once the connection is closed: takes back the steps that were in flight, and frees what is no longer wanted. */
    void rewind() {
        for (Job job = unfinished.first, next; job != null; job = next) {
            next = job.next;
            job.breaks += job.stepsInFlight > 0 ? 1 : 0;
            job.stepsInFlight = 0;
            job.posted = job.confirmed;
            job.holdsFlag = false;
            if (job.stopped || job.isAbandoned()) {
                finish(job, job.failure);
            }
        }
    }

    /** Goes on over a new connection, where each job checks its stamp first, so the revoked ones break nothing more. */
    void restart(Window fresh, Throwable cause) {
        window = fresh;
        isolating = false;
        List.of(needMemory, small, large, suspects).forEach(Deque::clear);
        for (Job job = unfinished.first, next; job != null; job = next) {
            next = job.next;
            job.checksFirst = true;
            if (job.breaks < BREAKS_TO_FAIL) {
                enqueue(job);
            } else {
                String message = "Each attempt at " + job.ticket + " broke the connection. If the export is of a file, "
                        + "that may have shrunk. The last failure: " + cause.getMessage();
                finish(job, new BlockException(BlockException.Reason.INACCESSIBLE, message, cause));
            }
        }
    }

    /** Once the last connection is closed. */
    void failAll(JobList inbox, Throwable failure) {
        synchronized (inbox) {
            unfinished.takeAll(inbox);
        }
        List.of(needMemory, small, large, suspects).forEach(Deque::clear);
        while (unfinished.first != null) {
            finish(unfinished.first, failure);
        }
    }
}
