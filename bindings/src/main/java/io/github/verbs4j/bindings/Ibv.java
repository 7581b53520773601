package io.github.verbs4j.bindings;

import static io.github.verbs4j.bindings.NativeCall.pointer;
import static io.github.verbs4j.bindings.NativeCall.status;
import static io.github.verbs4j.bindings.NativeCall.unchecked;
import static io.github.verbs4j.bindings.generated.Libibverbs._ibv_query_gid_table$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_ack_async_event$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_ack_cq_events$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_alloc_pd$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_attach_mcast$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_close_device$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_create_ah$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_create_comp_channel$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_create_cq$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_create_qp$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_create_srq$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_dealloc_pd$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_dereg_mr$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_destroy_ah$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_destroy_comp_channel$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_destroy_cq$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_destroy_qp$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_destroy_srq$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_detach_mcast$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_free_device_list$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_get_async_event$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_get_cq_event$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_get_device_guid$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_get_device_list$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_modify_qp$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_modify_srq$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_open_device$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_query_device$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_query_pkey$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_query_qp$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_reg_mr_iova2$address;
import static io.github.verbs4j.bindings.generated.Libibverbs.ibv_resize_cq$address;

import io.github.verbs4j.bindings.generated.ibv_gid_entry;
import java.lang.foreign.MemorySegment;

/** The verbs that libibverbs exports, with errno. */
public final class Ibv {
    // Finding a symbol initialises a class, which is unusable for good if that runs out of memory. So what releases
    // things or reads events is found before there is anything to release.
    private static final MemorySegment FREE_DEVICE_LIST = ibv_free_device_list$address();
    private static final MemorySegment CLOSE_DEVICE = ibv_close_device$address();
    private static final MemorySegment DEALLOC_PD = ibv_dealloc_pd$address();
    private static final MemorySegment DEREG_MR = ibv_dereg_mr$address();
    private static final MemorySegment DESTROY_COMP_CHANNEL = ibv_destroy_comp_channel$address();
    private static final MemorySegment DESTROY_CQ = ibv_destroy_cq$address();
    private static final MemorySegment DESTROY_QP = ibv_destroy_qp$address();
    private static final MemorySegment DESTROY_SRQ = ibv_destroy_srq$address();
    private static final MemorySegment DESTROY_AH = ibv_destroy_ah$address();
    private static final MemorySegment DETACH_MCAST = ibv_detach_mcast$address();
    private static final MemorySegment GET_ASYNC_EVENT = ibv_get_async_event$address();
    private static final MemorySegment ACK_ASYNC_EVENT = ibv_ack_async_event$address();
    private static final MemorySegment GET_CQ_EVENT = ibv_get_cq_event$address();
    private static final MemorySegment ACK_CQ_EVENTS = ibv_ack_cq_events$address();

    private Ibv() {}

    public static long getDeviceList() {
        return pointer(ibv_get_device_list$address(), 0);
    }

    public static void freeDeviceList(long list) {
        unchecked(FREE_DEVICE_LIST, list);
    }

    /** In network byte order. */
    public static long getDeviceGuid(long device) {
        return unchecked(ibv_get_device_guid$address(), device);
    }

    public static long openDevice(long device) {
        return pointer(ibv_open_device$address(), device);
    }

    public static int closeDevice(long context) {
        return status(CLOSE_DEVICE, context);
    }

    public static int queryDevice(long context, MemorySegment attributes) {
        return status(ibv_query_device$address(), context, attributes.address());
    }

    /** Returns the number of entries in use, on all ports. */
    public static int queryGidTable(long context, MemorySegment entries) {
        long size = ibv_gid_entry.sizeof();
        return (int) unchecked(
                _ibv_query_gid_table$address(), context, entries.address(), entries.byteSize() / size, 0, size);
    }

    public static int queryPkey(long context, int port, int index, MemorySegment key) {
        return status(ibv_query_pkey$address(), context, port, index, key.address());
    }

    public static int getAsyncEvent(long context, long event) {
        return status(GET_ASYNC_EVENT, context, event);
    }

    public static void ackAsyncEvent(long event) {
        FastPath.call(ACK_ASYNC_EVENT, event, 0, 0, 0);
    }

    public static long allocPd(long context) {
        return pointer(ibv_alloc_pd$address(), context);
    }

    public static int deallocPd(long pd) {
        return status(DEALLOC_PD, pd);
    }

    /** {@code ibv_reg_mr} is a macro over this function. */
    public static long regMr(long pd, long address, long size, int access) {
        return pointer(ibv_reg_mr_iova2$address(), pd, address, size, address, access);
    }

    public static int deregMr(long mr) {
        return status(DEREG_MR, mr);
    }

    public static long createCompChannel(long context) {
        return pointer(ibv_create_comp_channel$address(), context);
    }

    public static int destroyCompChannel(long channel) {
        return status(DESTROY_COMP_CHANNEL, channel);
    }

    public static long createCq(long context, int capacity, long channel, int vector) {
        return pointer(ibv_create_cq$address(), context, capacity, 0, channel, vector);
    }

    public static int resizeCq(long cq, int capacity) {
        return status(ibv_resize_cq$address(), cq, capacity);
    }

    public static int destroyCq(long cq) {
        return status(DESTROY_CQ, cq);
    }

    /** Stores the completion queue and its context at {@code out}. Returns 0, or -1 if there is no event. */
    public static int getCqEvent(long channel, long out) {
        return (int) FastPath.call(GET_CQ_EVENT, channel, out, out + Long.BYTES, 0);
    }

    public static void ackCqEvent(long cq) {
        FastPath.call(ACK_CQ_EVENTS, cq, 1, 0, 0);
    }

    public static long createQp(long pd, MemorySegment attributes) {
        return pointer(ibv_create_qp$address(), pd, attributes.address());
    }

    public static int modifyQp(long qp, MemorySegment attributes, int mask) {
        return status(ibv_modify_qp$address(), qp, attributes.address(), mask);
    }

    public static int queryQp(long qp, MemorySegment attributes, int mask, MemorySegment initial) {
        return status(ibv_query_qp$address(), qp, attributes.address(), mask, initial.address());
    }

    public static int destroyQp(long qp) {
        return status(DESTROY_QP, qp);
    }

    public static long createSrq(long pd, MemorySegment attributes) {
        return pointer(ibv_create_srq$address(), pd, attributes.address());
    }

    public static int modifySrq(long srq, MemorySegment attributes, int mask) {
        return status(ibv_modify_srq$address(), srq, attributes.address(), mask);
    }

    public static int destroySrq(long srq) {
        return status(DESTROY_SRQ, srq);
    }

    public static long createAh(long pd, MemorySegment attributes) {
        return pointer(ibv_create_ah$address(), pd, attributes.address());
    }

    public static int destroyAh(long ah) {
        return status(DESTROY_AH, ah);
    }

    public static int attachMcast(long qp, long gid, int lid) {
        return status(ibv_attach_mcast$address(), qp, gid, lid);
    }

    public static int detachMcast(long qp, long gid, int lid) {
        return status(DETACH_MCAST, qp, gid, lid);
    }
}
