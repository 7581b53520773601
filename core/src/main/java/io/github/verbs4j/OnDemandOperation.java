package io.github.verbs4j;

/** What a device may be able to do with an {@link Access#ON_DEMAND} region: {@code enum ibv_odp_transport_cap_bits}. */
public enum OnDemandOperation {
    /** Send from it. */
    SEND,
    /** Receive into it, on a queue pair's own queue. */
    RECEIVE,
    /** RDMA writes. */
    WRITE,
    /** RDMA reads. */
    READ,
    /** Atomics. */
    ATOMIC,
    /** Receive into it, on a shared receive queue. */
    SHARED_RECEIVE
}
