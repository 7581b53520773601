package io.github.verbs4j.tool.measure;

import io.github.verbs4j.tool.exchange.PeerFailure;

/** Counts one size's incoming sends, and replaces each receive that they use. */
final class Receiver {
    private final Station station;
    private final int size;
    private final int header;
    private final long expected;
    private final boolean ordered;
    private final long[] received;
    private long total;

    Receiver(Station station, int size) {
        this.station = station;
        this.size = size;
        Workload workload = station.workload;
        header = workload.header();
        received = new long[workload.queuePairs()];
        long all = workload.isTimed() ? Long.MAX_VALUE : workload.limit() * received.length;
        expected = workload.receives(station.client) ? all : 0;
        ordered = workload.service() == Service.RC && (!station.tuning.sharedReceives() || received.length == 1);
    }

    void complete(long id, int length) {
        if (length != header + size) {
            throw new PeerFailure("The peer sent a message of " + (length - header) + " bytes, not " + size
                    + ". Give both ends the same -s.");
        }
        long message = received[Ids.lane(id)]++;
        Payloads payloads = station.payloads;
        if (payloads != null) {
            long offset = station.receiveOffset(id) + header;
            payloads.check(offset, size, ordered ? message : payloads.variantAt(offset));
        }
        total++;
        station.postReceive(id);
    }

    boolean isDone() {
        return total >= expected;
    }

    long received() {
        return total;
    }
}
