package io.github.verbs4j.overhead;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.github.verbs4j.Access;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.address.RemoteBuffer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * What no binding can beat: C's own structs and calls from Java, with no check, guard or accounting. The library only
 * sets the queues up.
 */
final class BareCalls implements Workload {
    private static final MemorySegment MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    // In struct ibv_context.
    private static final long POLL_CQ = 96;
    private static final long POST_SEND = 208;
    private static final long POST_RECV = 216;

    // In struct ibv_send_wr, which starts as ibv_recv_wr does, and in the ibv_sge after it.
    private static final long NEXT = 8;
    private static final long SG_LIST = 16;
    private static final long NUM_SGE = 24;
    private static final long SEND_FLAGS = 32;
    private static final long REMOTE_ADDR = 40;
    private static final long RKEY = 48;
    private static final long ADDR = 128;
    private static final long LENGTH = 136;
    private static final long LKEY = 140;
    private static final long REQUEST_SIZE = 160;
    private static final int SIGNALED = 2;

    // In struct ibv_wc.
    private static final long STATUS = 8;
    private static final long COMPLETION_SIZE = 48;

    private static final long REQUESTS = allocate(BATCH * REQUEST_SIZE);
    private static final long COMPLETIONS = allocate(BATCH * COMPLETION_SIZE);
    private static final long REFUSED = allocate(Long.BYTES);

    private final int batch;
    private final boolean receiving;
    private final MemorySegment post;
    private final MemorySegment poll;
    private final long qp;
    private final long cq;
    private final long buffers;
    private final long queue;
    long sum;

    BareCalls(int batch, boolean receiving) {
        this.batch = batch;
        this.receiving = receiving;
        ProtectionDomain domain = Card.open();
        CompletionQueue completions =
                domain.context().completionQueue(2 * MESSAGES).create();
        RcQueuePair pair = Workload.looped(domain.rcQueuePair()
                .sendDepth(MESSAGES)
                .receiveDepth(MESSAGES)
                .maxInline(0)
                .completions(completions));
        RemoteBuffer region =
                domain.allocate(MESSAGES * SIZE, Access.REMOTE_WRITE).remoteBuffer();
        long context = domain.context().nativePointer().address();
        post = MemorySegment.ofAddress(MEMORY.get(JAVA_LONG_UNALIGNED, context + (receiving ? POST_RECV : POST_SEND)));
        poll = MemorySegment.ofAddress(MEMORY.get(JAVA_LONG_UNALIGNED, context + POLL_CQ));
        qp = pair.nativePointer().address();
        cq = completions.nativePointer().address();
        buffers = region.address();
        queue = Card.queue(pair.number());
        layOut(region.key());
        for (int first = 0; first < MESSAGES; first += batch) {
            post(first);
        }
    }

    private static long allocate(long size) {
        return Arena.global().allocate(size, 64).address();
    }

    /** On mlx5 a region's local key is its remote one. */
    private void layOut(int key) {
        for (int i = 0; i < batch; i++) {
            long request = REQUESTS + i * REQUEST_SIZE;
            MEMORY.set(JAVA_LONG_UNALIGNED, request + NEXT, i == batch - 1 ? 0 : request + REQUEST_SIZE);
            MEMORY.set(JAVA_LONG_UNALIGNED, request + SG_LIST, request + ADDR);
            MEMORY.set(JAVA_INT_UNALIGNED, request + NUM_SGE, 1);
            MEMORY.set(JAVA_INT_UNALIGNED, request + SEND_FLAGS, i == batch - 1 ? SIGNALED : 0);
            MEMORY.set(JAVA_INT_UNALIGNED, request + RKEY, key);
            MEMORY.set(JAVA_INT_UNALIGNED, request + LENGTH, SIZE);
            MEMORY.set(JAVA_INT_UNALIGNED, request + LKEY, key);
        }
    }

    private void post(long first) {
        for (int i = 0; i < batch; i++) {
            long request = REQUESTS + i * REQUEST_SIZE;
            long buffer = buffers + (first + i) * SIZE;
            MEMORY.set(JAVA_LONG_UNALIGNED, request, first + i);
            MEMORY.set(JAVA_LONG_UNALIGNED, request + ADDR, buffer);
            if (!receiving) {
                MEMORY.set(JAVA_LONG_UNALIGNED, request + REMOTE_ADDR, buffer);
            }
        }
        requireZero((int) Card.call(post, qp, REQUESTS, REFUSED));
    }

    private static void requireZero(int status) {
        if (status != 0) {
            throw new IllegalStateException("A bare call failed with " + status);
        }
    }

    @Override
    public void complete() {
        if (receiving) {
            Card.completeReceives(queue, MESSAGES);
        } else {
            Card.completeSends(queue);
        }
    }

    @Override
    public void run() {
        int expected = receiving ? batch : 1;
        for (int first = 0; first < MESSAGES; first += batch) {
            Workload.expect(expected, (int) Card.call(poll, cq, expected, COMPLETIONS));
            for (int i = 0; i < expected; i++) {
                requireZero(MEMORY.get(JAVA_INT_UNALIGNED, COMPLETIONS + i * COMPLETION_SIZE + STATUS));
                sum += MEMORY.get(JAVA_LONG_UNALIGNED, COMPLETIONS + i * COMPLETION_SIZE);
            }
            post(first);
        }
    }
}
