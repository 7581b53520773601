package io.github.verbs4j.tool.measure;

import io.github.verbs4j.SendFlags;
import java.util.Arrays;

/** Posts one size's requests, and counts them off as they complete. */
final class Sender {
    private final Station station;
    private final int length;
    private final Throttle throttle;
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
    private boolean restrained;
    private int turn;
    private long limit;
    private long totalPosted;
    private long totalCompleted;

    /** It posts {@code limit} messages on each queue pair. */
    Sender(Station station, int size, long limit) {
        this.station = station;
        this.limit = limit;
        length = station.workload.length(size);
        throttle = new Throttle(station.tuning.pace(), size);
        restrained = limit > 0 && (throttle.isLimiting() || station.credits != null);
        depth = station.tuning.sendDepth();
        postList = station.tuning.postList();
        signalPeriod = station.tuning.signalPeriod();
        fetches = station.workload.verb().fetches();
        local = fetches ? station.buffers.inSink(size) : station.buffers.inSource(size);
        remote = fetches ? station.buffers.inSource(size) : station.buffers.inSink(size);
        signalled = !fetches && length <= station.inline() ? SendFlags.INLINE : SendFlags.NONE;
        unsignalled = signalled.with(SendFlags.UNSIGNALLED);
        posted = new long[station.lanes.length];
        completed = new long[posted.length];
        nextSignal = new long[posted.length];
        Arrays.fill(nextSignal, signalPeriod);
    }

    boolean hasRoom(int lane) {
        return posted[lane] < limit && posted[lane] - completed[lane] + postList <= depth;
    }

    /** Whether anything but its queues' depth holds it back. */
    boolean isRestrained() {
        return restrained;
    }

    void fill(long now) {
        if (restrained) {
            fillInTurn(now);
            return;
        }
        for (int lane = 0; lane < posted.length; lane++) {
            while (hasRoom(lane)) {
                post(lane);
            }
        }
    }

    /** The queue pairs share each burst, and the next burst starts where this one ended. */
    private void fillInTurn(long now) {
        for (int idle = 0; idle < posted.length && throttle.allows(totalPosted, now); ) {
            idle = postIfAllowed(turn, now) ? 0 : idle + 1;
            turn = turn + 1 == posted.length ? 0 : turn + 1;
        }
    }

    boolean postIfAllowed(int lane, long now) {
        boolean allowed = hasRoom(lane)
                && (station.credits == null || station.credits.allow(lane, posted[lane], postList))
                && throttle.allows(totalPosted, now);
        if (allowed) {
            post(lane);
        }
        return allowed;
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
                            length,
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
                payloads.check(offset, length, message);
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
            restrained = false;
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
