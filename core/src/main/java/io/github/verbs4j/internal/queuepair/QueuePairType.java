package io.github.verbs4j.internal.queuepair;

import static io.github.verbs4j.bindings.generated.Constants.IBV_QPT_DRIVER;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPT_RAW_PACKET;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPT_RC;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPT_UC;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPT_UD;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPT_XRC_RECV;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPT_XRC_SEND;

import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.support.Errno;

/** {@code enum ibv_qp_type}. */
public enum QueuePairType {
    RC,
    UC,
    UD,
    SRD,
    RAW_PACKET,
    XRC_SEND,
    XRC_RECEIVE;

    /** Whether it makes requests that are acknowledged. */
    public boolean requestsReliably() {
        return this == RC || this == XRC_SEND;
    }

    /** Whether it acknowledges requests. */
    public boolean respondsReliably() {
        return this == RC || this == XRC_RECEIVE;
    }

    /** Whether each request names its destination, which is guarded by a Q_Key. */
    public boolean isDatagram() {
        return this == UD || this == SRD;
    }

    public boolean isXrc() {
        return this == XRC_SEND || this == XRC_RECEIVE;
    }

    public int code() {
        return switch (this) {
            case RC -> IBV_QPT_RC();
            case UC -> IBV_QPT_UC();
            case UD -> IBV_QPT_UD();
            case SRD -> IBV_QPT_DRIVER();
            case RAW_PACKET -> IBV_QPT_RAW_PACKET();
            case XRC_SEND -> IBV_QPT_XRC_SEND();
            case XRC_RECEIVE -> IBV_QPT_XRC_RECV();
        };
    }

    /** Why creating a queue pair of this type failed. */
    public String cause(long result) {
        if (this == RAW_PACKET && Errno.EPERM.is(result)) {
            return "Ethernet frames need CAP_NET_RAW. "
                    + "Grant it with AmbientCapabilities= in the systemd unit, or --cap-add for a container.";
        }
        return Errors.isUnsupported(result)
                ? "the device does not support " + this + " queue pairs."
                : Errors.usualCause(result);
    }
}
