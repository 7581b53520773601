package io.github.verbs4j.blocks.internal.client;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.Destination;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RequestFailedException;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.SrdBatch;
import io.github.verbs4j.SrdQueuePair;
import io.github.verbs4j.address.RemoteBuffer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An SRD queue pair, whose requests complete one by one and in any order. This counts them for each batch, holds back
 * the reads of stamps until their batch's writes have completed, and reports the batches in order.
 */
final class SrdLink implements Link {
    /** A batch that is being built or is in flight. */
    private static final class Flight {
        long id;

        /** Its requests that have been given to the queue pair, and have not completed. */
        int outstanding;

        boolean writes;
        int heldStamps;

        @Nullable
        RuntimeException failure;
    }

    private final SrdQueuePair pair;
    private final Destination server;
    private final Lifeline lifeline;
    private final SrdBatch batch;

    // A ring of batches, whose places are the ids of their requests. Those before `done` have been reported, those
    // before `released` hold no read back, and the one at `posted` is being built.
    private final Flight[] flights;
    private long done;
    private long released;
    private long posted;
    private long lastDoneId;

    // The reads that are held back, in a ring. All have the same target.
    private final @Nullable RemoteBuffer[] stamps;
    private final long[] stampOffsets;
    private long firstHeld;
    private long held;
    private @Nullable MemoryRegion stampTarget;

    /** {@code depth} is the queue pair's, and a power of two. */
    SrdLink(SrdQueuePair pair, Destination server, Lifeline lifeline, int depth) {
        this.pair = pair;
        this.server = server;
        this.lifeline = lifeline;
        batch = pair.newBatch(MOST_REQUESTS);
        flights = Stream.generate(Flight::new).limit(depth).toArray(Flight[]::new);
        stamps = new RemoteBuffer[depth];
        stampOffsets = new long[depth];
    }

    private int slot(long count) {
        return (int) count & (flights.length - 1);
    }

    @Override
    public boolean isConnected() {
        return lifeline.isIntact();
    }

    @Override
    public boolean hasRoomForBatch() {
        return pair.sendSpace() - (held - firstHeld) >= MOST_REQUESTS;
    }

    private Flight building(long id) {
        Flight flight = flights[slot(posted)];
        flight.id = id;
        return flight;
    }

    @Override
    public void write(long id, MemoryRegion source, long offset, int length, RemoteBuffer target, long targetOffset) {
        building(id).writes = true;
        batch.write(posted, source, offset, length, server, target, targetOffset);
    }

    @Override
    public void read(
            long id,
            MemoryRegion target,
            long offset,
            int length,
            RemoteBuffer source,
            long sourceOffset,
            SendFlags flags) {
        Flight _ = building(id);
        batch.read(posted, target, offset, length, server, source, sourceOffset);
    }

    @Override
    public void readStamp(long id, MemoryRegion target, long offset, RemoteBuffer stamp, SendFlags flags) {
        Flight flight = building(id);
        if (flight.writes) {
            stampTarget = target;
            stamps[slot(held)] = stamp;
            stampOffsets[slot(held++)] = offset;
            flight.heldStamps++;
        } else {
            read(id, target, offset, Long.BYTES, stamp, 0, flags);
        }
    }

    /** A write's own completion shows that it has landed. */
    @Override
    public void confirm(long id, MemoryRegion target, long offset, RemoteBuffer source, long sourceOffset) {
        if (!building(id).writes) {
            Link.super.confirm(id, target, offset, source, sourceOffset);
        }
    }

    @Override
    public void writeHeartbeat(long id, MemoryRegion source, long offset, RemoteBuffer page) {
        lifeline.beat();
    }

    @Override
    public void post() {
        postFor(flights[slot(posted++)]);
    }

    private void postFor(Flight flight) {
        flight.outstanding = batch.size();
        batch.post();
        batch.disown();
    }

    @Override
    public void onCompletion(CompletionHandler handler) {
        pair.onCompletion(handler);
    }

    @Override
    public long complete(Completion completion) {
        Flight flight = flights[slot(completion.id())];
        flight.outstanding--;
        try {
            Completion _ = completion.requireSuccess();
        } catch (RequestFailedException failure) {
            flight.failure = requireNonNullElse(flight.failure, failure);
        }
        while (released < posted && tryRelease(flights[slot(released)])) {
            released++;
        }
        for (; done < released && hasSucceeded(flights[slot(done)]); done++) {
            lastDoneId = flights[slot(done)].id;
            flights[slot(done)].writes = false;
        }
        return lastDoneId;
    }

    private static boolean hasSucceeded(Flight flight) {
        return flight.outstanding == 0 && flight.failure == null;
    }

    /** Posts the reads that the batch at {@link #released} holds back. Returns false if they must still wait. */
    private boolean tryRelease(Flight flight) {
        if (flight.heldStamps == 0) {
            return true;
        }
        if (!hasSucceeded(flight)) {
            return false;
        }
        for (; flight.heldStamps > 0; flight.heldStamps--) {
            int at = slot(firstHeld++);
            batch.read(
                    released,
                    requireNonNull(stampTarget),
                    stampOffsets[at],
                    Long.BYTES,
                    server,
                    requireNonNull(stamps[at]),
                    0);
        }
        postFor(flight);
        return true;
    }

    @Override
    public void throwIfFailed() {
        RuntimeException failure = done < posted ? flights[slot(done)].failure : null;
        if (failure != null) {
            throw failure;
        }
    }

    @Override
    public void close() {
        try (Lifeline _ = lifeline;
                Destination _ = server) {
            pair.close();
        }
    }
}
