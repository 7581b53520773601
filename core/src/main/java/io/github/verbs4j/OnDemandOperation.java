package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_ODP_SUPPORT_ATOMIC;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ODP_SUPPORT_READ;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ODP_SUPPORT_RECV;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ODP_SUPPORT_SEND;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ODP_SUPPORT_SRQ_RECV;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ODP_SUPPORT_WRITE;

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
    SHARED_RECEIVE;

    /** Its bit in C. */
    int code() {
        return switch (this) {
            case SEND -> IBV_ODP_SUPPORT_SEND();
            case RECEIVE -> IBV_ODP_SUPPORT_RECV();
            case WRITE -> IBV_ODP_SUPPORT_WRITE();
            case READ -> IBV_ODP_SUPPORT_READ();
            case ATOMIC -> IBV_ODP_SUPPORT_ATOMIC();
            case SHARED_RECEIVE -> IBV_ODP_SUPPORT_SRQ_RECV();
        };
    }
}
