package io.github.verbs4j;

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
    UNKNOWN
}
