package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_CREATE_CVLAN_STRIPPING;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_INIT_ATTR_CREATE_FLAGS;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_INIT_ATTR_PD;
import static java.util.Objects.requireNonNull;

import io.github.verbs4j.address.Mtu;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.generated.ibv_qp_cap;
import io.github.verbs4j.bindings.generated.ibv_qp_init_attr_ex;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.QueueLimits;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * What a queue pair is made with, once the builder's defaults are worked out.
 *
 * @param source the GID that it sends from; Ethernet frames need none
 */
record QueuePairSetup(
        ProtectionDomain domain,
        QueuePairType type,
        QueueLimits sends,
        QueueLimits receives,
        CompletionQueue sendCompletions,
        CompletionQueue receiveCompletions,
        @Nullable SharedReceiveQueue sharedReceives,
        Port port,
        @Nullable GidEntry source,
        int partitionKeyIndex,
        int queueKey,
        int remoteAccess,
        int readDepth,
        Mtu mtu) {

    LocalPath path() {
        return new LocalPath(port, requireNonNull(source));
    }

    QueuePairSetup withoutInline() {
        return new QueuePairSetup(
                domain,
                type,
                sends.withoutInline(),
                receives,
                sendCompletions,
                receiveCompletions,
                sharedReceives,
                port,
                source,
                partitionKeyIndex,
                queueKey,
                remoteAccess,
                readDepth,
                mtu);
    }

    RequestQueue.Side sending(long handle) {
        return new RequestQueue.Side(new NativeQueue(NativeQueue.Kind.SENDS, handle, sends), sendCompletions);
    }

    RequestQueue.Side receiving(long handle) {
        long shared = sharedReceives == null ? 0 : sharedReceives.handle;
        return new RequestQueue.Side(
                new NativeQueue(NativeQueue.Kind.RECEIVES, handle, receives, shared), receiveCompletions);
    }

    /** Makes the {@code ibv_qp}, for a lifetime that is being created and depends on everything that this names. */
    long createNative(Lifetime lifetime, long pd, boolean stripVlan) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_qp_init_attr_ex.allocate(arena);
            ibv_qp_init_attr_ex.qp_type(attributes, type.code());
            ibv_qp_init_attr_ex.comp_mask(
                    attributes, IBV_QP_INIT_ATTR_PD() | (stripVlan ? IBV_QP_INIT_ATTR_CREATE_FLAGS() : 0));
            ibv_qp_init_attr_ex.create_flags(attributes, stripVlan ? IBV_QP_CREATE_CVLAN_STRIPPING() : 0);
            ibv_qp_init_attr_ex.pd(attributes, MemorySegment.ofAddress(pd));
            ibv_qp_init_attr_ex.send_cq(attributes, MemorySegment.ofAddress(sendCompletions.handle));
            ibv_qp_init_attr_ex.recv_cq(attributes, MemorySegment.ofAddress(receiveCompletions.handle));
            ibv_qp_init_attr_ex.srq(
                    attributes, MemorySegment.ofAddress(sharedReceives == null ? 0 : sharedReceives.handle));
            MemorySegment sizes = ibv_qp_init_attr_ex.cap(attributes);
            ibv_qp_cap.max_send_wr(sizes, sends.depth());
            ibv_qp_cap.max_send_sge(sizes, sends.scatter());
            ibv_qp_cap.max_inline_data(sizes, sends.inline());
            ibv_qp_cap.max_recv_wr(sizes, receives.depth());
            ibv_qp_cap.max_recv_sge(sizes, sharedReceives == null ? receives.scatter() : 0);
            return lifetime.own(
                    () -> InlineVerbs.createQpEx(domain.context().handle, attributes),
                    "ibv_destroy_qp",
                    Ibv::destroyQp);
        }
    }

    /** The step to INIT. */
    QueuePairAttributes initial() {
        QueuePairAttributes initial =
                QueuePairAttributes.of(QueuePairState.INIT).with(QueuePairAttribute.PORT, port.number());
        if (type == QueuePairType.RAW_PACKET) {
            return initial;
        }
        initial = initial.with(QueuePairAttribute.PARTITION_KEY_INDEX, partitionKeyIndex);
        return type == QueuePairType.UD
                ? initial.with(QueuePairAttribute.QUEUE_KEY, queueKey)
                : initial.with(QueuePairAttribute.ACCESS_FLAGS, remoteAccess);
    }

    QueuePairAddress address(int number, int sequenceNumber) {
        GidEntry gid = path().source();
        return QueuePairAddress.builder(number)
                .sequenceNumber(sequenceNumber)
                .lid(port.lid())
                .gid(gid.gid())
                .transport(gid.transport())
                .mtu(mtu)
                .readDepth(readDepth)
                .queueKey(queueKey)
                .build();
    }
}
