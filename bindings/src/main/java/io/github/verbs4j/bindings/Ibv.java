package io.github.verbs4j.bindings;

import static io.github.verbs4j.bindings.NativeCall.pointer;
import static io.github.verbs4j.bindings.NativeCall.status;
import static io.github.verbs4j.bindings.NativeCall.unchecked;
import static io.github.verbs4j.bindings.NativeLibrary.IBVERBS;

import io.github.verbs4j.bindings.generated.ibv_gid_entry;
import java.lang.foreign.MemorySegment;

/** The verbs that libibverbs exports, with errno. */
public final class Ibv {
    // Finding a function allocates, so those that release things or read events are found beforehand.
    private static final MemorySegment FREE_DEVICE_LIST = IBVERBS.function("ibv_free_device_list");
    private static final MemorySegment CLOSE_DEVICE = IBVERBS.function("ibv_close_device");
    private static final MemorySegment DEALLOC_PD = IBVERBS.function("ibv_dealloc_pd");
    private static final MemorySegment DEREG_MR = IBVERBS.function("ibv_dereg_mr");
    private static final MemorySegment DESTROY_COMP_CHANNEL = IBVERBS.function("ibv_destroy_comp_channel");
    private static final MemorySegment DESTROY_CQ = IBVERBS.function("ibv_destroy_cq");
    private static final MemorySegment DESTROY_QP = IBVERBS.function("ibv_destroy_qp");
    private static final MemorySegment DESTROY_SRQ = IBVERBS.function("ibv_destroy_srq");
    private static final MemorySegment DESTROY_AH = IBVERBS.function("ibv_destroy_ah");
    private static final MemorySegment DETACH_MCAST = IBVERBS.function("ibv_detach_mcast");
    private static final MemorySegment GET_ASYNC_EVENT = IBVERBS.function("ibv_get_async_event");
    private static final MemorySegment ACK_ASYNC_EVENT = IBVERBS.function("ibv_ack_async_event");
    private static final MemorySegment GET_CQ_EVENT = IBVERBS.function("ibv_get_cq_event");
    private static final MemorySegment ACK_CQ_EVENTS = IBVERBS.function("ibv_ack_cq_events");

    /** The flag that {@code RDMAV_ALLOW_DISASSOC_DESTROY} sets. libibverbs exports it for its providers. */
    private static final long ALLOW_DISASSOCIATE_DESTROY = IBVERBS.variable("verbs_allow_disassociate_destroy");

    private Ibv() {}

    /**
     * Sets, for the whole process, whether a verb that destroys frees its object although the device has been removed.
     */
    public static void allowDestroyAfterRemoval(boolean allowed) {
        if (ALLOW_DISASSOCIATE_DESTROY != 0) {
            Memory.putByte(ALLOW_DISASSOCIATE_DESTROY, (byte) (allowed ? 1 : 0));
        }
    }

    public static long getDeviceList() {
        return pointer(IBVERBS.function("ibv_get_device_list"), 0);
    }

    public static void freeDeviceList(long list) {
        unchecked(FREE_DEVICE_LIST, list);
    }

    /** In network byte order. */
    public static long getDeviceGuid(long device) {
        return unchecked(IBVERBS.function("ibv_get_device_guid"), device);
    }

    public static long openDevice(long device) {
        return pointer(IBVERBS.function("ibv_open_device"), device);
    }

    public static int closeDevice(long context) {
        return status(CLOSE_DEVICE, context);
    }

    public static int queryDevice(long context, MemorySegment attributes) {
        return status(IBVERBS.function("ibv_query_device"), context, attributes.address());
    }

    /** Returns the number of entries in use, on all ports. */
    public static int queryGidTable(long context, MemorySegment entries) {
        long size = ibv_gid_entry.sizeof();
        return (int) unchecked(
                IBVERBS.function("_ibv_query_gid_table"),
                context,
                entries.address(),
                entries.byteSize() / size,
                0,
                size);
    }

