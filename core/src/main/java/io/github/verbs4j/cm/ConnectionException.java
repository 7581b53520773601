package io.github.verbs4j.cm;

import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_ADDR_ERROR;
import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_REJECTED;
import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_ROUTE_ERROR;
import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_UNREACHABLE;

import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Errno;

/** A stage of connecting failed. */
public final class ConnectionException extends VerbsException {
    /** What went wrong. */
    public enum Reason {
        /** No RDMA device reaches the address, or nothing there answered ARP. */
        ADDRESS_UNRESOLVED(
                Errno.EHOSTUNREACH,
                "the address could not be resolved. "
                        + "Check that it answers a ping from an interface that has an RDMA device, which "
                        + "loopback has not."),
        /** The fabric has no path to it. */
        ROUTE_UNRESOLVED(
                Errno.ENETUNREACH,
                "no route could be resolved. On InfiniBand, check that a subnet manager is running."),
        /** Nothing listens on that port. */
        NO_LISTENER(Errno.ECONNREFUSED, "nobody listens on that port."),
        /** The peer said no; see {@link #privateData}. */
        REJECTED(Errno.ECONNREFUSED, "the peer rejected the connection."),
        /** The peer did not answer in time. */
        TIMED_OUT(Errno.ETIMEDOUT, "there was no answer within the timeout."),
        /** Anything else, such as the peer going away in the middle. */
        ABORTED(Errno.ECONNRESET, "the attempt was aborted.");

        private final Errno errno;
        private final String meaning;

        Reason(Errno errno, String meaning) {
            this.errno = errno;
            this.meaning = meaning;
        }
    }

    private static final long serialVersionUID = 1;

    /** InfiniBand's reason for rejecting a request, and its status for a look-up, that name no listener. */
    private static final int INVALID_SERVICE = 8;

    private static final int UNSUPPORTED_SERVICE = 1;

    /** Its reason when the peer's application has said no. */
    private static final int CONSUMER_REJECT = 28;

    private final Reason reason;
    private final byte[] privateData;

    private ConnectionException(String verb, Object peer, Reason reason, int status, byte[] privateData) {
        super(
                verb,
                status < 0 ? -status : reason.errno.value(),
                verb + " for " + peer + " failed" + detail(status) + ": " + reason.meaning);
        this.reason = reason;
        this.privateData = privateData;
    }

    /** For a transport that connects by means of its own. {@code verb} is the call that failed. */
    public ConnectionException(String verb, Object peer, Reason reason, byte[] privateData) {
        this(verb, peer, reason, 0, privateData.clone());
    }

    static ConnectionException timedOut(String verb, Object peer) {
        Reason reason = switch (verb) {
            case Resolution.ADDRESS -> Reason.ADDRESS_UNRESOLVED;
            case Resolution.ROUTE -> Reason.ROUTE_UNRESOLVED;
            default -> Reason.TIMED_OUT;
        };
        return new ConnectionException(verb, peer, reason, -Errno.ETIMEDOUT.value(), new byte[0]);
    }

    static ConnectionException of(String verb, Object peer, CmEvent event) {
        return new ConnectionException(
                verb, peer, reason(event.type(), event.status()), event.status(), event.privateData());
    }

    /** A status is a negated errno, or one of InfiniBand's reasons. */
    private static String detail(int status) {
        if (status < 0) {
            return " with " + Errno.nameOf(-status);
        }
        return status == 0 || status == INVALID_SERVICE || status == CONSUMER_REJECT
                ? ""
                : " with the CM's reason " + status;
    }

    private static Reason reason(int type, int status) {
        // The kernel lets loopback through address resolution, and finds only with the route that it has no device.
        if (type == RDMA_CM_EVENT_ADDR_ERROR() || (type == RDMA_CM_EVENT_ROUTE_ERROR() && Errno.ENODEV.is(status))) {
            return Reason.ADDRESS_UNRESOLVED;
        }
        if (type == RDMA_CM_EVENT_ROUTE_ERROR()) {
            return Reason.ROUTE_UNRESOLVED;
        }
        if (type == RDMA_CM_EVENT_REJECTED()) {
            return status == INVALID_SERVICE ? Reason.NO_LISTENER : Reason.REJECTED;
        }
        if (Errno.ECONNREFUSED.is(status) || (type == RDMA_CM_EVENT_UNREACHABLE() && status == UNSUPPORTED_SERVICE)) {
            return Reason.NO_LISTENER;
        }
        return Errno.ETIMEDOUT.is(status) ? Reason.TIMED_OUT : Reason.ABORTED;
    }

    /** What went wrong. */
    public Reason reason() {
        return reason;
    }

    /** What the peer sent with its rejection, perhaps padded with zeros. */
    public byte[] privateData() {
        return privateData.clone();
    }
}
