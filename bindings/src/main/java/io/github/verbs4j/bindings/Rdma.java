package io.github.verbs4j.bindings;

import static io.github.verbs4j.bindings.NativeCall.pointer;
import static io.github.verbs4j.bindings.NativeCall.status;
import static io.github.verbs4j.bindings.NativeCall.unchecked;
import static io.github.verbs4j.bindings.NativeLibrary.RDMACM;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The functions of librdmacm, with errno. */
public final class Rdma {
    // Finding a function allocates, so those that release things or read events are found beforehand.
    private static final MemorySegment DESTROY_EVENT_CHANNEL = RDMACM.function("rdma_destroy_event_channel");
    private static final MemorySegment DESTROY_ID = RDMACM.function("rdma_destroy_id");
    private static final MemorySegment DISCONNECT = RDMACM.function("rdma_disconnect");
    private static final MemorySegment GET_CM_EVENT = RDMACM.function("rdma_get_cm_event");
    private static final MemorySegment ACK_CM_EVENT = RDMACM.function("rdma_ack_cm_event");

    private Rdma() {}

    public static long createEventChannel() {
        return pointer(RDMACM.function("rdma_create_event_channel"));
    }

    /** Returns 0, since it cannot fail. */
    public static int destroyEventChannel(long channel) {
        unchecked(DESTROY_EVENT_CHANNEL, channel);
        return 0;
    }

    /** Returns the new identifier. */
    public static long createId(long channel, int portSpace) {
        return NativeCall.outPointer(RDMACM.function("rdma_create_id"), channel, 0, portSpace);
    }

    public static int destroyId(long id) {
        return status(DESTROY_ID, id);
    }

    public static int bindAddr(long id, MemorySegment address) {
        return status(RDMACM.function("rdma_bind_addr"), id, address.address());
    }

    public static int listen(long id, int backlog) {
        return status(RDMACM.function("rdma_listen"), id, backlog);
    }

    public static int resolveAddr(long id, MemorySegment source, MemorySegment destination, int timeoutMillis) {
        return status(RDMACM.function("rdma_resolve_addr"), id, source.address(), destination.address(), timeoutMillis);
    }

    public static int resolveRoute(long id, int timeoutMillis) {
        return status(RDMACM.function("rdma_resolve_route"), id, timeoutMillis);
    }

    public static int connect(long id, MemorySegment parameters) {
        return status(RDMACM.function("rdma_connect"), id, parameters.address());
    }

    public static int establish(long id) {
        return status(RDMACM.function("rdma_establish"), id);
    }

    public static int accept(long id, MemorySegment parameters) {
        return status(RDMACM.function("rdma_accept"), id, parameters.address());
    }

    public static int reject(long id, MemorySegment data) {
        int length = (int) data.byteSize();
        return status(RDMACM.function("rdma_reject"), id, data.address(), length);
    }

    public static int setLocalEce(long id, MemorySegment ece) {
        return status(RDMACM.function("rdma_set_local_ece"), id, ece.address());
    }

    public static int getRemoteEce(long id, MemorySegment ece) {
        return status(RDMACM.function("rdma_get_remote_ece"), id, ece.address());
    }

    public static int disconnect(long id) {
        return status(DISCONNECT, id);
    }

    /** Returns the event. */
    public static long getCmEvent(long channel) {
        return NativeCall.outPointer(GET_CM_EVENT, channel, 0, 0);
    }

    public static int ackCmEvent(long event) {
        return status(ACK_CM_EVENT, event);
    }

    public static int setOption(long id, int level, int name, MemorySegment value) {
        return status(RDMACM.function("rdma_set_option"), id, level, name, value.address(), value.byteSize());
    }

    /** Returns the mask of the attributes that it filled in. */
    public static int initQpAttr(long id, MemorySegment attributes) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment mask = arena.allocate(JAVA_INT);
            int result = status(RDMACM.function("rdma_init_qp_attr"), id, attributes.address(), mask.address());
            return result < 0 ? result : mask.get(JAVA_INT, 0);
        }
    }

    public static int joinMulticast(long id, MemorySegment address) {
        return status(RDMACM.function("rdma_join_multicast"), id, address.address(), 0);
    }
}