    public static int queryPkey(long context, int port, int index, MemorySegment key) {
        return status(IBVERBS.function("ibv_query_pkey"), context, port, index, key.address());
    }

    public static int getAsyncEvent(long context, long event) {
        return status(GET_ASYNC_EVENT, context, event);
    }

    public static void ackAsyncEvent(long event) {
        FastPath.call(ACK_ASYNC_EVENT, event, 0, 0, 0);
    }

    public static long allocPd(long context) {
        return pointer(IBVERBS.function("ibv_alloc_pd"), context);
    }

    public static int deallocPd(long pd) {
        return status(DEALLOC_PD, pd);
    }

    /** {@code ibv_reg_mr} is a macro over this function. */
    public static long regMr(long pd, long address, long size, int access) {
        return pointer(IBVERBS.function("ibv_reg_mr_iova2"), pd, address, size, address, access);
    }

    /** Requests name the region's first byte by its offset in the dma-buf. */
    public static long regDmabufMr(long pd, long offset, long size, int descriptor, int access) {
        return pointer(IBVERBS.function("ibv_reg_dmabuf_mr"), pd, offset, size, offset, descriptor, access);
    }

    /** Leaves the region in its protection domain. */
    public static int reregMr(long mr, int changes, long address, long size, int access) {
        return NativeCall.nonzero(IBVERBS.function("ibv_rereg_mr"), mr, changes, 0, address, size, access);
    }

    public static int deregMr(long mr) {
        return status(DEREG_MR, mr);
    }

    public static long createCompChannel(long context) {
        return pointer(IBVERBS.function("ibv_create_comp_channel"), context);
    }

    public static int destroyCompChannel(long channel) {
        return status(DESTROY_COMP_CHANNEL, channel);
    }

    public static long createCq(long context, int capacity, long channel, int vector) {
        return pointer(IBVERBS.function("ibv_create_cq"), context, capacity, 0, channel, vector);
    }

    public static int resizeCq(long cq, int capacity) {
        return status(IBVERBS.function("ibv_resize_cq"), cq, capacity);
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
        return pointer(IBVERBS.function("ibv_create_qp"), pd, attributes.address());
    }

    public static int modifyQp(long qp, MemorySegment attributes, int mask) {
        return status(IBVERBS.function("ibv_modify_qp"), qp, attributes.address(), mask);
    }

    public static int queryQp(long qp, MemorySegment attributes, int mask, MemorySegment initial) {
        return status(IBVERBS.function("ibv_query_qp"), qp, attributes.address(), mask, initial.address());
    }

    public static int queryEce(long qp, MemorySegment ece) {
        return status(IBVERBS.function("ibv_query_ece"), qp, ece.address());
    }

    public static int setEce(long qp, MemorySegment ece) {
        return status(IBVERBS.function("ibv_set_ece"), qp, ece.address());
    }

    public static int destroyQp(long qp) {
        return status(DESTROY_QP, qp);
    }

    public static long createSrq(long pd, MemorySegment attributes) {
        return pointer(IBVERBS.function("ibv_create_srq"), pd, attributes.address());
    }

    public static int modifySrq(long srq, MemorySegment attributes, int mask) {
        return status(IBVERBS.function("ibv_modify_srq"), srq, attributes.address(), mask);
    }

    public static int destroySrq(long srq) {
        return status(DESTROY_SRQ, srq);
    }

    public static long createAh(long pd, MemorySegment attributes) {
        return pointer(IBVERBS.function("ibv_create_ah"), pd, attributes.address());
    }

    public static int destroyAh(long ah) {
        return status(DESTROY_AH, ah);
    }

    public static int attachMcast(long qp, long gid, int lid) {
        return status(IBVERBS.function("ibv_attach_mcast"), qp, gid, lid);
    }

    public static int detachMcast(long qp, long gid, int lid) {
        return status(DETACH_MCAST, qp, gid, lid);
    }
}
