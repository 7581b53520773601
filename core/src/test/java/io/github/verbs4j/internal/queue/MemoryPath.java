package io.github.verbs4j.internal.queue;

import io.github.verbs4j.internal.path.CompletionSource;
import io.github.verbs4j.internal.path.Completions;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.RequestWriter;
import io.github.verbs4j.internal.path.Requests;
import io.github.verbs4j.internal.path.StagingWriter;
import io.github.verbs4j.internal.support.Errno;
import java.util.Deque;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ConcurrentLinkedQueue;

/** A data path with no device: it keeps what is posted, and a test says when and how each request completes. */
final class MemoryPath extends CompletionSource {
    /** The native ids of the requests that it has accepted and not completed, oldest first. */
    final Deque<Long> accepted = new ConcurrentLinkedDeque<>();

    /** Whether a request succeeds within its post, as on a device that overtakes the poster. */
    boolean completesAtOnce;

    /** How many more requests it accepts. */
    int room = Integer.MAX_VALUE;

    /** Runs at the end of each post and poll, and may throw. */
    Runnable afterwards = () -> {};

    int polls;

    private final Queue<long[]> completed = new ConcurrentLinkedQueue<>();

    void complete(long id, int status) {
        accepted.remove(id);
        completed.add(new long[] {id, status});
    }

    void succeed(long id) {
        complete(id, Completions.SUCCESS);
    }

    @Override
    public int poll(Completions into, int limit) {
        polls++;
        for (int given = 0; given < limit && !completed.isEmpty(); given++) {
            long[] next = completed.remove();
            into.words[into.filled + Completions.ID] = next[0];
            into.words[into.filled + Completions.STATUS] = next[1];
            into.filled += into.stride;
        }
        afterwards.run();
        return 0;
    }

    @Override
    public int arm(boolean solicitedOnly, int events) {
        return 0;
    }

    @Override
    public int resize(int capacity) {
        return 0;
    }

    @Override
    public RequestWriter writerFor(NativeQueue queue) {
        return new StagingWriter() {
            @Override
            public int post(Requests requests, long firstId) {
                for (; accepted < requests.count && room > 0; room--) {
                    long id = idOf(queue.kind(), requests, accepted++, firstId);
                    MemoryPath.this.accepted.add(id);
                    if (completesAtOnce) {
                        succeed(id);
                    }
                }
                afterwards.run();
                return accepted == requests.count ? 0 : Errno.ENOMEM.value();
            }

            @Override
            public void close() {}
        };
    }

    private static long idOf(NativeQueue.Kind kind, Requests requests, int index, long firstId) {
        long id = firstId + index * RequestId.NEXT_TICKET;
        return switch (kind) {
            case SENDS -> Requests.sendId(id, requests.words[index * Requests.SEND_WORDS + Requests.HEADER]);
            case SHARED_RECEIVES -> requests.words[index * Requests.RECEIVE_WORDS + Requests.OWN_ID];
            default -> id;
        };
    }
}
