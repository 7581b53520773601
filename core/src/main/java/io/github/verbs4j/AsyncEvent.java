package io.github.verbs4j;

import java.util.OptionalInt;

/** Something that happened outside any request: {@code struct ibv_async_event}. See {@link Resource#subscribe}. */
public final class AsyncEvent {
    enum Subject {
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

        Subject subject() {
            return subject;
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
