package io.github.verbs4j.safety;

import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_INIT;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPT_RC;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_ACCESS_FLAGS;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_PKEY_INDEX;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_PORT;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_STATE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.github.verbs4j.AsyncEvent;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.ConnectOptions;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.QueuePairState;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.bindings.FastPath;
import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.generated.ibv_context_ops;
import io.github.verbs4j.bindings.generated.ibv_qp_attr;
import io.github.verbs4j.bindings.generated.ibv_qp_cap;
import io.github.verbs4j.bindings.generated.ibv_qp_init_attr_ex;
import io.github.verbs4j.bindings.generated.ibv_recv_wr;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.event.EventQueue;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;

/**
 * Only code that goes round the library, through a native pointer, can overrun a completion queue. It is noticed even
 * then.
 */
@OnRig({Rig.MODEL, Rig.VM})
class OverrunTest extends DeviceFixture {
    @Test
    void overrunIsReportedAndEndsTheRequests() throws Exception {
        // On rxe more events follow the first, and race with the wait.
        for (int round = 0; round < 100; round++) {
            try (CompletionQueue queue = context.completionQueue(1).create()) {
                overrun(queue);
            }
        }
    }

    private void overrun(CompletionQueue queue) throws Exception {
        EventQueue<AsyncEvent> events = queue.subscribe();
        RcQueuePair pair = domain.rcQueuePair()
                .sendDepth(1)
                .receiveDepth(1)
                .sendCompletions(queue)
                .create();
        pair.connect(pair.localAddress());
        try (Arena arena = Arena.ofConfined()) {
            long intruder = intrude(queue, arena);
            assertThat(events.await(PATIENCE).orElseThrow().kind()).isEqualTo(AsyncEvent.Kind.COMPLETION_QUEUE_ERROR);
            assertThatExceptionOfType(VerbsException.class)
                    .isThrownBy(() -> queue.await(done -> {}, 1, PATIENCE))
                    .withMessageContaining("has failed");
            assertThatExceptionOfType(VerbsException.class).isThrownBy(() -> pair.send(1, blank(1), 0, 1));
            assertThat(Ibv.destroyQp(intruder)).isZero();
        }
    }

    /** rxe leaves the queue pairs of a failed completion queue running, and a card takes a while to stop them. */
    @Test
    void requestIsNotReportedFlushedWhileItsQueuePairCanStillTouchItsMemory() throws Exception {
        CompletionQueue queue = context.completionQueue(1).create();
        RcQueuePair victim =
                domain.rcQueuePair().receiveDepth(1).receiveCompletions(queue).create();
        RcQueuePair peer = Link.of(
                        domain.rcQueuePair().create(),
                        victim,
                        ConnectOptions.defaults().withRetries(0))
                .near();
        MemoryRegion inbox = blank(256);
        victim.receive(1, inbox, 0, 256);
        EventQueue<AsyncEvent> events = queue.subscribe();
        if (Rig.current() == Rig.MODEL) {
            Model.setPaused(true);
        }
        try (Arena arena = Arena.ofConfined()) {
            long intruder = intrude(queue, arena);
            assertThat(events.await(PATIENCE)).isPresent();
            assertThat(take(queue, 1).getFirst().status()).isEqualTo(CompletionStatus.FLUSHED);

            QueuePairState whenFlushed = victim.state();
            peer.send(2, filled(random(256, 1)), 0, 256);
            if (Rig.current() == Rig.MODEL) {
                Model.setPaused(false);
            }
            take(peer.sendCompletions(), 1);
            assertThat(Ibv.destroyQp(intruder)).isZero();
            assertThat(bytes(inbox)).containsOnly(0);
            assertThat(whenFlushed).isEqualTo(QueuePairState.ERROR);
        }
    }

    /** Overruns the queue from a queue pair that the library does not know, and returns that. */
    private long intrude(CompletionQueue queue, Arena arena) {
        long pd = domain.nativePointer().address();
        MemorySegment attributes = ibv_qp_init_attr_ex.allocate(arena);
        ibv_qp_init_attr_ex.qp_type(attributes, IBV_QPT_RC());
        ibv_qp_init_attr_ex.send_cq(attributes, queue.nativePointer());
        ibv_qp_init_attr_ex.recv_cq(attributes, queue.nativePointer());
        ibv_qp_cap.max_recv_wr(ibv_qp_init_attr_ex.cap(attributes), 64);
        long intruder = Ibv.createQp(pd, attributes);
        flushReceives(intruder, arena);

        return intruder;
    }

    private void flushReceives(long qp, Arena arena) {
        MemorySegment change = ibv_qp_attr.allocate(arena);
        ibv_qp_attr.qp_state(change, IBV_QPS_INIT());
        ibv_qp_attr.port_num(change, (byte) 1);
        assertThat(Ibv.modifyQp(
                        qp, change, IBV_QP_STATE() | IBV_QP_PORT() | IBV_QP_PKEY_INDEX() | IBV_QP_ACCESS_FLAGS()))
                .isZero();
        MemorySegment post =
                InlineVerbs.operation(context.nativePointer().address(), ibv_context_ops.post_recv$offset());
        for (int i = 0; i < 64; i++) {
            assertThat(FastPath.post(
                            post,
                            qp,
                            ibv_recv_wr.allocate(arena).address(),
                            arena.allocate(JAVA_LONG).address()))
                    .isZero();
        }
        ibv_qp_attr.qp_state(change, IBV_QPS_ERR());
        assertThat(Ibv.modifyQp(qp, change, IBV_QP_STATE())).isZero();
    }
}
