package io.github.verbs4j.blocks.internal.client;

import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RequestFailedException;
import io.github.verbs4j.blocks.internal.Counters;
import io.github.verbs4j.blocks.internal.client.ExceptionFactory.Reason;
import io.github.verbs4j.blocks.internal.protocol.Rendezvous;
import io.github.verbs4j.blocks.internal.protocol.Stamp;
import io.github.verbs4j.error.ResourceClosedException;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Decides which of a client's jobs get memory and a place in the {@link RequestWindow} next, and what becomes of them
 * when a connection breaks. It is for one thread at a time.
 *
 * <p>A job checks its {@link Stamp}, moves its data, and checks the stamp again. The first check keeps a stale ticket's
 * dead key from breaking the connection. A stamp never comes back, so the last shows that the export was open
 * throughout.
 *
 * <p>Every job is in the list of unfinished or of finished ones. {@link #restart} rebuilds the queues from the first,
 * so the client recovers from an {@link Error} at any point in the same way as from a broken connection.
 */
final class Scheduler implements RequestWindow.Observer {
    /** The queues of the fetches, or of the puts. */
    private static final class Direction {
        final Deque<Job> unchecked = new ArrayDeque<>();

        /** Jobs with one piece left. Each batch has some of these. */
        final Deque<Job> small = new ArrayDeque<>();

        /** Jobs of several pieces, which take turns. Each batch has one piece. */
        final Deque<Job> large = new ArrayDeque<>();

        /** Jobs whose memory is not registered, of which one piece at a time is in flight. */
        final Deque<Job> bounced = new ArrayDeque<>();
    }

    // A piece is a sixteenth of the window, within these.
    private static final int USUAL_PIECE = 256 << 10;
    private static final int LARGEST_PIECE = 4 << 20;

    /**
     * A check waits behind all the data that was posted before it. This many pieces keep a device busy, since it has
     * only some reads on the wire at once, and more would only hold up the last checks of the jobs that have their
     * data.
     */
    private static final int MOST_PIECES_IN_FLIGHT = 256;

    /** After so many breaks a job runs with no other in flight, so that a further break is known to be its own. */
    private static final int BREAKS_TO_ISOLATE = 2;

    private static final int BREAKS_TO_FAIL = 5;

    private final long windowBytes;
    private final int pieceBytes;

    private final ExceptionFactory exceptions;
    private final JobList unfinished = new JobList();

    /** The jobs whose memory the device is done with, until their results are taken. */
    final JobList finished = new JobList();

    /**
     * Memory is given strictly in the order of the calls. If later blocks could overtake, they might fill the budget
     * while their caller waits for an earlier one.
     */
    private Deque<Job> needMemory = new ArrayDeque<>();

    private Direction fetches = new Direction();
    private Direction puts = new Direction();
    private Deque<Job> lastChecks = new ArrayDeque<>();

    /** Jobs that have had {@link #BREAKS_TO_ISOLATE} breaks. */
    private Deque<Job> suspects = new ArrayDeque<>();

    private final Counters.Client counts;
    private RequestWindow window;
    private BufferSource buffers;
    private boolean isolating;
    private boolean isTurnOfPuts;

    /** Whether a job has left a queue in this round of {@link #fill}. */
    private boolean progressed;

    Scheduler(RequestWindow window, BufferSource buffers, ClientSettings settings, Counters.Client counts) {
        this.counts = counts;
        this.window = window;
        this.buffers = buffers;
        exceptions = settings.exceptions();
        windowBytes = settings.window();
        pieceBytes = (int) Math.min(Math.clamp(windowBytes / 16, USUAL_PIECE, LARGEST_PIECE), windowBytes / 4);
    }

    /** Takes over all the jobs of a list. */
    void admit(JobList jobs) {
        Job before = unfinished.last;
        unfinished.takeAll(jobs);
        for (Job job = before == null ? unfinished.first : before.next, next; job != null; job = next) {
            next = job.next;
            enqueue(job);
        }
    }

    private void enqueue(Job job) {
        if (!job.checked) {
            job.dropRegionOutside(window.domain());
        }
        Direction direction = job.isPut ? puts : fetches;
        if (job.needsBuffer()) {
            needMemory.add(job);
        } else if (job.wantsOnlyMemory) {
            finished.take(job, unfinished);
        } else if (job.breaks >= BREAKS_TO_ISOLATE) {
            suspects.addFirst(job);
        } else if (job.needsOnlyLastCheck()) {
            lastChecks.add(job);
        } else if (!job.checked) {
            direction.unchecked.add(job);
        } else if (job.unregistered != null) {
            direction.bounced.add(job);
        } else {
            (job.size - job.posted <= pieceBytes ? direction.small : direction.large).add(job);
        }
    }

    boolean isIdle() {
        return unfinished.first == null;
    }

    boolean waitsForMemory() {
        return !needMemory.isEmpty();
    }

    /** Posts batches until the window is full or nothing is ready. */
    void fill() {
        do {
            progressed = false;
            allocate();
            addBatch();
            if (window.batchSize() > 0) {
                window.post();
            }
        } while (progressed);
    }

    /** Gives memory to the jobs that are next, as far as the budget goes, but to no more than fill a batch. */
    private void allocate() {
        for (int given = 0;
                given < RequestWindow.BATCH && !needMemory.isEmpty() && tryGiveBuffer(needMemory.getFirst());
                given++) {
            needMemory.removeFirst();
            progressed = true;
        }
    }

    /** Returns false if the job must wait. */
    private boolean tryGiveBuffer(Job job) {
        if (!buffers.tryServe(job, counts)) {
            return false;
        }
        if (job.buffer == null) {
            finish(job);
        } else {
            enqueue(job);
        }
        return true;
    }

    private void addBatch() {
        isolating &= !window.isEmpty();
        if (isolating || (!suspects.isEmpty() && window.canCheck(suspects.getFirst()))) {
            if (window.isEmpty()) {
                isolating = true;
                addStep(suspects.removeFirst());
            }
        } else if (window.hasRoomForBatch()) {
            while (hasRoomForStep() && !lastChecks.isEmpty()) {
                addStep(lastChecks.removeFirst());
            }
            if (hasRoomForStep()
                    && window.pieces() < MOST_PIECES_IN_FLIGHT
                    && window.bytes() + 2L * pieceBytes <= windowBytes) {
                addData();
            }
            addFirstChecks(puts);
            addFirstChecks(fetches);
        }
    }

    private boolean hasRoomForStep() {
        return window.batchSize() < RequestWindow.BATCH;
    }

    /** Checks run only so far ahead of the data, or else an export would have long to close between the two. */
    private void addFirstChecks(Direction direction) {
        while (hasRoomForStep()
                && !direction.unchecked.isEmpty()
                && direction.small.size() < window.size.depth() / 2
                && window.canCheck(direction.unchecked.getFirst())) {
            addStep(direction.unchecked.removeFirst());
        }
    }

    /**
     * Fetches and puts take turns by the batch. A put is never behind a fetch: if that one's export closed, the break
     * would leave it unknown whether the put had landed.
     */
    private void addData() {
        if (!hasData(puts) || (!isTurnOfPuts && hasData(fetches))) {
            addData(fetches);
            isTurnOfPuts = true;
        } else if (!window.hasFetchedDataInFlight()) {
            addData(puts);
            isTurnOfPuts = false;
        }
    }

    private boolean hasData(Direction direction) {
        return !direction.small.isEmpty() || !direction.large.isEmpty() || canBounce(direction);
    }

    private boolean canBounce(Direction direction) {
        return !direction.bounced.isEmpty() && window.isBounceBufferFree();
    }

    /** One piece of a large job, and up to a piece's worth of the others, so that no kind can starve another. */
    private void addData(Direction direction) {
        if (!direction.large.isEmpty()) {
            addStep(direction.large.removeFirst());
        }
        long mostBytes = window.bytes() + pieceBytes;
        if (hasRoomForStep() && canBounce(direction)) {
            addStep(direction.bounced.removeFirst());
        }
        while (hasRoomForStep()
                && !direction.small.isEmpty()
                && window.bytes() + nextLength(direction.small.getFirst()) <= mostBytes) {
            addStep(direction.small.removeFirst());
        }
    }

    private int nextLength(Job job) {
        int most = job.unregistered == null ? pieceBytes : Math.min(pieceBytes, window.size.bounceBytes());
        return (int) Math.min(most, job.size - job.posted);
    }

    private void addStep(Job job) {
        progressed = true;
        RuntimeException obstacle = job.stopped ? null : obstacleTo(job);
        if (obstacle != null || (!job.stopped && job.isCancelled())) {
            stop(job, obstacle);
        } else if (job.needsOnlyLastCheck() || !job.checked) {
            window.addCheck(job);
        } else {
            window.addPiece(job, nextLength(job));
            if (job.posted < job.size && !goesPieceByPiece(job)) {
                (job.isPut ? puts : fetches).large.add(job);
            } else if (job.posted == job.size && !job.isPut && job.isAlone() && window.hasFastFence) {
                // The fence holds up no other job, and spares this one the wait for its data's completion.
                window.addFencedCheck(job);
            }
        }
    }

    /** Whether the job has only one piece in flight at a time, and is queued again when that is done. */
    private static boolean goesPieceByPiece(Job job) {
        return job.unregistered != null || job.breaks >= BREAKS_TO_ISOLATE;
    }

    private @Nullable RuntimeException obstacleTo(Job job) {
        if (job.isPut && !window.hasWrites) {
            return Rendezvous.noWrites(window.domain().context());
        }
        MemoryRegion region = job.region;
        if (region == null) {
            return job.unregistered == null || job.unregistered.scope().isAlive()
                    ? null
                    : new ResourceClosedException(buffers.allocator);
        }
        if (!region.domain().equals(window.domain())) {
            String message =
                    "The device of " + region + " has been reset. Take client.domain() again for a new region.";
            return exceptions.create(Reason.INTERRUPTED, message, null);
        }
        return region.isOpen() ? null : new ResourceClosedException(region);
    }

    @Override
    public void onPieceMoved(Job job, int bytes) {
        boolean isOutOfQueue = goesPieceByPiece(job);
        job.confirm(bytes);
        job.breaks = 0;
        counts.add(job.isPut ? Counters.Count.BYTES_PUT : Counters.Count.BYTES_FETCHED, bytes);
        if (job.stopped) {
            stop(job, job.failure);
        } else if (job.stepsInFlight == 0 && (isOutOfQueue || job.needsOnlyLastCheck())) {
            enqueue(job);
        }
    }

    @Override
    public void onStampChecked(Job job, boolean exportIsOpen) {
        if (!exportIsOpen && !job.stopped) {
            String message = "Cannot " + (job.isPut ? "put to " : "fetch ") + job.ticket
                    + ": it was revoked when its export closed";
            stop(job, exceptions.create(Reason.REVOKED, message, null));
        } else if (job.needsOnlyLastCheck()) {
            finish(job);
        } else {
            job.checked = true;
            enqueue(job);
        }
    }

    /** Finishes a job that is in no queue, once its steps are done and its entry is cleared. */
    private void stop(Job job, @Nullable RuntimeException failure) {
        job.failure = failure;
        job.stopped = true;
        if (job.stepsInFlight == 0 && job.entry != Job.NO_ENTRY) {
            lastChecks.add(job);
        } else if (job.stepsInFlight == 0) {
            finish(job);
        }
    }

    private void finish(Job job) {
        if (job.buffer != null) {
            job.buffer.transferEnded();
        }
        finished.take(job, unfinished);
    }

    /**
     * Once the connection is closed: takes back the steps that were in flight, and frees what is no longer wanted. A
     * fetch can be repeated. A write cannot, since it may have landed and been written over since.
     */
    void rewind(Throwable cause) {
        boolean mayBeOfAJob = !(cause instanceof Error) && !hasStatus(cause, CompletionStatus.RETRY_EXCEEDED);
        boolean isOfThesePuts = hasStatus(cause, CompletionStatus.REMOTE_ACCESS_ERROR) && dataWasOfOneExport();
        for (Job job = unfinished.first, next; job != null; job = next) {
            next = job.next;
            if (job.isPut && job.posted > job.confirmed && !job.stopped) {
                job.failure = isOfThesePuts ? inaccessible(job, cause) : interrupted(job, cause);
            }
            job.breaks += job.stepsInFlight > 0 && mayBeOfAJob ? 1 : 0;
            job.stepsInFlight = 0;
            job.posted = job.confirmed;
            job.checked = false;
            job.entry = Job.NO_ENTRY;
            if (job.stopped || job.isCancelled()) {
                finish(job);
            }
        }
    }

    private static boolean hasStatus(Throwable cause, CompletionStatus status) {
        return cause instanceof RequestFailedException failed && failed.status() == status;
    }

    private boolean dataWasOfOneExport() {
        Stamp only = null;
        for (Job job = unfinished.first; job != null; job = job.next) {
            if (job.posted > job.confirmed) {
                if (only != null && !only.equals(job.ticket.stamp())) {
                    return false;
                }
                only = job.ticket.stamp();
            }
        }
        return true;
    }

    private RuntimeException interrupted(Job job, Throwable cause) {
        String message = "The connection broke during a put to " + job.ticket + ", so any part of it may have landed. "
                + "Put it again if that is safe. The cause: " + cause.getMessage();
        return exceptions.create(Reason.INTERRUPTED, message, cause);
    }

    private RuntimeException inaccessible(Job job, Throwable cause) {
        String message = "Each attempt at " + job.ticket + " broke the connection. If the export is of a file, "
                + "that may have shrunk. The last failure: " + cause.getMessage();
        return exceptions.create(Reason.INACCESSIBLE, message, cause);
    }

    /** Goes on over a new connection. Its memory is new too if the device has been reset. */
    void restart(RequestWindow fresh, BufferSource freshBuffers, Throwable cause) {
        window = fresh;
        buffers = freshBuffers;
        isolating = false;
        clearQueues();
        for (Job job = unfinished.first, next; job != null; job = next) {
            next = job.next;
            if (job.breaks < BREAKS_TO_FAIL) {
                enqueue(job);
            } else {
                stop(job, inaccessible(job, cause));
            }
        }
    }

    /** It makes new ones, since a deque that has run out of memory as it grew is in no known state. */
    private void clearQueues() {
        needMemory = new ArrayDeque<>();
        fetches = new Direction();
        puts = new Direction();
        lastChecks = new ArrayDeque<>();
        suspects = new ArrayDeque<>();
    }

    /** Once the last connection is closed: finishes every job with this failure. */
    void failAll(JobList unadmitted, RuntimeException failure) {
        unfinished.takeAll(unadmitted);
        clearQueues();
        for (Job job = unfinished.first; job != null; job = unfinished.first) {
            job.failure = failure;
            finish(job);
        }
    }
}
