package io.github.verbs4j.internal.queuepair;

import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_INIT;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_RESET;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_RTR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_RTS;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_SQD;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_SQE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_ACCESS_FLAGS;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_AV;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_DEST_QPN;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_MAX_DEST_RD_ATOMIC;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_MAX_QP_RD_ATOMIC;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_MIN_RNR_TIMER;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_PATH_MTU;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_PKEY_INDEX;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_PORT;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_QKEY;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_RETRY_CNT;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_RNR_RETRY;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_RQ_PSN;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_SQ_PSN;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_TIMEOUT;

import org.jspecify.annotations.Nullable;

/**
 * What InfiniBand requires and allows in one change of state, as masks of {@code enum ibv_qp_attr_mask}. The kernel has
 * the same table but answers only EINVAL, so this one is asked first, to name the fault.
 */
public record Transition(int required, int optional) {
    /** Null if no queue pair can go from the one {@code enum ibv_qp_state} to the other. */
    public static @Nullable Transition between(QueuePairType type, int from, int to) {
        if (to == IBV_QPS_RESET() || (to == IBV_QPS_ERR() && from != IBV_QPS_RESET())) {
            return new Transition(0, 0);
        }
        if (to == IBV_QPS_INIT() && from == IBV_QPS_RESET()) {
            return new Transition(IBV_QP_PORT() | keys(type), 0);
        }
        if (to == IBV_QPS_INIT() && from == IBV_QPS_INIT()) {
            return new Transition(0, type == QueuePairType.RAW_PACKET ? 0 : IBV_QP_PORT() | keys(type));
        }
        if (to == IBV_QPS_RTR() && from == IBV_QPS_INIT()) {
            return new Transition(receiving(type), keys(type));
        }
        if (to == IBV_QPS_RTS() && from == IBV_QPS_RTR()) {
            return new Transition(sending(type), running(type));
        }
        if (to == IBV_QPS_RTS() && (from == IBV_QPS_RTS() || from == IBV_QPS_SQD())) {
            return new Transition(0, running(type));
        }
        if (to == IBV_QPS_RTS() && from == IBV_QPS_SQE()) {
            return new Transition(0, access(type));
        }
        if (to == IBV_QPS_SQD() && from == IBV_QPS_RTS()) {
            return new Transition(0, 0);
        }
        return to == IBV_QPS_SQD() && from == IBV_QPS_SQD() ? new Transition(0, keys(type) | drained(type)) : null;
    }

    /** The required attributes that {@code change} lacks. */
    public int missing(Attributes change) {
        return required & ~change.mask();
    }

    /** The attributes of {@code change} that are not allowed. */
    public int surplus(Attributes change) {
        return change.mask() & ~(required | optional);
    }

    /** The attribute that says who may reach a queue pair of this type. */
    private static int access(QueuePairType type) {
        return type == QueuePairType.RAW_PACKET ? 0 : type.isDatagram() ? IBV_QP_QKEY() : IBV_QP_ACCESS_FLAGS();
    }

    private static int keys(QueuePairType type) {
        return type == QueuePairType.RAW_PACKET ? 0 : access(type) | IBV_QP_PKEY_INDEX();
    }

    private static int receiving(QueuePairType type) {
        int peer = IBV_QP_AV() | IBV_QP_PATH_MTU() | IBV_QP_DEST_QPN() | IBV_QP_RQ_PSN();
        return switch (type) {
            case RC, XRC_RECEIVE -> peer | responder();
            case UC, XRC_SEND -> peer;
            case UD, SRD, RAW_PACKET -> 0;
        };
    }

    private static int sending(QueuePairType type) {
        return switch (type) {
            case RC, XRC_SEND -> IBV_QP_SQ_PSN() | IBV_QP_TIMEOUT() | requester();
            case XRC_RECEIVE -> IBV_QP_SQ_PSN() | IBV_QP_TIMEOUT();
            case UC, UD, SRD -> IBV_QP_SQ_PSN();
            case RAW_PACKET -> 0;
        };
    }

    private static int running(QueuePairType type) {
        return access(type) | (type.respondsReliably() ? IBV_QP_MIN_RNR_TIMER() : 0);
    }

    private static int drained(QueuePairType type) {
        int path = IBV_QP_AV() | IBV_QP_PORT() | IBV_QP_TIMEOUT();
        return switch (type) {
            case RC -> path | requester() | responder();
            case XRC_SEND -> path | requester();
            case XRC_RECEIVE -> path | responder();
            case UC -> IBV_QP_AV();
            case UD, SRD, RAW_PACKET -> 0;
        };
    }

    private static int requester() {
        return IBV_QP_RETRY_CNT() | IBV_QP_RNR_RETRY() | IBV_QP_MAX_QP_RD_ATOMIC();
    }

    private static int responder() {
        return IBV_QP_MIN_RNR_TIMER() | IBV_QP_MAX_DEST_RD_ATOMIC();
    }
}
