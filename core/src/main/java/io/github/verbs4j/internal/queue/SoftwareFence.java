package io.github.verbs4j.internal.queue;

import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.RequestWriter;
import io.github.verbs4j.internal.path.Requests;
import io.github.verbs4j.internal.path.StagingWriter;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Signal;
import java.time.Duration;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Carries out the fences that soft-RoCE and soft-iWARP cannot. A fenced request, and every request after it, stays here
 * until the reads and atomics before it have completed, and then goes to the provider with no fence.
 *
 * <p>The caller need not poll for that to happen: it may be waiting for the peer's answer on another completion queue.
 * So while requests are deferred, a timer collects completions. The fields are under the queue's guard.
 */
final class SoftwareFence extends StagingWriter {
    private final SubmissionQueue queue;
    private final Ledger ledger;
    private final Poller poller;
    private final RequestWriter provider;

    private @Nullable DeferredRequest first;
    private @Nullable DeferredRequest last;

    /** The position in the ledger after the last read or atomic that the provider has. */
    private long fetchesEnd;

    private boolean timerRuns;
    private long timerNanos = Signal.NO_RETRY;

    SoftwareFence(SubmissionQueue queue, Poller poller, RequestWriter provider) {
        this.queue = queue;
        this.poller = poller;
        this.provider = provider;
        ledger = queue.ledger;
    }

    @Override
    public int post(Requests requests, long firstId) {
        long position = ledger.head - requests.count;
        postWhatIsReady();
        if (first != null || hasFence(requests)) {
            defer(requests, firstId, position);
            postWhatIsReady();
            return 0;
        }
        provider.accepted = 0;
        try {
            return give(requests, firstId, position);
        } finally {
            accepted = provider.accepted;
        }
    }

    private boolean hasFence(Requests requests) {
        for (int index = 0; index < requests.count; index++) {
            if (isFenced(requests, index)) {
                return true;
            }
        }
        return false;
    }

    private boolean isFenced(Requests requests, int index) {
        long header = requests.words[headerOf(index)];
        return (Requests.flags(header) & Requests.FENCE) != 0 && !provider.canFence(RequestId.opcode(header));
    }

    /** Takes all the requests, or after an {@link Error} none. */
    private void defer(Requests requests, long firstId, long position) {
        DeferredRequest head = null;
        DeferredRequest tail = null;
        for (int index = requests.count - 1; index >= 0; index--) {
            DeferredRequest copy = new DeferredRequest(
                    requests,
                    index,
                    position + index,
                    firstId + index * RequestId.NEXT_TICKET,
                    isFenced(requests, index));
            copy.next = head;
            head = copy;
            tail = tail == null ? copy : tail;
        }
        if (!timerRuns) {
            startTimer();
        }
        if (first == null || last == null) {
            first = head;
        } else {
            last.next = head;
        }
        last = tail;
        accepted = requests.count;
    }

    /** Posts to the provider. The last read or atomic is signalled, so that a later fence learns when it is done. */
    private int give(Requests requests, long firstId, long position) {
        int fetches = requests.count;
        while (fetches > 0 && !Opcode.fetches(RequestId.opcode(requests.words[headerOf(fetches - 1)]))) {
            fetches--;
        }
        if (fetches > 0) {
            requests.words[headerOf(fetches - 1)] = Requests.withSignal(requests.words[headerOf(fetches - 1)]);
        }
        try {
            return provider.post(requests, firstId);
        } finally {
            if (fetches > 0 && provider.accepted >= fetches) {
                fetchesEnd = position + fetches;
            }
        }
    }

    private static int headerOf(int index) {
        return index * Requests.SEND_WORDS + Requests.HEADER;
    }

    /** A request that the provider refuses stays first, and is tried again until its queue fails or closes. */
    private void postWhatIsReady() {
        // A reset or a failure has flushed these.
        while (first != null && first.position < ledger.tail) {
            first = first.next;
        }
        for (DeferredRequest request = first; request != null && isReady(request); request = first) {
            provider.accepted = 0;
            try {
                int _ = give(request, request.id, request.position);
            } finally {
                first = provider.accepted == 0 ? request : request.next;
            }
            if (provider.accepted == 0) {
                return;
            }
            timerNanos = Signal.NO_RETRY;
        }
    }

    private boolean isReady(DeferredRequest request) {
        return !ledger.hasFailed() && (!request.fenced || ledger.tail >= fetchesEnd);
    }

    private void startTimer() {
        timerNanos = Signal.retryAfter(timerNanos);
        Future<?> _ =
                Background.after(Duration.ofNanos(timerNanos), () -> poller.collectAndFlushIf(queue, this::advance));
        timerRuns = true;
    }

    /**
     * One step of the timer. Returns whether the deferred requests are to be flushed now: the connection has failed,
     * and the provider has ended all that it was given. siw would never end requests that it got after that.
     */
    private boolean advance() {
        if (queue.isRefusing()) {
            // It is being reset or closed, or its device has failed, each of which flushes it.
            first = null;
        }
        postWhatIsReady();
        timerRuns = false;
        DeferredRequest waiting = first;
        if (waiting == null) {
            last = null;
            timerNanos = Signal.NO_RETRY;
            return false;
        }
        startTimer();
        return ledger.hasFailed() && waiting.position == ledger.tail && written == 0;
    }

    @Override
    public void admit(int capacity) {
        super.admit(capacity);
        provider.admit(capacity);
    }

    @Override
    public void reset() {
        provider.reset();
    }

    @Override
    public void close() {
        provider.close();
    }
}
