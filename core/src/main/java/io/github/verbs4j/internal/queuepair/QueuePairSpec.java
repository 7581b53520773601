package io.github.verbs4j.internal.queuepair;

import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_INIT_ATTR_PD;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_INIT_ATTR_XRCD;

import io.github.verbs4j.bindings.generated.ibv_qp_cap;
import io.github.verbs4j.bindings.generated.ibv_qp_init_attr_ex;
import io.github.verbs4j.internal.path.QueueLimits;
import java.lang.foreign.MemorySegment;

/**
 * What a provider is asked to create: {@code struct ibv_qp_init_attr_ex}. Each handle is 0 if there is no such object.
 *
 * @param inlineChosen whether the caller named the inline limit, which then must not be lowered
 * @param domain an {@code ibv_pd}, or a parent domain
 * @param mixesClocks whether only one of its completion queues is on the device's real-time clock
 * @param sharesCompletions whether the caller gave it a completion queue, which other queues may be using
 */
public record QueuePairSpec(
        QueuePairType type,
        QueuePairFeatures features,
        QueueLimits sends,
        QueueLimits receives,
        boolean inlineChosen,
        long domain,
        long xrcDomain,
        long sendCompletions,
        long receiveCompletions,
        long sharedReceives,
        boolean mixesClocks,
        boolean sharesCompletions) {

    /** Fills in a zeroed struct, asking for {@code inline} bytes of inline data. */
    void writeTo(MemorySegment attributes, int inline) {
        ibv_qp_init_attr_ex.qp_type(attributes, type.code());
        if (xrcDomain == 0) {
            ibv_qp_init_attr_ex.pd(attributes, MemorySegment.ofAddress(domain));
        } else {
            ibv_qp_init_attr_ex.xrcd(attributes, MemorySegment.ofAddress(xrcDomain));
        }
        int domainBit = xrcDomain == 0 ? IBV_QP_INIT_ATTR_PD() : IBV_QP_INIT_ATTR_XRCD();
        ibv_qp_init_attr_ex.comp_mask(attributes, domainBit | features.writeTo(attributes));
        ibv_qp_init_attr_ex.send_cq(attributes, MemorySegment.ofAddress(sendCompletions));
        ibv_qp_init_attr_ex.recv_cq(attributes, MemorySegment.ofAddress(receiveCompletions));
        ibv_qp_init_attr_ex.srq(attributes, MemorySegment.ofAddress(sharedReceives));
        MemorySegment sizes = ibv_qp_init_attr_ex.cap(attributes);
        ibv_qp_cap.max_send_wr(sizes, sends.depth());
        ibv_qp_cap.max_send_sge(sizes, sends.scatter());
        ibv_qp_cap.max_inline_data(sizes, inline);
        ibv_qp_cap.max_recv_wr(sizes, receives.depth());
        ibv_qp_cap.max_recv_sge(sizes, receives.depth() > 0 ? receives.scatter() : 0);
    }
}
