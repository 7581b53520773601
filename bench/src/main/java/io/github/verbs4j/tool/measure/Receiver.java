package io.github.verbs4j.tool.measure;

import io.github.verbs4j.Completion;
import io.github.verbs4j.tool.exchange.PeerFailure;
import org.jspecify.annotations.Nullable;

/** Counts one size's incoming messages, and replaces each receive that they use. */
final class Receiver {
    private final Station station;
    private final int size;
    private final int header;
    private final int length;
    private final long expected;
    private final boolean ordered;
    private final boolean echoes;
    private final @Nullable Payloads payloads;
    private final long[] received;
    private long total;

    /** It expects {@code limit} messages for each queue pair. */
    Receiver(Station station, int size, long limit) {
        this.station = station;
        this.size = size;
        Workload workload = station.workload;
        header = workload.header();
        length = header + workload.length(size);
        received = new long[workload.queuePairs()];
        expected = limit == Long.MAX_VALUE ? limit : limit * received.length;
        ordered = workload.service().isReliable() && (!station.tuning.sharedReceives() || received.length == 1);
        echoes = workload.echoes();
        payloads = workload.verb() == Verb.SEND ? station.payloads : null;
    }

    void complete(Completion completion) {
        long id = completion.id();
        if (hasLength(completion.byteCount()) && !(echoes && station.isEcho(completion))) {
            long message = received[Ids.lane(id)]++;
            if (payloads != null) {
                long offset = station.receiveOffset(id) + header;
                payloads.check(offset, size, ordered ? message : payloads.variantAt(offset));
            }
            total++;
        }
        station.postReceive(id);
        if (station.credits != null) {
            station.credits.count(Ids.lane(id));
        }
    }

    /** A flow rule may let in frames that are not the test's, which are passed over. */
    private boolean hasLength(int actual) {
        if (actual != length && !station.workload.benchmark().isRaw()) {
            throw new PeerFailure("The peer sent a message of " + (actual - header) + " bytes, not " + size
                    + ". Give both ends the same -s.");
        }
        return actual == length;
    }

    boolean isDone() {
        return total >= expected;
    }

    long received() {
        return total;
    }
}
