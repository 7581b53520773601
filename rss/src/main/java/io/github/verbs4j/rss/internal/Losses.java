package io.github.verbs4j.rss.internal;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Supplier;

/**
 * Works out what the device dropped before it reached a buffer: the frames that the group's rules matched, less those
 * that arrived. No adapter tells which queue they were for. But a ring knows whether it has ever been short of buffers,
 * and one that has not has lost nothing.
 */
public final class Losses {
    private final List<ReceiveRing> rings;
    private final Supplier<OptionalLong> matched;

    /**
     * The most by which the matches have exceeded the successful receives. Frames that arrive during a reading make it
     * too low, never too high, so the highest so far is the best.
     */
    private long missing;

    public Losses(List<ReceiveRing> rings, Supplier<OptionalLong> matched) {
        this.rings = rings;
        this.matched = matched;
    }

    public synchronized OptionalLong ofGroup() {
        OptionalLong frames = readMatched();
        long received = rings.stream().mapToLong(ReceiveRing::received).sum();
        if (frames.isEmpty()) {
            return suspects() == 0 ? OptionalLong.of(0) : OptionalLong.empty();
        }
        missing = Math.max(missing, frames.getAsLong() - received);
        // A queue counts the frames that failed their receives itself.
        long lengthErrors = rings.stream().mapToLong(ring -> ring.lengthErrors).sum();
        return OptionalLong.of(Math.max(0, missing - lengthErrors));
    }

    /** What one of a ring's queues has lost. */
    public OptionalLong of(ReceiveRing ring) {
        long _ = ring.received();
        if (!ring.mayHaveLost) {
            return OptionalLong.of(0);
        }
        OptionalLong all = ofGroup();
        return all.orElse(-1) == 0 || suspects() == 1 ? all : OptionalLong.empty();
    }

    /** How many queues may have lost something. */
    private int suspects() {
        return rings.stream()
                .filter(ring -> ring.mayHaveLost)
                .mapToInt(ring -> ring.inboxes.size())
                .sum();
    }

    private OptionalLong readMatched() {
        try {
            return matched.get();
        } catch (VerbsException | ResourceClosedException gone) {
            return OptionalLong.empty();
        }
    }
}
