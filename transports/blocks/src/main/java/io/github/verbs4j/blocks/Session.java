package io.github.verbs4j.blocks;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.internal.support.Deadline;
import java.lang.foreign.MemorySegment;
import java.time.Duration;

/** The server's end of one connection. No request is ever posted on it: the device serves the client alone. */
final class Session implements AutoCloseable {
    final RcQueuePair pair;
    final MemoryRegion board;

    private final MemorySegment notes;
    private final Duration patience;
    private long lastBeat;
    private Deadline nextBeat;

    Session(RcQueuePair pair, MemoryRegion board, Duration peerTimeout) {
        this.pair = pair;
        this.board = board;
        notes = board.segment();
        patience = peerTimeout.multipliedBy(2);
        nextBeat = Deadline.after(patience);
    }

    /** Whether the client may have seen this stamp, and be about to write. */
    boolean isPuttingTo(Stamp stamp) {
        try {
            return notes.get(JAVA_BYTE, Board.flagOf(stamp)) != 0;
        } catch (IllegalStateException closed) {
            return true;
        }
    }

    /** Whether the heartbeat has stopped. For one thread. */
    boolean hasFallenSilent() {
        try {
            long beat = notes.get(Board.WORD, Board.HEARTBEAT);
            if (beat != lastBeat) {
                lastBeat = beat;
                nextBeat = Deadline.after(patience);
            }
            return nextBeat.remainingNanos() < 0;
        } catch (IllegalStateException closed) {
            return true;
        }
    }

    /** When it returns, the device carries out no more of the client's requests. */
    @Override
    public void close() {
        try (MemoryRegion _ = board) {
            pair.close();
        }
    }
}
