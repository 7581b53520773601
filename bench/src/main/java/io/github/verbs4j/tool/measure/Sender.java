package io.github.verbs4j.tool.measure;

import io.github.verbs4j.SendFlags;
import java.util.Arrays;

/** Posts one size's requests, and counts them off as they complete. */
final class Sender {
    private final Station station;
    private final int size;
    private final int depth;
    private final int postList;
    private final int signalPeriod;
    private final boolean fetches;
    private final Rotation local;
    private final Rotation remote;
    private final SendFlags signalled;
    private final SendFlags unsignalled;
    private final long[] posted;
    private final long[] completed;
    private final long[] nextSignal;
    private long limit;
    private long totalPosted;
    private long totalCompleted;

    Sender(Station station, int size) {
        this.station = station;
        this.size = size;
        depth = station.tuning.sendDepth();
        postList = station.tuning.postList();
        signalPeriod = station.tuning.signalPeriod();
        fetches = station.workload.verb().fetches();
        local = fetches ? station.buffers.inSink(size) : station.buffers.inSource(size);
        remote = fetches ? station.buffers.inSource(size) : station.buffers.inSink(size);
        signalled = !fetches && size <= station.inline() ? SendFlags.INLINE : SendFlags.NONE;
        unsignalled = signalled.with(SendFlags.UNSIGNALLED);
        posted = new long[station.lanes.length];
        completed = new long[posted.length];
        nextSignal = new long[posted.length];
        Arrays.fill(nextSignal, signalPeriod);
        limit = station.workload.posts(station.client) ? station.workload.limit() : 0;
    }

    boolean hasRoom(int lane) {
        return posted[lane] < limit && posted[lane] - completed[lane] + postList <= depth;
    }

    void fill() {
        for (int lane = 0; lane < posted.length; lane++) {
            while (hasRoom(lane)) {
                post(lane);
            }
        }
    }

    void post(int index) {
        Lane lane = station.lanes[index];
        long base = fetches ? station.buffers.sink(index) : station.buffers.source(index);
        for (int i = 0; i < postList; i++) {
            long message = posted[index]++;
            SendFlags flags = unsignalled;
            if (posted[index] == nextSignal[index] || posted[index] == limit) {
                nextSignal[index] += signalPeriod;
                flags = signalled;
            }
            lane.request()
                    .add(
                            Ids.ofSend(index, message),
                            message,
                            base + local.offset(message),
                            remote.offset(message),
                            size,
                            flags);
        }
        lane.batch().post();
        totalPosted += postList;
    }

    /** A completion also stands for the unsignalled requests before it. */
    void complete(long id) {
        int lane = Ids.lane(id);
        long through = Ids.number(id) + 1;
        if (fetches && station.payloads != null) {
            check(station.payloads, lane, through);
        }
        totalCompleted += through - completed[lane];
        completed[lane] = through;
    }

    private void check(Payloads payloads, int lane, long through) {
        for (long message = completed[lane]; message < through; message++) {
            long offset = station.buffers.sink(lane) + local.offset(message);
            if (station.workload.verb() == Verb.ATOMIC) {
                payloads.checkFetched(offset, message);
            } else {
                payloads.check(offset, size, message);
            }
        }
    }

    /** Ends a timed run with as many requests on every queue pair, and a signalled one last. */
    void windDown() {
        if (limit == Long.MAX_VALUE) {
            long most = 0;
            for (long count : posted) {
                most = Math.max(most, count);
            }
            limit = most + postList;
        }
    }

    boolean isDone() {
        return limit != Long.MAX_VALUE && totalCompleted == limit * posted.length;
    }

    long posted() {
        return totalPosted;
    }

    long completed() {
        return totalCompleted;
    }
}
