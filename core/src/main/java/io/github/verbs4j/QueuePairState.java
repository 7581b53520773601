package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_INIT;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_RESET;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_RTR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_RTS;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_SQD;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_SQE;

/** {@code enum ibv_qp_state}. */
public enum QueuePairState {
    /** As created. */
    RESET,
    /** Takes receives. */
    INIT,
    /** Ready to receive. */
    RTR,
    /** Ready to send. */
    RTS,
    /** Send queue drained: it starts no new send. */
    SQD,
    /** A send on an unreliable queue pair failed. Receives go on; move it to RTS to send again. */
    SQE,
    /** Every request is flushed. */
    ERROR,
    /** One that this release does not know. */
    UNKNOWN;

    static QueuePairState ofCode(int code) {
        for (QueuePairState state : values()) {
            if (state.code() == code) {
                return state;
            }
        }
        return UNKNOWN;
    }

    /** Its number in C. */
    int code() {
        return switch (this) {
            case RESET -> IBV_QPS_RESET();
            case INIT -> IBV_QPS_INIT();
            case RTR -> IBV_QPS_RTR();
            case RTS -> IBV_QPS_RTS();
            case SQD -> IBV_QPS_SQD();
            case SQE -> IBV_QPS_SQE();
            case ERROR -> IBV_QPS_ERR();
            case UNKNOWN -> -1;
        };
    }
}
