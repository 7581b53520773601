package io.github.verbs4j;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.address.Mtu;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.generated.ibv_qp_cap;
import io.github.verbs4j.bindings.generated.ibv_qp_init_attr_ex;
import io.github.verbs4j.internal.gid.LocalGid;
import io.github.verbs4j.internal.gid.LocalPath;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.QueueLimits;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a queue pair is made with, once the builder's defaults are worked out.
 *
 * @param sendCompletions null if it has no send queue, and likewise {@code receiveCompletions}
 * @param source the GID that it sends from; Ethernet frames need none
 * @param sourceChosen whether the caller named that GID
 * @param maxMtu the most that a connection may use, whatever the port has
 */
record QueuePairSetup(
        ProtectionDomain domain,
        QueuePairType type,
        QueueLimits sends,
        QueueLimits receives,
        @Nullable CompletionQueue sendCompletions,
        @Nullable CompletionQueue receiveCompletions,
        @Nullable SharedReceiveQueue sharedReceives,
        Port port,
        @Nullable LocalGid source,
        boolean sourceChosen,
        int partitionKeyIndex,
        int queueKey,
        int remoteAccess,
        int readDepth,
        Mtu maxMtu,
        QueuePairFeatures features) {

    /** What must outlive the queue pair. */
    List<Resource> parents() {
        return Stream.<@Nullable Resource>of(
                        domain, sendCompletions, receiveCompletions, sharedReceives, features.xrcDomain())
                .filter(Objects::nonNull)
                .toList();
    }

    /** The port as it was at its last event, with the source GID as it was at first. */
    LocalPath path() {
        return new LocalPath(currentPort().gidTable, requireNonNull(source));
    }

    Port currentPort() {
        return domain.context().knownPort(port.number(), null);
    }

    /** What its source GID speaks. */
    Transport transport() {
        return requireNonNull(source).transport();
    }

    boolean sendsDirectly() {
        return sendCompletions != null && sendCompletions.dataPath() == DataPath.DIRECT;
    }

    /** Whether only one of its completion queues is on the device's real-time clock. */
    boolean mixesClocks() {
        return sendCompletions != null
                && receiveCompletions != null
                && sendCompletions.realTime != receiveCompletions.realTime;
    }

    QueuePairSetup withInline(int bytes) {
        return new QueuePairSetup(
                domain,
                type,
                sends.withInline(bytes),
                receives,
                sendCompletions,
                receiveCompletions,
                sharedReceives,
                port,
                source,
                sourceChosen,
                partitionKeyIndex,
                queueKey,
                remoteAccess,
                readDepth,
                maxMtu,
                features);
    }

    RequestQueue.@Nullable Side sending(long handle) {
        NativeQueue.Kind kind = features.postsByFunction() ? NativeQueue.Kind.EXTENDED_SENDS : NativeQueue.Kind.SENDS;
        return sendCompletions == null
                ? null
                : new RequestQueue.Side(
                        new NativeQueue(kind, handle, sends, 0, features.threadDomain()), sendCompletions);
    }

    RequestQueue.@Nullable Side receiving(long handle) {
        long shared = sharedReceives == null ? 0 : sharedReceives.handle;
        return receiveCompletions == null
                ? null
                : new RequestQueue.Side(
                        new NativeQueue(NativeQueue.Kind.RECEIVES, handle, receives, shared, false),
                        receiveCompletions);
    }

    /**
     * Makes the {@code ibv_qp}, for a lifetime that is being created and depends on everything that this names.
     *
     * @param granted an {@code ibv_qp_cap}, for the sizes that the provider writes back
     */
    long createNative(Lifetime lifetime, long pd, MemorySegment granted) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_qp_init_attr_ex.allocate(arena);
            ibv_qp_init_attr_ex.qp_type(attributes, type.code());
            features.writeTo(attributes, pd);
            ibv_qp_init_attr_ex.send_cq(attributes, pointer(sendCompletions));
            ibv_qp_init_attr_ex.recv_cq(attributes, pointer(receiveCompletions));
            ibv_qp_init_attr_ex.srq(attributes, pointer(sharedReceives));
            MemorySegment sizes = ibv_qp_init_attr_ex.cap(attributes);
            ibv_qp_cap.max_send_wr(sizes, sends.depth());
            ibv_qp_cap.max_send_sge(sizes, sends.scatter());
            ibv_qp_cap.max_inline_data(sizes, sends.inline());
            ibv_qp_cap.max_recv_wr(sizes, receives.depth());
            ibv_qp_cap.max_recv_sge(sizes, receives.depth() > 0 ? receives.scatter() : 0);
            long handle = lifetime.own(
                    () -> InlineVerbs.createQpEx(domain.context().handle, attributes),
                    "ibv_destroy_qp",
                    Ibv::destroyQp);
            granted.copyFrom(sizes);
            return handle;
        }
    }

    private static MemorySegment pointer(@Nullable Resource resource) {
        return resource == null ? MemorySegment.NULL : MemorySegment.ofAddress(resource.handle);
    }

    /** Checks the sizes from {@link #createNative}. The inline limit is lowered to fit, unless the caller chose it. */
    QueuePairSetup within(MemorySegment granted, boolean inlineChosen) {
        Context context = domain.context();
        int inline = context.quirks.inlineLimit(ibv_qp_cap.max_inline_data(granted));
        QueuePairSetup fitted = inlineChosen ? this : withInline(Math.min(inline, sends.inline()));
        fitted.sends.requireGranted(
                ibv_qp_cap.max_send_wr(granted), ibv_qp_cap.max_send_sge(granted), inline, "ibv_create_qp", context);
        receives.requireGranted(
                ibv_qp_cap.max_recv_wr(granted), ibv_qp_cap.max_recv_sge(granted), 0, "ibv_create_qp", context);
        return fitted;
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

    /** {@code now} is its port. */
    QueuePairAddress address(Port now, int number, int sequenceNumber) {
        LocalGid gid = now.gidTable.findAgain(requireNonNull(source)).orElse(source);
        QueuePairAddress.Builder address = QueuePairAddress.builder(number)
                .sequenceNumber(sequenceNumber)
                .lid(now.lid())
                .gid(gid.gid())
                .transport(gid.transport())
                .mtu(maxMtu.min(now.activeMtu()))
                .readDepth(readDepth)
                .queueKey(queueKey);
        if (gid.transport() == Transport.INFINIBAND && now.requiresGlobalRoute()) {
            address.requireGlobalRoute();
        }
        return address.build();
    }
}
