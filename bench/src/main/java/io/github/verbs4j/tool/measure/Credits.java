package io.github.verbs4j.tool.measure;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.address.Transport;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/**
 * perftest's flow control for send_bw on iWARP, where a send that finds no receive ends the connection. Now and then a
 * receiver writes its count of messages into the sender's memory, and the sender stays less than a queue ahead of it.
 */
public final class Credits {
    private static final VarHandle COUNT = JAVA_INT.varHandle();

    /** For each queue pair there are two counts: the peer's, and after it the one that is being written to the peer. */
    private final MemoryRegion region;

    private final MemorySegment counts;
    private final int window;
    private final int period;
    private final RcQueuePair[] pairs;
    private final RemoteBuffer[] peers;
    private final boolean[] writing;
    private final long[] received;
    private final long[] reported;

    Credits(ProtectionDomain domain, int lanes, Tuning tuning) {
        region = domain.allocate(theirs(lanes), Access.REMOTE_WRITE);
        counts = region.segment();
        window = tuning.receiveDepth();
        period = period(tuning);
        pairs = new RcQueuePair[lanes];
        peers = new RemoteBuffer[lanes];
        writing = new boolean[lanes];
        received = new long[lanes];
        reported = new long[lanes];
    }

    public static boolean areNeeded(Site site, Workload workload) {
        return workload.benchmark() == Benchmark.SEND_BW && site.transport() == Transport.IWARP;
    }

    /** Whether a post fits beside the messages that the receiver has yet to report. If not, both wait for ever. */
    public static boolean canFlow(Tuning tuning) {
        return tuning.postList() + period(tuning) <= tuning.receiveDepth();
    }

    private static int period(Tuning tuning) {
        return Math.max(1, tuning.receiveDepth() / 3);
    }

    private static long theirs(int lane) {
        return 2L * Integer.BYTES * lane;
    }

    RemoteBuffer exposed(int lane) {
        return region.remoteBuffer().slice(theirs(lane), Integer.BYTES);
    }

    void aim(int lane, RcQueuePair pair, RemoteBuffer peer) {
        pairs[lane] = pair;
        peers[lane] = peer;
    }

    /** Each size counts from nothing. */
    void reset() {
        for (int lane = 0; lane < pairs.length; lane++) {
            COUNT.setVolatile(counts, theirs(lane), 0);
            received[lane] = 0;
            reported[lane] = 0;
        }
    }

    /** Whether the peer has receives for {@code more} messages after those that were posted. */
    boolean allow(int lane, long posted, int more) {
        int unreported = (int) posted - (int) COUNT.getAcquire(counts, theirs(lane));
        // A count that is ahead of the sends is the size before's, which came late.
        return (unreported < 0 ? posted : unreported) + more < window;
    }

    /** A receive has been used and replaced. */
    void count(int lane) {
        received[lane]++;
        report(lane);
    }

    /** The write of a count has completed. */
    void complete(int lane) {
        writing[lane] = false;
        report(lane);
    }

    private void report(int lane) {
        if (!writing[lane] && received[lane] - reported[lane] >= period) {
            long ours = theirs(lane) + Integer.BYTES;
            reported[lane] = received[lane];
            writing[lane] = true;
            counts.set(JAVA_INT, ours, (int) received[lane]);
            pairs[lane].write(Ids.ofCredit(lane), region, ours, Integer.BYTES, peers[lane], 0);
        }
    }
}
