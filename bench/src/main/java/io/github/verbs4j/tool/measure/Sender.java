package io.github.verbs4j.tool.measure;

import io.github.verbs4j.Completion;
import io.github.verbs4j.SendFlags;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Posts one size's requests, and counts them off as they complete. */
final class Sender {
    private final BenchmarkEnd end;
    private final int length;
    private final Throttle throttle;
    private final int depth;
    private final int postList;
    private final int signalPeriod;
    private final boolean fetches;
    private final boolean completesInOrder;
    private final Offsets local;
    private final Offsets remote;
    private final SendFlags signalled;
    private final SendFlags unsignalled;
    private final Poster[] posters;
    private final long[] posted;
    private final long[] completed;
    private final long[] nextSignal;
    private boolean restrained;
    private int turn;
    private long limit;
    private long totalPosted;
    private long totalCompleted;

    /** It posts {@code limit} messages on each queue pair. */
    Sender(BenchmarkEnd end, int size, long limit) {
        this.end = end;
        this.limit = limit;
        length = end.workload.length(size);
        throttle = new Throttle(end.tuning.pace(), size);
        restrained = limit > 0 && (throttle.isLimiting() || end.credits != null);
        depth = end.tuning.sendDepth();
        postList = end.tuning.postList();
        signalPeriod = end.tuning.signalPeriod();
        fetches = end.workload.verb().fetches();
        completesInOrder = end.workload.service() != Service.SRD;
        local = fetches ? end.buffers.inSink(size) : end.buffers.inSource(size);
        remote = fetches ? end.buffers.inSource(size) : end.buffers.inSink(size);
        signalled = !fetches && length <= end.inline() ? SendFlags.INLINE : SendFlags.NONE;
        unsignalled = signalled.with(SendFlags.UNSIGNALLED);
        posted = new long[end.workload.queuePairs()];
        completed = new long[posted.length];
        nextSignal = new long[posted.length];
        Arrays.fill(nextSignal, signalPeriod);
        posters = new Poster[limit > 0 ? posted.length : 0];
        Arrays.setAll(posters, index -> end.posters[index].create(signalled));
        IntStream.range(0, end.pairs.senders)
                .forEach(index -> end.pairs.all.get(index).onCompletion(done -> complete(index, done)));
    }

    boolean hasRoom(int index) {
        return posted[index] < limit && posted[index] - completed[index] + postList <= depth;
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
        for (int index = 0; index < posted.length; index++) {
            while (hasRoom(index)) {
                post(index);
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

    boolean postIfAllowed(int index, long now) {
        boolean allowed = hasRoom(index)
                && (end.credits == null || end.credits.allow(index, posted[index], postList))
                && throttle.allows(totalPosted, now);
        if (allowed) {
            post(index);
        }
        return allowed;
    }

    /** Posts one list of requests on a queue pair that {@linkplain #hasRoom has room}. */
    void post(int index) {
        Poster poster = posters[index];
        long base = fetches ? end.buffers.sink(index) : end.buffers.source(index);
        boolean signal = false;
        for (int i = 0; i < postList; i++) {
            long message = posted[index]++;
            signal = posted[index] == nextSignal[index] || posted[index] == limit;
            nextSignal[index] += signal ? signalPeriod : 0;
            SendFlags flags = signal ? signalled : unsignalled;
            if (!poster.request().add(message, base + local.offset(message), remote.offset(message), length, flags)) {
                throw new IllegalStateException("The send queue is full before its depth of " + depth);
            }
        }
        poster.doorbell().ring(signal);
        totalPosted += postList;
    }

    /**
     * A completion also stands for the unsignalled requests before it. On SRD there are none, and it is only counted.
     */
    private void complete(int index, Completion completion) {
        Loop.requireSuccess(completion);
        if (end.credits != null && completion.id() == Credits.REQUEST_ID) {
            end.credits.complete(index);
            return;
        }
        long through = (completesInOrder ? completion.id() : completed[index]) + 1;
        if (fetches && end.payloads != null) {
            check(end.payloads, index, through);
        }
        totalCompleted += through - completed[index];
        completed[index] = through;
    }

    private void check(Payloads payloads, int index, long through) {
        for (long message = completed[index]; message < through; message++) {
            long offset = end.buffers.sink(index) + local.offset(message);
            if (end.workload.verb() == Verb.ATOMIC) {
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
