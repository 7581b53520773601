package io.github.verbs4j;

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

import io.github.verbs4j.internal.support.Ranges;
import java.util.EnumSet;
import java.util.Set;

/** What a state change can set: {@code enum ibv_qp_attr_mask}. Numbers have the meanings of {@code ibv_modify_qp}. */
public enum QueuePairAttribute {
    /** {@code qp_access_flags}; see {@link QueuePairAttributes#withRemoteAccess}. */
    ACCESS_FLAGS(0, Integer.MAX_VALUE),
    /** {@code pkey_index}. */
    PARTITION_KEY_INDEX(0, 0xffff),
    /** {@code port_num}. */
    PORT(1, 255),
    /** {@code qkey}. */
    QUEUE_KEY(Integer.MIN_VALUE, Integer.MAX_VALUE),
    /** {@code ah_attr}; see {@link QueuePairAttributes#withPath}. */
    PATH(0, 0),
    /** {@code path_mtu}; see {@link QueuePairAttributes#withPathMtu}. Omni-Path adds 6 and 7, for 8K and 10K. */
    PATH_MTU(1, 7),
    /** {@code dest_qp_num}. */
    DESTINATION_QUEUE_PAIR(0, Ranges.MAX_24_BITS),
    /** {@code rq_psn}. */
    RECEIVE_SEQUENCE_NUMBER(0, Ranges.MAX_24_BITS),
    /** {@code sq_psn}. */
    SEND_SEQUENCE_NUMBER(0, Ranges.MAX_24_BITS),
    /** {@code max_dest_rd_atomic}. */
    RESPONDER_READ_DEPTH(0, 255),
    /** {@code max_rd_atomic}. */
    INITIATOR_READ_DEPTH(0, 255),
    /** {@code min_rnr_timer}, in which 1 is 10 µs and 0 is 655 ms. */
    RNR_TIMER(0, 31),
    /** {@code timeout}: 4.096 µs × 2^n, or with 0 for ever. */
    ACK_TIMEOUT(0, 31),
    /** {@code retry_cnt}. */
    RETRY_COUNT(0, 7),
    /** {@code rnr_retry}, in which 7 is for ever. */
    RNR_RETRY_COUNT(0, 7);

    private final int least;
    private final int most;

    QueuePairAttribute(int least, int most) {
        this.least = least;
        this.most = most;
    }

    /** Drivers cut an oversized value down to its field without a word, so that 8 retries become none. */
    int check(int value) {
        return Ranges.check(name(), value, least, most);
    }

    /** The attributes of a mask. */
    static Set<QueuePairAttribute> inMask(int mask) {
        Set<QueuePairAttribute> attributes = EnumSet.allOf(QueuePairAttribute.class);
        attributes.removeIf(attribute -> (mask & attribute.code()) == 0);
        return attributes;
    }

    /** Its bit in C. */
    int code() {
        return switch (this) {
            case ACCESS_FLAGS -> IBV_QP_ACCESS_FLAGS();
            case PARTITION_KEY_INDEX -> IBV_QP_PKEY_INDEX();
            case PORT -> IBV_QP_PORT();
            case QUEUE_KEY -> IBV_QP_QKEY();
            case PATH -> IBV_QP_AV();
            case PATH_MTU -> IBV_QP_PATH_MTU();
            case DESTINATION_QUEUE_PAIR -> IBV_QP_DEST_QPN();
            case RECEIVE_SEQUENCE_NUMBER -> IBV_QP_RQ_PSN();
            case SEND_SEQUENCE_NUMBER -> IBV_QP_SQ_PSN();
            case RESPONDER_READ_DEPTH -> IBV_QP_MAX_DEST_RD_ATOMIC();
            case INITIATOR_READ_DEPTH -> IBV_QP_MAX_QP_RD_ATOMIC();
            case RNR_TIMER -> IBV_QP_MIN_RNR_TIMER();
            case ACK_TIMEOUT -> IBV_QP_TIMEOUT();
            case RETRY_COUNT -> IBV_QP_RETRY_CNT();
            case RNR_RETRY_COUNT -> IBV_QP_RNR_RETRY();
        };
    }
}
