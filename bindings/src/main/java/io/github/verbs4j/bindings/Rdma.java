package io.github.verbs4j.bindings;

import static io.github.verbs4j.bindings.NativeCall.pointer;
import static io.github.verbs4j.bindings.NativeCall.status;
import static io.github.verbs4j.bindings.NativeCall.unchecked;
import static io.github.verbs4j.bindings.generated.Librdmacm.rdma_accept$address;
import static io.github.verbs4j.bindings.generated.Librdmacm.rdma_ack_cm_event$address;
import static io.github.verbs4j.bindings.generated.Librdmacm.rdma_bind_addr$address;
import static io.github.verbs4j.bindings.generated.Librdmacm.rdma_connect$address;
import static io.github.verbs4j.bindings.generated.Librdmacm.rdma_create_event_channel$address;
import static io.github.verbs4j.bindings.generated.Librdmacm.rdma_create_id$address;
import static io.github.verbs4j.bindings.generated.Librdmacm.rdma_destroy_event_channel$address;
import static io.github.verbs4j.bindings.generated.Librdmacm.rdma_destroy_id$address;
import static io.github.verbs4j.bindings.generated.Librdmacm.rdma_disconnect$address;
import static io.github.verbs4j.bindings.generated.Librdmacm.rdma_establish$address;
import static io.github.verbs4j.bindings.generated.Librdmacm.rdma_get_cm_event$address;
import static io.github.verbs4j.bindings.generated.Librdmacm.rdma_init_qp_attr$address;
import static io.github.verbs4j.bindings.generated.Librdmacm.rdma_join_multicast$address;
import static io.github.verbs4j.bindings.generated.Librdmacm.rdma_listen$address;
import static io.github.verbs4j.bindings.generated.Librdmacm.rdma_reject$address;
import static io.github.verbs4j.bindings.generated.Librdmacm.rdma_resolve_addr$address;
import static io.github.verbs4j.bindings.generated.Librdmacm.rdma_resolve_route$address;
import static io.github.verbs4j.bindings.generated.Librdmacm.rdma_set_option$address;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The functions of librdmacm, with errno. */
public final class Rdma {
    // Finding a symbol initialises a class, which is unusable for good if that runs out of memory. So what releases
    // things or reads events is found before there is anything to release.
    private static final MemorySegment DESTROY_EVENT_CHANNEL = rdma_destroy_event_channel$address();
    private static final MemorySegment DESTROY_ID = rdma_destroy_id$address();
    private static final MemorySegment DISCONNECT = rdma_disconnect$address();
    private static final MemorySegment GET_CM_EVENT = rdma_get_cm_event$address();
    private static final MemorySegment ACK_CM_EVENT = rdma_ack_cm_event$address();

    private Rdma() {}

    public static long createEventChannel() {
        return pointer(rdma_create_event_channel$address());
    }

    /** Returns 0, since it cannot fail. */
    public static int destroyEventChannel(long channel) {
        unchecked(DESTROY_EVENT_CHANNEL, channel);
        return 0;
    }

    /** Returns the new identifier. */
    public static long createId(long channel, int portSpace) {
        return NativeCall.outPointer(rdma_create_id$address(), channel, 0, portSpace);
    }

    public static int destroyId(long id) {
        return status(DESTROY_ID, id);
    }

    public static int bindAddr(long id, MemorySegment address) {
        return status(rdma_bind_addr$address(), id, address.address());
    }

    public static int listen(long id, int backlog) {
        return status(rdma_listen$address(), id, backlog);
    }

    public static int resolveAddr(long id, MemorySegment source, MemorySegment destination, int timeoutMillis) {
        return status(rdma_resolve_addr$address(), id, source.address(), destination.address(), timeoutMillis);
    }

    public static int resolveRoute(long id, int timeoutMillis) {
        return status(rdma_resolve_route$address(), id, timeoutMillis);
    }

    public static int connect(long id, MemorySegment parameters) {
        return status(rdma_connect$address(), id, parameters.address());
    }

    public static int establish(long id) {
        return status(rdma_establish$address(), id);
    }

    public static int accept(long id, MemorySegment parameters) {
        return status(rdma_accept$address(), id, parameters.address());
    }

    public static int reject(long id, MemorySegment data) {
        return status(rdma_reject$address(), id, data.address(), data.byteSize());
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
        return status(rdma_set_option$address(), id, level, name, value.address(), value.byteSize());
    }

    /** Returns the mask of the attributes that it filled in. */
    public static int initQpAttr(long id, MemorySegment attributes) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment mask = arena.allocate(JAVA_INT);
            int result = status(rdma_init_qp_attr$address(), id, attributes.address(), mask.address());
            return result < 0 ? result : mask.get(JAVA_INT, 0);
        }
    }

    public static int joinMulticast(long id, MemorySegment address) {
        return status(rdma_join_multicast$address(), id, address.address(), 0);
    }
}
