package io.github.verbs4j.tool.measure;

import io.github.verbs4j.Completion;
import io.github.verbs4j.tool.exchange.PeerFailure;
import org.jspecify.annotations.Nullable;

/** Counts one size's incoming messages, and has the receives that they use posted again. */
final class Receiver {
    private final BenchmarkEnd end;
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
    Receiver(BenchmarkEnd end, int size, long limit) {
        this.end = end;
        this.size = size;
        Workload workload = end.workload;
        header = workload.header();
        length = header + workload.length(size);
        received = new long[workload.queuePairs()];
        expected = limit == Long.MAX_VALUE ? limit : limit * received.length;
        ordered = workload.service().keepsOrder() && (!end.tuning.sharedReceives() || received.length == 1);
        echoes = workload.echoes();
        payloads = workload.verb() == Verb.SEND ? end.payloads : null;
        for (int index = 0; index < end.receives.size(); index++) {
            takeOver(index, end.receives.get(index));
        }
    }

    /** A size starts with a full queue, which its credits count on. */
    private void takeOver(int index, ReceiveBuffers buffers) {
        buffers.flush();
        buffers.handler = completion -> complete(index, buffers, completion);
    }

    private void complete(int index, ReceiveBuffers buffers, Completion completion) {
        Loop.requireSuccess(completion);
        if (hasLength(completion.byteCount()) && !(echoes && end.isEcho(completion, buffers.offsetOf(completion)))) {
            long message = received[index]++;
            if (payloads != null) {
                long offset = buffers.offsetOf(completion) + header;
                payloads.check(offset, size, ordered ? message : payloads.variantAt(offset));
            }
            total++;
        }
        int reposted = buffers.repost(completion);
        if (end.credits != null) {
            end.credits.count(index, reposted);
        }
    }

    /** A flow rule may let in frames that are not the test's, which are passed over. */
    private boolean hasLength(int actual) {
        if (actual != length && !end.workload.benchmark().isRaw()) {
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
