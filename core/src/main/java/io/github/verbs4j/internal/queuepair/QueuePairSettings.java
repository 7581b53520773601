package io.github.verbs4j.internal.queuepair;

import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_INIT;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_ACCESS_FLAGS;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_PKEY_INDEX;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_PORT;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_QKEY;
import static java.util.Objects.requireNonNull;

import io.github.verbs4j.address.Mtu;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.internal.gid.LocalGid;
import org.jspecify.annotations.Nullable;

/**
 * The options that a queue pair is given only as it changes state, or that its peer is told of.
 *
 * @param source the GID that it sends from; Ethernet frames need none
 * @param sourceChosen whether the caller named that GID
 * @param remoteAccess {@code qp_access_flags}
 * @param maxMtu the most that a connection may use, whatever the port has
 */
public record QueuePairSettings(
        int port,
        @Nullable LocalGid source,
        boolean sourceChosen,
        int partitionKeyIndex,
        int queueKey,
        int remoteAccess,
        int readDepth,
        Mtu maxMtu) {

    /** The step from RESET to INIT. */
    Attributes initial(QueuePairType type) {
        Attributes initial = Attributes.of(IBV_QPS_INIT()).with(IBV_QP_PORT(), port);
        if (type == QueuePairType.RAW_PACKET) {
            return initial;
        }
        initial = initial.with(IBV_QP_PKEY_INDEX(), partitionKeyIndex);
        return type.isDatagram()
                ? initial.with(IBV_QP_QKEY(), queueKey)
                : initial.with(IBV_QP_ACCESS_FLAGS(), remoteAccess);
    }

    /** The transport of its source GID. */
    public Transport transport() {
        return requireNonNull(source).transport();
    }

    public boolean isIwarp() {
        return source != null && source.transport() == Transport.IWARP;
    }
}
