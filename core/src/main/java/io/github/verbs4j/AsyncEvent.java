package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_CLIENT_REREGISTER;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_COMM_EST;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_CQ_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_DEVICE_FATAL;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_GID_CHANGE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_LID_CHANGE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_PATH_MIG;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_PATH_MIG_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_PKEY_CHANGE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_PORT_ACTIVE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_PORT_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_QP_ACCESS_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_QP_FATAL;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_QP_LAST_WQE_REACHED;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_QP_REQ_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_SM_CHANGE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_SQ_DRAINED;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_SRQ_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_SRQ_LIMIT_REACHED;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_WQ_FATAL;

import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Something that happened outside any request: {@code struct ibv_async_event}. See {@link Resource#subscribe}. */
public final class AsyncEvent {
    private enum Subject {
        QUEUE,
        PORT,
        DEVICE
    }

    /** What happened: {@code enum ibv_event_type}. */
    public enum Kind {
        /** A completion queue failed. Its requests end as flushed, and then polling it throws. */
        COMPLETION_QUEUE_ERROR(Subject.QUEUE),
        /** A queue pair went to the error state with no completion to say so. */
        QUEUE_PAIR_FATAL(Subject.QUEUE),
        /** The peer sent an invalid request. */
        QUEUE_PAIR_REQUEST_ERROR(Subject.QUEUE),
        /** The peer used a wrong key, range or right. */
        QUEUE_PAIR_ACCESS_ERROR(Subject.QUEUE),
        /** The first packet reached a queue pair in RTR. */
        COMMUNICATION_ESTABLISHED(Subject.QUEUE),
        /** A queue pair in SQD has finished its sends. */
        SEND_QUEUE_DRAINED(Subject.QUEUE),
        /** A connection moved to its alternate path. */
        PATH_MIGRATED(Subject.QUEUE),
        /** A connection could not move to its alternate path. */
        PATH_MIGRATION_ERROR(Subject.QUEUE),
        /** A failed queue pair will take no more receives from its shared receive queue. */
        LAST_REQUEST_REACHED(Subject.QUEUE),
        /** A shared receive queue failed. */
        SHARED_RECEIVE_QUEUE_ERROR(Subject.QUEUE),
        /** A shared receive queue fell below the limit of {@link SharedReceiveQueue#armLimit}. */
        SHARED_RECEIVE_QUEUE_LIMIT(Subject.QUEUE),
        /** A work queue went to the error state. */
        WORK_QUEUE_FATAL(Subject.QUEUE),
        /** A link came up. */
        PORT_ACTIVE(Subject.PORT),
        /** A link went down. */
        PORT_ERROR(Subject.PORT),
        /** A port's LID changed. */
        LID_CHANGE(Subject.PORT),
        /** A port's P_Key table changed. */
        PARTITION_KEY_CHANGE(Subject.PORT),
        /** A port's GID table changed. */
        GID_CHANGE(Subject.PORT),
        /** Another subnet manager took over. */
        SUBNET_MANAGER_CHANGE(Subject.PORT),
        /** The subnet manager asks clients to join their multicast groups again. */
        CLIENT_REREGISTER(Subject.PORT),
        /** The device failed or was removed. Every queue hears of it, and every request ends as flushed. */
        DEVICE_FATAL(Subject.DEVICE),
        /** One that this release does not know. */
        UNKNOWN(Subject.DEVICE),
        /** The subscription was full, and its oldest events were dropped. Ask the resources for their present state. */
        EVENTS_LOST(Subject.DEVICE);

        private final Subject subject;

        Kind(Subject subject) {
            this.subject = subject;
        }

        static Kind ofCode(int code) {
            for (Kind kind : values()) {
                if (kind.code() == code) {
                    return kind;
                }
            }
            return UNKNOWN;
        }

        /** Its number in C. */
        int code() {
            return switch (this) {
                case COMPLETION_QUEUE_ERROR -> IBV_EVENT_CQ_ERR();
                case QUEUE_PAIR_FATAL -> IBV_EVENT_QP_FATAL();
                case QUEUE_PAIR_REQUEST_ERROR -> IBV_EVENT_QP_REQ_ERR();
                case QUEUE_PAIR_ACCESS_ERROR -> IBV_EVENT_QP_ACCESS_ERR();
                case COMMUNICATION_ESTABLISHED -> IBV_EVENT_COMM_EST();
                case SEND_QUEUE_DRAINED -> IBV_EVENT_SQ_DRAINED();
                case PATH_MIGRATED -> IBV_EVENT_PATH_MIG();
                case PATH_MIGRATION_ERROR -> IBV_EVENT_PATH_MIG_ERR();
                case LAST_REQUEST_REACHED -> IBV_EVENT_QP_LAST_WQE_REACHED();
                case SHARED_RECEIVE_QUEUE_ERROR -> IBV_EVENT_SRQ_ERR();
                case SHARED_RECEIVE_QUEUE_LIMIT -> IBV_EVENT_SRQ_LIMIT_REACHED();
                case WORK_QUEUE_FATAL -> IBV_EVENT_WQ_FATAL();
                case PORT_ACTIVE -> IBV_EVENT_PORT_ACTIVE();
                case PORT_ERROR -> IBV_EVENT_PORT_ERR();
                case LID_CHANGE -> IBV_EVENT_LID_CHANGE();
                case PARTITION_KEY_CHANGE -> IBV_EVENT_PKEY_CHANGE();
                case GID_CHANGE -> IBV_EVENT_GID_CHANGE();
                case SUBNET_MANAGER_CHANGE -> IBV_EVENT_SM_CHANGE();
                case CLIENT_REREGISTER -> IBV_EVENT_CLIENT_REREGISTER();
                case DEVICE_FATAL -> IBV_EVENT_DEVICE_FATAL();
                case UNKNOWN, EVENTS_LOST -> -1;
            };
        }
    }

    private final Kind kind;
    private final Resource resource;
    private final int port;

    AsyncEvent(Kind kind, Resource resource, int port) {
        this.kind = kind;
        this.resource = resource;
        this.port = port;
    }

    /** The event of an {@code enum ibv_event_type}, or null if it is about a queue that has closed. */
    static @Nullable AsyncEvent of(int type, Context context, int port, @Nullable Resource queue) {
        Kind kind = Kind.ofCode(type);
        return switch (kind.subject) {
            case DEVICE -> new AsyncEvent(kind, context, 0);
            case PORT -> new AsyncEvent(kind, context, port);
            case QUEUE -> queue == null ? null : new AsyncEvent(kind, queue, 0);
        };
    }

    /** What happened. */
    public Kind kind() {
        return kind;
    }

    /**
     * The queue that it happened to; for a port or the device, the context; for lost events, what was subscribed to.
     */
    public Resource resource() {
        return resource;
    }

    /** The port that it happened to, if any. */
    public OptionalInt port() {
        return port == 0 ? OptionalInt.empty() : OptionalInt.of(port);
    }

    @Override
    public String toString() {
        return kind + " on " + resource + (port == 0 ? "" : " port " + port);
    }
}
