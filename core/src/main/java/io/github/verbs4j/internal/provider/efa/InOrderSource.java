package io.github.verbs4j.internal.provider.efa;

import io.github.verbs4j.internal.path.CompletionSource;
import io.github.verbs4j.internal.path.Completions;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.RequestWriter;
import io.github.verbs4j.internal.path.Requests;
import io.github.verbs4j.internal.support.LongMap;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Makes EFA's UD queue pairs keep the rule that a completion stands for the unsignalled requests before it. The device
 * refuses unsignalled sends, and completes a queue's requests in any order. SRD's completions pass as they come.
 */
final class InOrderSource extends LayeredSource {
    private final Completions polled = new Completions(MAX_POLL, Completions.PLAIN_WORDS) {};
    private final LongMap<OrderedQueue> queues = new LongMap<>();

    /** Where the next completion to sort is in {@link #polled}. */
    private int sorted;

    /** The queue that the last completion was sorted into, which may have some to give. */
    private @Nullable OrderedQueue giving;

    InOrderSource(CompletionSource provider) {
        super(provider);
    }

    /** Each step ends with plain stores, so that after an {@link Error} the next call goes on from there. */
    @Override
    public int poll(Completions into, int limit) {
        if (queues.size() == 0 && sorted == polled.filled) {
            return below.poll(into, limit);
        }
        int end = into.filled + limit * into.stride;
        while (into.filled != end) {
            if (giving != null && giving.giveNext(into)) {
                continue;
            }
            if (sorted != polled.filled) {
                sortNext(into);
                continue;
            }
            sorted = 0;
            polled.filled = 0;
            int result = below.poll(polled, (end - into.filled) / into.stride);
            if (polled.filled == 0) {
                return result;
            }
        }
        return limit == 0 ? below.poll(polled, 0) : 0;
    }

    private void sortNext(Completions into) {
        long id = polled.words[sorted + Completions.ID];
        int pair = Requests.upper(polled.words[sorted + Completions.IMMEDIATE]);
        OrderedQueue queue = queues.get(keyOf(pair, RequestId.opcode(id) == Opcode.RECEIVE));
        if (queue != null && queue.awaits(id)) {
            queue.keep(RequestId.ticket(id));
            giving = queue;
        } else {
            // It is SRD's, or of a queue that has closed.
            System.arraycopy(polled.words, sorted, into.words, into.filled, into.stride);
            into.filled += into.stride;
        }
        sorted += polled.stride;
    }

    private static long keyOf(int pair, boolean receives) {
        return Requests.pair(pair, receives ? 1 : 2);
    }

    @Override
    public RequestWriter writerFor(NativeQueue target) {
        RequestWriter writer = below.writerFor(target);
        boolean receives = target.kind() == NativeQueue.Kind.RECEIVES;
        if (!receives && target.kind() != NativeQueue.Kind.SENDS) {
            return writer;
        }
        long key = keyOf(target.queuePairNumber(), receives);
        OrderedQueue queue =
                new OrderedQueue(writer, key, !receives, target.limits().depth());
        queues.put(key, queue);
        return queue;
    }

    /** Signals every request of one queue, and keeps each completion until those before it have been given. */
    private final class OrderedQueue extends RequestWriter {
        private final RequestWriter writer;
        private final long key;
        private final boolean sends;
        private final int mask;
        private final long[] kept;
        private final boolean[] isKept;

        /** The poster's: its ledger's tag. */
        private volatile int tag;

        /** The poller's: the ticket to give next. */
        private int next;

        OrderedQueue(RequestWriter writer, long key, boolean sends, int depth) {
            this.writer = writer;
            this.key = key;
            this.sends = sends;
            mask = Integer.highestOneBit(2 * Math.max(1, depth) - 1) - 1;
            kept = new long[(mask + 1) * polled.stride];
            isKept = new boolean[mask + 1];
        }

        @Override
        public int post(Requests requests, long firstId) {
            tag = RequestId.tag(firstId);
            for (int i = 0; sends && i < requests.count; i++) {
                requests.words[i * Requests.SEND_WORDS + Requests.HEADER] |= Requests.SIGNALED << Requests.FLAGS_SHIFT;
            }
            writer.accepted = 0;
            try {
                return writer.post(requests, firstId);
            } finally {
                accepted = writer.accepted;
            }
        }

        boolean awaits(long id) {
            return RequestId.tag(id) == tag && Integer.compareUnsigned(RequestId.ticket(id) - next, mask) <= 0;
        }

        void keep(int ticket) {
            System.arraycopy(polled.words, sorted, kept, (ticket & mask) * polled.stride, polled.stride);
            isKept[ticket & mask] = true;
        }

        boolean giveNext(Completions into) {
            int slot = next & mask;
            if (!isKept[slot]) {
                return false;
            }
            System.arraycopy(kept, slot * into.stride, into.words, into.filled, into.stride);
            into.filled += into.stride;
            isKept[slot] = false;
            next++;
            return true;
        }

        @Override
        public void admit(int capacity) {
            writer.admit(capacity);
        }

        @Override
        public void reset() {
            Arrays.fill(isKept, false);
            writer.reset();
        }

        @Override
        public void close() {
            // Another queue pair may have been given this number already.
            if (equals(queues.get(key))) {
                queues.remove(key);
            }
            writer.close();
        }
    }
}
