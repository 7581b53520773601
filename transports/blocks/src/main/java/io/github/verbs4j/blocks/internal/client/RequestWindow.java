package io.github.verbs4j.blocks.internal.client;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.Worker;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.blocks.internal.protocol.Handshake;
import io.github.verbs4j.blocks.internal.protocol.Rendezvous;
import io.github.verbs4j.blocks.internal.protocol.SessionPage;
import io.github.verbs4j.blocks.internal.protocol.Stamp;
import java.lang.foreign.MemorySegment;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The steps that are in flight on one connection, and the requests that carry them out.
 *
 * <p>A step moves a piece of a job, or checks its export's {@link Stamp}. Steps are posted in batches, with one
 * doorbell, and one read for each stamp. A batch is done only when its writes have landed. A step that must follow
 * another is added when that one is done, since a fence would hold up all the requests behind it. The exception is
 * {@link #addFencedCheck}.
 */
final class RequestWindow implements AutoCloseable {
    /** Hears of each step that has been done, in order. */
    interface Observer {
        void onPieceMoved(Job job, int bytes);

        void onStampChecked(Job job, boolean exportIsOpen);
    }

    /**
     * How large a connection is.
     *
     * @param depth the send queue's depth, and the most steps in flight
     * @param bounceBytes the most that a step moves to or from memory that is not registered
     */
    record Size(int depth, int bounceBytes) {
        static final Size OF_ONE_SERVER = new Size(1024, 32 << 10);

        /** For a client that may have a thousand connections. Its scratch memory takes four pages. */
        static final Size IN_A_CLUSTER = new Size(256, 8 << 10);

        int scratchBytes() {
            return bounceOffset() + bounceBytes;
        }

        private int bounceOffset() {
            return STAMPS + depth * Long.BYTES;
        }
    }

    /** The most steps in a batch. */
    static final int BATCH = 64;

    // The connection's scratch memory: a copy of the session's page, from which that is written, a cache line for reads
    // whose answer is of no interest, a word for each step's stamp, and the bounce buffer.
    private static final int PAGE = 0;
    private static final int DISCARD = PAGE + SessionPage.BYTES;
    private static final int STAMPS = DISCARD + 64;

    final Size size;
    final Worker worker;
    final boolean reachesExports;

    /** Whether the device is known to fence a read by itself. For the software devices, core does that with a timer. */
    final boolean hasFastFence;

    final boolean hasWrites;

    private final Link link;
    private final RemoteBuffer page;
    private final MemoryRegion scratch;
    private final MemorySegment words;

    // A ring of steps. Those from `retired` to `sent` are in flight, and those from `sent` to `added` are the next
    // batch.
    private final @Nullable Job[] jobs;
    private final int[] lengths;
    private final long[] offsets;

    /** For a check, the step whose word of scratch memory gets its stamp. */
    private final int[] stampWords;

    private long retired;
    private long sent;
    private long added;
    private int pieces;
    private long bytes;
    private long fetchedBytes;
    private boolean bouncing;

    /** Whether the next batch reads its stamps only when its data has come. */
    private boolean fencesStamps;

    /** The checks of the next batch that post a read. The other checks of the same stamp share that read's answer. */
    private final int[] readers = new int[BATCH];

    private int readerCount;

    /** A hash table from a stamp's low bits to an index of {@link #readers}. A collision costs a second read. */
    private final int[] readerOfStamp = new int[4 * BATCH];

    /** A stack of the entries of the session's page that no put has. */
    private final int[] freeEntries = IntStream.range(0, SessionPage.ENTRIES).toArray();

    private int freeEntryCount = SessionPage.ENTRIES;

    RequestWindow(Link link, Handshake.Welcome welcome, Worker worker, MemoryRegion scratch, Size size) {
        this.link = link;
        this.scratch = scratch;
        this.size = size;
        this.worker = worker;
        jobs = new Job[size.depth];
        lengths = new int[size.depth];
        offsets = new long[size.depth];
        stampWords = new int[size.depth];
        page = welcome.page();
        reachesExports = welcome.reachesExports();
        hasFastFence = scratch.context().attributes().supportsFastFence();
        hasWrites = Rendezvous.hasWrites(scratch.context());
        words = scratch.segment();
    }

    ProtectionDomain domain() {
        return scratch.domain();
    }

    void onCompletion(CompletionHandler handler) {
        link.onCompletion(handler);
    }

    boolean isConnected() {
        return link.isConnected();
    }

    boolean isEmpty() {
        return added == retired;
    }

    /** How many steps in flight move data. */
    int pieces() {
        return pieces;
    }

    /** How much data is in flight. */
    long bytes() {
        return bytes;
    }

    boolean hasFetchedDataInFlight() {
        return fetchedBytes > 0;
    }

    boolean isBounceBufferFree() {
        return !bouncing;
    }

    boolean canCheck(Job job) {
        return freeEntryCount > 0 || !job.needsEntry();
    }

    boolean hasRoomForBatch() {
        return added - retired <= jobs.length - BATCH && link.hasRoomForBatch();
    }

    /** How many steps have been added since the last {@link #post}. */
    int batchSize() {
        return (int) (added - sent);
    }

    /** Adds the job's next {@code length} bytes to the batch. */
    void addPiece(Job job, int length) {
        if (job.unregistered != null && job.isPut) {
            MemorySegment.copy(job.unregistered, job.posted, words, size.bounceOffset(), length);
        }
        offsets[add(job, length)] = job.posted;
        job.posted += length;
        pieces++;
        bytes += length;
        fetchedBytes += job.isPut ? 0 : length;
        bouncing |= job.unregistered != null;
    }

    /** Adds a check of the job's stamp. A put's first check writes its entry, and its last one clears that. */
    void addCheck(Job job) {
        if (job.needsEntry()) {
            job.entry = freeEntries[--freeEntryCount];
        }
        if (job.entry != Job.NO_ENTRY) {
            long value = job.needsOnlyLastCheck() ? 0 : job.ticket.stamp().value();
            words.set(SessionPage.WORD, PAGE + SessionPage.offsetOf(job.entry), value);
        }
        int step = add(job, 0);
        stampWords[step] = readerFor(job.ticket.stamp(), step);
    }

    /**
     * Adds the last check of a fetch whose last piece is in this batch. The device starts it when the data has come.
     */
    void addFencedCheck(Job job) {
        addCheck(job);
        fencesStamps = true;
    }

    private int add(Job job, int length) {
        int step = slot(added);
        jobs[step] = job;
        lengths[step] = length;
        job.stepsInFlight++;
        added++;
        return step;
    }

    private int readerFor(Stamp stamp, int step) {
        int hash = (int) stamp.value() & (readerOfStamp.length - 1);
        int known = readerOfStamp[hash];
        if (known < readerCount && jobAt(readers[known]).ticket.stamp().equals(stamp)) {
            return readers[known];
        }
        readerOfStamp[hash] = readerCount;
        readers[readerCount++] = step;
        return step;
    }

    /** Posts the batch: all its data, and then its stamps. Every request has the id of the batch's end. */
    void post() {
        boolean endsWithFetch = readerCount == 0 && !jobAt(slot(added - 1)).isPut;
        for (long at = sent; at < added; at++) {
            int step = slot(at);
            Job job = jobAt(step);
            if (lengths[step] > 0) {
                stagePiece(job, step, endsWithFetch && at == added - 1 ? SendFlags.NONE : SendFlags.UNSIGNALLED);
            } else if (job.entry != Job.NO_ENTRY) {
                stagePageWrite(SessionPage.offsetOf(job.entry));
            }
        }
        if (readerCount > 0) {
            stageStamps();
        } else if (!endsWithFetch) {
            stageConfirmation();
        }
        sent = added;
        link.post();
    }

    private void stagePiece(Job job, int step, SendFlags flags) {
        MemoryRegion local = job.region == null ? scratch : job.region;
        long offset = job.region == null ? size.bounceOffset() : job.offset + offsets[step];
        if (job.isPut) {
            link.write(added, local, offset, lengths[step], job.ticket.data(), offsets[step]);
        } else {
            link.read(added, local, offset, lengths[step], job.ticket.data(), offsets[step], flags);
        }
    }

    private void stagePageWrite(int offset) {
        link.write(added, scratch, PAGE + offset, Long.BYTES, page, offset);
    }

    private void stageConfirmation() {
        link.confirm(added, scratch, DISCARD, page, SessionPage.HEARTBEAT);
    }

    private void stageStamps() {
        for (int i = 0; i < readerCount; i++) {
            int step = readers[i];
            SendFlags flags = i == readerCount - 1 ? SendFlags.NONE : SendFlags.UNSIGNALLED;
            RemoteBuffer stamp = jobAt(step).ticket.stamp().place();
            link.readStamp(
                    added,
                    scratch,
                    STAMPS + (long) step * Long.BYTES,
                    stamp,
                    fencesStamps ? flags.with(SendFlags.FENCE) : flags);
        }
        readerCount = 0;
        fencesStamps = false;
    }

    /** Shows the server that this client lives, and reads that back, since on iWARP a write needs no answer. */
    void postHeartbeat() {
        long at = PAGE + SessionPage.HEARTBEAT;
        words.set(SessionPage.WORD, at, words.get(SessionPage.WORD, at) + 1);
        jobs[slot(added)] = null;
        sent = ++added;
        link.writeHeartbeat(added, scratch, at, page);
        stageConfirmation();
        link.post();
    }

    /** Takes a completion, and returns whether any step is done by that. Throws if the next one has failed. */
    boolean complete(Completion completion, Observer observer) {
        long before = retired;
        retire(link.complete(completion), observer);
        link.throwIfFailed();
        return retired > before;
    }

    private void retire(long id, Observer observer) {
        while (retired < id) {
            int step = slot(retired++);
            Job job = jobs[step];
            if (job != null) {
                jobs[step] = null;
                job.stepsInFlight--;
                if (lengths[step] > 0) {
                    retirePiece(job, step);
                    observer.onPieceMoved(job, lengths[step]);
                } else {
                    observer.onStampChecked(job, retireCheck(job, step));
                }
            }
        }
    }

    private void retirePiece(Job job, int step) {
        pieces--;
        bytes -= lengths[step];
        fetchedBytes -= job.isPut ? 0 : lengths[step];
        if (job.unregistered != null) {
            bouncing = false;
            if (!job.isPut) {
                MemorySegment.copy(words, size.bounceOffset(), job.unregistered, offsets[step], lengths[step]);
            }
        }
    }

    /** Returns whether the stamp was there. */
    private boolean retireCheck(Job job, int step) {
        if (job.entry != Job.NO_ENTRY && job.needsOnlyLastCheck()) {
            freeEntries[freeEntryCount++] = job.entry;
            job.entry = Job.NO_ENTRY;
        }
        return words.get(SessionPage.WORD, STAMPS + (long) stampWords[step] * Long.BYTES)
                == job.ticket.stamp().value();
    }

    private Job jobAt(int step) {
        return requireNonNull(jobs[step]);
    }

    private int slot(long count) {
        return (int) count & (jobs.length - 1);
    }

    /** When it returns, the device is done with the memory of every step. */
    @Override
    public void close() {
        link.close();
    }
}
