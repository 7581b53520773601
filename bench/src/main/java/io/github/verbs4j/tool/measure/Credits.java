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
    /** The id of a write of a count. No message has this number. */
    static final long REQUEST_ID = -1;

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

    Credits(ProtectionDomain domain, int queuePairs, Tuning tuning) {
        region = domain.allocate(theirs(queuePairs), Access.REMOTE_WRITE);
        counts = region.segment();
        window = tuning.receiveDepth();
        period = period(tuning);
        pairs = new RcQueuePair[queuePairs];
        peers = new RemoteBuffer[queuePairs];
        writing = new boolean[queuePairs];
        received = new long[queuePairs];
        reported = new long[queuePairs];
    }

    public static boolean areNeeded(Site site, Workload workload) {
        return workload.benchmark() == Benchmark.SEND_BW && site.transport() == Transport.IWARP;
    }

    /** Whether a post fits beside the messages that the receiver has yet to report. If not, both wait for ever. */
    public static boolean canFlow(Tuning tuning) {
        return tuning.postList() + period(tuning) + tuning.receivePostList() - 1 <= tuning.receiveDepth();
    }

    private static int period(Tuning tuning) {
        return Math.max(1, tuning.receiveDepth() / 3);
    }

    private static long theirs(int index) {
        return 2L * Integer.BYTES * index;
    }

    RemoteBuffer exposed(int index) {
        return region.remoteBuffer().slice(theirs(index), Integer.BYTES);
    }

    void setTarget(int index, RcQueuePair pair, RemoteBuffer peer) {
        pairs[index] = pair;
        peers[index] = peer;
    }

    /** Each size counts from nothing. */
    void reset() {
        for (int index = 0; index < pairs.length; index++) {
            COUNT.setVolatile(counts, theirs(index), 0);
            received[index] = 0;
            reported[index] = 0;
        }
    }

    /** Whether the peer has receives for {@code more} messages after those that were posted. */
    boolean allow(int index, long posted, int more) {
        int unreported = (int) posted - (int) COUNT.getAcquire(counts, theirs(index));
        // A count that is ahead of the sends came late, and belongs to the previous size.
        return (unreported < 0 ? posted : unreported) + more < window;
    }

    /** So many receives have been used and posted again. */
    void count(int index, int receives) {
        received[index] += receives;
        report(index);
    }

    /** The write of a count has completed. */
    void complete(int index) {
        writing[index] = false;
        report(index);
    }

    private void report(int index) {
        if (!writing[index] && received[index] - reported[index] >= period) {
            long ours = theirs(index) + Integer.BYTES;
            reported[index] = received[index];
            writing[index] = true;
            counts.set(JAVA_INT, ours, (int) received[index]);
            pairs[index].write(REQUEST_ID, region, ours, Integer.BYTES, peers[index], 0);
        }
    }
}
