package io.github.verbs4j.internal.queuepair;

import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_CREATE_CVLAN_STRIPPING;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_EX_WITH_ATOMIC_WRITE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_INIT_ATTR_CREATE_FLAGS;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_INIT_ATTR_MAX_TSO_HEADER;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;

import io.github.verbs4j.bindings.generated.ibv_qp_init_attr_ex;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * What only {@code ibv_create_qp_ex} can give a queue pair.
 *
 * @param maxSegmentedHeader the longest header of a frame that the device is to cut up, or 0
 */
public record QueuePairFeatures(
        boolean stripVlan, int maxSegmentedHeader, boolean atomicWrites, boolean flushes, boolean threadDomain) {

    /** {@code IBV_QP_EX_WITH_FLUSH}, which came after the headers that the bindings are generated from. */
    private static final int WITH_FLUSH = 1 << 11;

    /** Writes its fields of an {@code ibv_qp_init_attr_ex}, and returns their bits of {@code comp_mask}. */
    int writeTo(MemorySegment attributes) {
        int mask = 0;
        if (stripVlan) {
            mask |= IBV_QP_INIT_ATTR_CREATE_FLAGS();
            ibv_qp_init_attr_ex.create_flags(attributes, IBV_QP_CREATE_CVLAN_STRIPPING());
        }
        if (maxSegmentedHeader > 0) {
            mask |= IBV_QP_INIT_ATTR_MAX_TSO_HEADER();
            ibv_qp_init_attr_ex.max_tso_header(attributes, (short) maxSegmentedHeader);
        }
        if (postsByFunction()) {
            mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS();
            ibv_qp_init_attr_ex.send_ops_flags(
                    attributes, (atomicWrites ? IBV_QP_EX_WITH_ATOMIC_WRITE() : 0) | (flushes ? WITH_FLUSH : 0));
        }
        return mask;
    }

    /** Whether it has requests that {@code ibv_post_send} cannot express. */
    boolean postsByFunction() {
        return atomicWrites || flushes;
    }

    /** What keeps a queue pair of this type off the direct path, if anything does. */
    public @Nullable String needsVerbsPath(QueuePairType type) {
        if (type == QueuePairType.XRC_SEND) {
            return "XRC";
        }
        return maxSegmentedHeader > 0 ? "Segmentation" : postsByFunction() ? "An atomic write or a flush" : null;
    }
}
