package io.github.verbs4j.rss;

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
final class Losses {
    private final List<ReceiveRing> rings;
    private final Supplier<OptionalLong> matched;

    /** Frames that arrive during a reading make it too low, never too high. So the highest so far is the best. */
    private long lost;

    Losses(List<ReceiveRing> rings, Supplier<OptionalLong> matched) {
        this.rings = rings;
        this.matched = matched;
    }

    synchronized OptionalLong ofGroup() {
        OptionalLong frames = readMatched();
        long arrived = rings.stream().mapToLong(Losses::arrivals).sum();
        if (frames.isEmpty()) {
            return suspects() == 0 ? OptionalLong.of(0) : OptionalLong.empty();
        }
        lost = Math.max(lost, frames.getAsLong() - arrived);
        return OptionalLong.of(lost);
    }

    /** What one of a ring's queues has lost. */
    OptionalLong of(ReceiveRing ring) {
        arrivals(ring);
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

    /** Brings a ring's counts up to date, and returns how many packets have reached its buffers. */
    private static long arrivals(ReceiveRing ring) {
        long[] count = {0};
        ring.exclusively(() -> {
            for (Inbox inbox : ring.inboxes) {
                count[0] += inbox.added + inbox.dropped;
            }
        });
        return count[0];
    }
}
