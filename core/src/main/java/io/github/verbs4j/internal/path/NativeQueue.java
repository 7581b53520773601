package io.github.verbs4j.internal.path;

import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_qp;

/**
 * One send or receive queue of a provider, for a data path to make its {@link RequestWriter} from.
 *
 * @param handle the {@code ibv_qp}, {@code ibv_srq} or {@code ibv_wq}
 * @param sharedReceives the {@code ibv_srq} that a queue pair takes its receives from, or 0
 * @param ownRegister whether it is a send queue that has a doorbell register to itself
 */
public record NativeQueue(Kind kind, long handle, QueueLimits limits, long sharedReceives, boolean ownRegister) {
    /** What kind of queue it is. */
    public enum Kind {
        SENDS("ibv_post_send"),
        /** Of a queue pair that has {@code ibv_wr_*} functions too. */
        EXTENDED_SENDS("ibv_post_send"),
        RECEIVES("ibv_post_recv"),
        // The two sides of an SRD queue pair, whose requests complete in any order and carry their own ids.
        SRD_SENDS("ibv_post_send"),
        SRD_RECEIVES("ibv_post_recv"),
        SHARED_RECEIVES("ibv_post_srq_recv"),
        WORK_QUEUE("ibv_post_wq_recv");

        private final String verb;

        Kind(String verb) {
            this.verb = verb;
        }

        public boolean sends() {
            return this == SENDS || this == EXTENDED_SENDS || this == SRD_SENDS;
        }

        /** The C function that posts to it. */
        public String verb() {
            return verb;
        }
    }

    public NativeQueue(Kind kind, long handle, QueueLimits limits) {
        this(kind, handle, limits, 0, false);
    }

    /** The number of the queue pair, if it is a side of one. */
    public int queuePairNumber() {
        return Memory.getInt(handle + ibv_qp.qp_num$offset());
    }

    /** Its {@code ibv_qp_type}, if it is a side of a queue pair. */
    public int queuePairType() {
        return Memory.getInt(handle + ibv_qp.qp_type$offset());
    }
}
