package io.github.verbs4j.blocks;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.util.Objects.requireNonNull;

import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RcBatch;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.cm.Connection;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The steps that are in flight on one connection, and the requests that carry them out.
 *
 * <p>A step moves a piece of a job, or reads its export's {@link Stamp}, or does both in that order. A job always ends
 * with its stamp: a stamp never comes back, so finding it after the last piece shows that the export was open for all
 * of them. Steps are posted in batches, with one doorbell, one completion, and one read for each stamp.
 */
final class Window implements AutoCloseable {
    /** Hears of each step that has been done, in order. */
    interface Observer {
        void stepDone(Job job, int bytes, Finding finding);
    }

    /** What a step learnt of its export. */
    enum Finding {
        NOTHING,
        OPEN,
        REVOKED
    }

    /** The send queue's depth, and the most steps in flight. */
    static final int DEPTH = 1024;

    /** The most steps in a batch. */
    static final int BATCH = 64;

    // The client's scratch memory: a word for each step's stamp, then what it writes to the board and reads back.
    private static final int HEARTBEAT = DEPTH * Long.BYTES;
    private static final int ECHO = HEARTBEAT + Long.BYTES;
    private static final int LOWERED = ECHO + Long.BYTES;
    private static final int RAISED = LOWERED + 1;
    static final int SCRATCH_BYTES = RAISED + 1;

    /** The last piece of a put takes three: the write, lowering the flag, and reading the stamp. */
    private static final int MOST_REQUESTS = 3 * BATCH;

    private static final int NO_STAMP = -1;
    private static final int SOFT_ROCE_VENDOR = 0xffffff;

    private final Connection connection;
    private final RcQueuePair pair;
    private final RcBatch batch;
    private final RemoteBuffer board;
    private final MemoryRegion scratch;
    private final MemorySegment words;

    /**
     * Whether a fetch's stamp can be read behind its last piece, with a fence to keep their order. On iWARP it needs a
     * later step: TCP may copy the data long after the stamp, and siw refuses a fence on a read. So it does on
     * soft-RoCE, where a fenced read that has to be sent again waits for itself, for ever.
     */
    private final boolean fences;

    // A ring of steps: those from `retired` to `sent` are in flight, and those from there to `added` are the next
    // batch.
    private final @Nullable Job[] jobs = new Job[DEPTH];
    private final int[] lengths = new int[DEPTH];
    private final long[] offsets = new long[DEPTH];

    /** The step whose word of scratch memory gets this step's stamp. */
    private final int[] stampWords = new int[DEPTH];

    private long retired;
    private long sent;
    private long added;
    private long bytes;

    /** The steps of the next batch that read a stamp for themselves and others. */
    private final int[] readers = new int[BATCH];

    private int readerCount;

    /** By a stamp's low bits, its likely place in {@link #readers}. A miss only costs a second read. */
    private final int[] readerOfStamp = new int[4 * BATCH];

    /** By the offset of a flag of the board, how many puts keep it raised. */
    private final int[] flagHolders = new int[Board.BYTES];

    Window(Connection connection, RemoteBuffer board, MemoryRegion scratch) {
        this.connection = connection;
        this.board = board;
        this.scratch = scratch;
        pair = connection.queuePair();
        batch = pair.newBatch(MOST_REQUESTS);
        fences = connection.transport() != Transport.IWARP
                && pair.context().attributes().vendorId() != SOFT_ROCE_VENDOR;
        words = scratch.segment();
        words.set(JAVA_BYTE, RAISED, (byte) 1);
    }

    boolean isConnected() {
        return connection.isConnected();
    }

    boolean isEmpty() {
        return added == retired;
    }

    long bytes() {
        return bytes;
    }

    boolean hasRoomForBatch() {
        return added - retired <= DEPTH - BATCH && pair.sendSpace() >= MOST_REQUESTS;
    }

    /** How many steps have been added since the last {@link #post}. */
    int batchSize() {
        return (int) (added - sent);
    }

    /** Adds the job's next {@code length} bytes to the batch. A step of no bytes checks the stamp and nothing else. */
    void add(Job job, int length) {
        int step = place(added);
        jobs[step] = job;
        lengths[step] = length;
        offsets[step] = job.posted;
        job.posted += length;
        job.stepsInFlight++;
        bytes += length;
        added++;
        boolean checks = length == 0 || (job.posted == job.ticket.size() && (fences || job.isPut));
        stampWords[step] = checks ? readerFor(job.ticket.stamp, step) : NO_STAMP;
    }

