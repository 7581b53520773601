package io.github.verbs4j.cm;

import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_INIT;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_RTR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_RTS;
import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_CONNECT_ERROR;

import io.github.verbs4j.QueuePairAttribute;
import io.github.verbs4j.QueuePairAttributes;
import io.github.verbs4j.QueuePairState;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.address.Ece;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.bindings.Rdma;
import io.github.verbs4j.bindings.generated.ibv_qp_attr;
import io.github.verbs4j.internal.Timers;
import io.github.verbs4j.internal.structs.AddressVectors;
import io.github.verbs4j.internal.structs.Eces;
import io.github.verbs4j.internal.support.Ranges;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.function.BiFunction;

/**
 * Takes a queue pair through its states with the attributes that the kernel has negotiated: {@code rdma_init_qp_attr}.
 */
record Negotiation(Identifier id, RcQueuePair pair, CmOptions options) {
    /** The kernel asks for code 0, which holds up an early send for 655 ms. */
    private static final int RNR_TIMER = Timers.rnrDelay(Duration.ofNanos(640_000));

    /** How many reads this end may have in flight, if the peer serves {@code offered}. */
    int initiatorDepth(int offered) {
        return Math.min(
                Math.min(offered, pair.readDepth()), pair.context().attributes().maxInitiatorReadDepth());
    }

    /**
     * Makes the identifier close with the queue pair, and takes that to INIT. It keeps the remote access that it was
     * built with.
     */
    void initialize() {
        QueuePairState state = pair.state();
        if (state != QueuePairState.RESET && state != QueuePairState.INIT && pair.transport() != Transport.IWARP) {
            throw new IllegalStateException(pair + " is in " + state + ". Reset it before connecting it again.");
        }
        id.dependOn(pair);
        pair.initialize();
        if (pair.transport() != Transport.IWARP) {
            pair.modify(negotiated(
                    QueuePairState.INIT,
                    IBV_QPS_INIT(),
                    (step, from) -> step.with(
                            QueuePairAttribute.PARTITION_KEY_INDEX,
                            Short.toUnsignedInt(ibv_qp_attr.pkey_index(from)))));
        }
    }

    /** Puts the queue pair's ECE options into the next message to the peer: its offer, or its answer to one. */
    void offerEce() {
        Ece own = options.ece() ? pair.ece() : Ece.NONE;
        if (!own.equals(Ece.NONE)) {
            Eces.set(
                    own,
                    "rdma_set_local_ece",
                    pair,
                    struct -> id.with((handle, _) -> Rdma.setLocalEce(handle, struct)));
        }
    }

    void ready(int responderDepth, int initiatorDepth) {
        if (pair.transport() == Transport.IWARP) {
            pair.modify(QueuePairAttributes.of(QueuePairState.RTR));
            return;
        }
        if (options.ece()) {
            pair.acceptEce(Eces.get(
                    "rdma_get_remote_ece", pair, struct -> id.with((handle, _) -> Rdma.getRemoteEce(handle, struct))));
        }
        pair.modify(negotiated(
                QueuePairState.RTR,
                IBV_QPS_RTR(),
                (step, from) -> step.withPath(options.adjust(
                                AddressVectors.read(ibv_qp_attr.ah_attr(from)).orElseThrow()))
                        .with(QueuePairAttribute.PATH_MTU, ibv_qp_attr.path_mtu(from))
                        .with(QueuePairAttribute.DESTINATION_QUEUE_PAIR, ibv_qp_attr.dest_qp_num(from))
                        .with(QueuePairAttribute.RECEIVE_SEQUENCE_NUMBER, ibv_qp_attr.rq_psn(from) & Ranges.MAX_24_BITS)
                        .with(QueuePairAttribute.RESPONDER_READ_DEPTH, responderDepth)
                        .with(QueuePairAttribute.RNR_TIMER, RNR_TIMER)));
        pair.modify(negotiated(
                QueuePairState.RTS,
                IBV_QPS_RTS(),
                (step, from) -> step.with(
                                QueuePairAttribute.SEND_SEQUENCE_NUMBER, ibv_qp_attr.sq_psn(from) & Ranges.MAX_24_BITS)
                        .with(
                                QueuePairAttribute.ACK_TIMEOUT,
                                options.ackTimeout().orElse(ibv_qp_attr.timeout(from)))
                        .with(QueuePairAttribute.RETRY_COUNT, ibv_qp_attr.retry_cnt(from))
                        .with(QueuePairAttribute.RNR_RETRY_COUNT, ibv_qp_attr.rnr_retry(from))
                        .with(QueuePairAttribute.INITIATOR_READ_DEPTH, initiatorDepth)));
    }

    private QueuePairAttributes negotiated(
            QueuePairState state, int code, BiFunction<QueuePairAttributes, MemorySegment, QueuePairAttributes> read) {
        return id.with((handle, arena) -> {
            MemorySegment struct = ibv_qp_attr.allocate(arena);
            ibv_qp_attr.qp_state(struct, code);
            int result = Rdma.initQpAttr(handle, struct);
            if (result < 0) {
                // The kernel discards the negotiated attributes when the peer abandons the attempt.
                throw ConnectionException.of(
                        "rdma_init_qp_attr", pair, CmEvent.failure(RDMA_CM_EVENT_CONNECT_ERROR(), result));
            }
            return read.apply(QueuePairAttributes.of(state), struct);
        });
    }
}