    private int readerFor(Stamp stamp, int step) {
        int hash = (int) stamp.value() & (readerOfStamp.length - 1);
        int known = readerOfStamp[hash];
        if (known < readerCount && jobAt(readers[known]).ticket.stamp.equals(stamp)) {
            return readers[known];
        }
        readerOfStamp[hash] = readerCount;
        readers[readerCount++] = step;
        return step;
    }

    /** Posts the batch: all its data, and then its stamps. Every request has the id of the batch's end. */
    void post() {
        boolean reads = false;
        for (long at = sent; at < added; at++) {
            int step = place(at);
            SendFlags flags = at == added - 1 && readerCount == 0 ? SendFlags.NONE : SendFlags.UNSIGNALLED;
            Job job = jobAt(step);
            if (job.isPut) {
                stagePut(job, step, flags);
            } else if (lengths[step] > 0) {
                MemoryRegion target = requireNonNull(job.region);
                batch.read(
                        added,
                        target,
                        job.offset + offsets[step],
                        lengths[step],
                        job.ticket.data,
                        offsets[step],
                        flags);
                reads = true;
            }
        }
        // Pieces of earlier batches may still be in flight as well.
        stageStamps(fences && (reads || sent > retired) ? SendFlags.FENCE : SendFlags.NONE);
        sent = added;
        batch.post();
    }

    private void stagePut(Job job, int step, SendFlags flags) {
        int flag = Board.flagOf(job.ticket.stamp);
        if (lengths[step] > 0) {
            MemoryRegion source = requireNonNull(job.region);
            batch.write(
                    added, source, job.offset + offsets[step], lengths[step], job.ticket.data, offsets[step], flags);
            if (stampWords[step] != NO_STAMP && releaseFlag(job)) {
                batch.write(added, scratch, LOWERED, 1, board, flag, SendFlags.UNSIGNALLED);
            }
        } else if (job.ticket.size() > 0) {
            job.holdsFlag = true;
            flagHolders[flag]++;
            batch.write(added, scratch, RAISED, 1, board, flag, SendFlags.UNSIGNALLED);
        }
    }

    /**
     * Notes that a put will post no more writes. After one that failed, its flag stays raised until the next put with
     * that flag is done, which at worst costs a connection.
     *
     * @return whether no other put needs the flag
     */
    boolean releaseFlag(Job job) {
        boolean held = job.holdsFlag;
        job.holdsFlag = false;
        return held && --flagHolders[Board.flagOf(job.ticket.stamp)] == 0;
    }

    private void stageStamps(SendFlags ofFirst) {
        for (int i = 0; i < readerCount; i++) {
            int step = readers[i];
            SendFlags order = i == 0 ? ofFirst : SendFlags.NONE;
            SendFlags flags = i == readerCount - 1 ? order : order.with(SendFlags.UNSIGNALLED);
            batch.read(
                    added,
                    scratch,
                    (long) step * Long.BYTES,
                    Long.BYTES,
                    jobAt(step).ticket.stamp.place(),
                    0,
                    flags);
        }
        readerCount = 0;
    }

    /** Shows the server that this client lives, and reads that back, since on iWARP a write needs no answer. */
    void postHeartbeat() {
        words.set(Board.WORD, HEARTBEAT, words.get(Board.WORD, HEARTBEAT) + 1);
        jobs[place(added)] = null;
        sent = ++added;
        batch.write(added, scratch, HEARTBEAT, Long.BYTES, board, Board.HEARTBEAT, SendFlags.UNSIGNALLED)
                .read(added, scratch, ECHO, Long.BYTES, board, Board.HEARTBEAT)
                .post();
    }

    /** Takes the successful completion with this id. */
    void retire(long id, Observer observer) {
        while (retired < id) {
            int step = place(retired++);
            Job job = jobs[step];
            if (job != null) {
                jobs[step] = null;
                bytes -= lengths[step];
                job.stepsInFlight--;
                observer.stepDone(job, lengths[step], finding(job, stampWords[step]));
            }
        }
    }

    private Finding finding(Job job, int word) {
        if (word == NO_STAMP) {
            return Finding.NOTHING;
        }
        return words.get(Board.WORD, (long) word * Long.BYTES) == job.ticket.stamp.value()
                ? Finding.OPEN
                : Finding.REVOKED;
    }

    private Job jobAt(int step) {
        return requireNonNull(jobs[step]);
    }

    private static int place(long count) {
        return (int) count & (DEPTH - 1);
    }

    /** When it returns, the device is done with the memory of every step. */
    @Override
    public void close() {
        connection.close();
    }
}
