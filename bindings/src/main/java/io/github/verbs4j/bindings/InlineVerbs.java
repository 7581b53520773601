package io.github.verbs4j.bindings;

import static io.github.verbs4j.bindings.NativeCall.pointer;
import static io.github.verbs4j.bindings.NativeCall.status;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_INIT_ATTR_PD;

import io.github.verbs4j.bindings.generated.ibv_context;
import io.github.verbs4j.bindings.generated.ibv_context_ops;
import io.github.verbs4j.bindings.generated.ibv_device_attr_ex;
import io.github.verbs4j.bindings.generated.ibv_qp_init_attr_ex;
import io.github.verbs4j.bindings.generated.ibv_wq;
import io.github.verbs4j.bindings.generated.verbs_context;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The header's {@code static inline} verbs that are off the fast path. A verb that the provider lacks gives EOPNOTSUPP.
 */
public final class InlineVerbs {
    private static final long ABI_IS_EXTENDED = -1;

    private static final Platform PLATFORM = Platform.current();
    private static final long ABI_COMPAT = PLATFORM.offset(ibv_context.layout(), ibv_context.abi_compat$offset());
    private static final long EXTENDED_CONTEXT_SIZE = PLATFORM.size(verbs_context.layout());

    private static final Map<Long, MemorySegment> FUNCTIONS = new ConcurrentHashMap<>();

    private InlineVerbs() {}

    /** The exported function of this name fills an older, shorter struct. */
    public static int queryPort(long context, int port, MemorySegment attributes) {
        return status(
                extended(context, verbs_context.query_port$offset()),
                context,
                port,
                attributes.address(),
                attributes.byteSize());
    }

    public static int queryDeviceEx(long context, MemorySegment attributes) {
        int result = status(
                extended(context, verbs_context.query_device_ex$offset()),
                context,
                0,
                attributes.address(),
                attributes.byteSize());
        if (result == -Libc.EOPNOTSUPP || result == -Libc.ENOSYS) {
            return Ibv.queryDevice(context, ibv_device_attr_ex.orig_attr(attributes.fill((byte) 0)));
        }
        return result;
    }

    public static int queryRtValues(long context, MemorySegment values) {
        return status(extended(context, verbs_context.query_rt_values$offset()), context, values.address());
    }

    public static long createCqEx(long context, MemorySegment attributes) {
        return pointer(extended(context, verbs_context.create_cq_ex$offset()), context, attributes.address());
    }

    public static int modifyCq(long context, long cq, MemorySegment attributes) {
        return status(extended(context, verbs_context.modify_cq$offset()), cq, attributes.address());
    }

    public static int modifyQpRateLimit(long context, long qp, MemorySegment attributes) {
        return status(extended(context, verbs_context.modify_qp_rate_limit$offset()), qp, attributes.address());
    }

    public static long createQpEx(long context, MemorySegment attributes) {
        if (ibv_qp_init_attr_ex.comp_mask(attributes) == IBV_QP_INIT_ATTR_PD()) {
            return Ibv.createQp(ibv_qp_init_attr_ex.pd(attributes).address(), attributes);
        }
        return pointer(extended(context, verbs_context.create_qp_ex$offset()), context, attributes.address());
    }

    public static long openXrcd(long context, MemorySegment attributes) {
        return pointer(extended(context, verbs_context.open_xrcd$offset()), context, attributes.address());
    }

    public static int closeXrcd(long context, long xrcd) {
        return status(extended(context, verbs_context.close_xrcd$offset()), xrcd);
    }

    public static long createSrqEx(long context, MemorySegment attributes) {
        return pointer(extended(context, verbs_context.create_srq_ex$offset()), context, attributes.address());
    }

    public static int getSrqNum(long context, long srq, MemorySegment number) {
        return status(extended(context, verbs_context.get_srq_num$offset()), srq, number.address());
    }

    /** The first half of {@code ibv_create_wq}. Follow it with {@link #initializeWq}. */
    public static long createWq(long context, MemorySegment attributes) {
        return pointer(extended(context, verbs_context.create_wq$offset()), context, attributes.address());
    }

    public static void initializeWq(long wq) {
        Memory.putLong(wq + ibv_wq.wq_context$offset(), 0);
        Memory.putInt(wq + PLATFORM.offset(ibv_wq.layout(), ibv_wq.events_completed$offset()), 0);
        Libc.initMutexAndCondition(
                wq + ibv_wq.mutex$offset(), wq + PLATFORM.offset(ibv_wq.layout(), ibv_wq.cond$offset()));
    }

    public static int modifyWq(long context, long wq, MemorySegment attributes) {
        return status(extended(context, verbs_context.modify_wq$offset()), wq, attributes.address());
    }

    public static int destroyWq(long context, long wq) {
        return status(extended(context, verbs_context.destroy_wq$offset()), wq);
    }

    public static long createRwqIndTable(long context, MemorySegment attributes) {
        return pointer(extended(context, verbs_context.create_rwq_ind_table$offset()), context, attributes.address());
    }

    public static int destroyRwqIndTable(long context, long table) {
        return status(extended(context, verbs_context.destroy_rwq_ind_table$offset()), table);
    }

    public static long createFlow(long context, long qp, MemorySegment attributes) {
        return pointer(extended(context, verbs_context.ibv_create_flow$offset()), qp, attributes.address());
    }

    public static int destroyFlow(long context, long flow) {
        return status(extended(context, verbs_context.ibv_destroy_flow$offset()), flow);
    }

    public static long createCounters(long context, MemorySegment attributes) {
        return pointer(extended(context, verbs_context.create_counters$offset()), context, attributes.address());
    }

    public static int destroyCounters(long context, long counters) {
        return status(extended(context, verbs_context.destroy_counters$offset()), counters);
    }

    /** For the flows that are made with the counters afterwards. */
    public static int attachCountersPoint(long context, long counters, MemorySegment point) {
        return status(
                extended(context, verbs_context.attach_counters_point_flow$offset()), counters, point.address(), 0);
    }

    public static int readCounters(long context, long counters, MemorySegment values) {
        int count = (int) (values.byteSize() / Long.BYTES);
        return status(extended(context, verbs_context.read_counters$offset()), counters, values.address(), count, 0);
    }

    public static long allocTd(long context, MemorySegment attributes) {
        return pointer(extended(context, verbs_context.alloc_td$offset()), context, attributes.address());
    }

    public static int deallocTd(long context, long td) {
        return status(extended(context, verbs_context.dealloc_td$offset()), td);
    }

    /** The result is an {@code ibv_pd}, and is destroyed as one. */
    public static long allocParentDomain(long context, MemorySegment attributes) {
        return pointer(extended(context, verbs_context.alloc_parent_domain$offset()), context, attributes.address());
    }

    public static long allocMw(long context, long pd, int type) {
        return pointer(operation(context, ibv_context_ops.alloc_mw$offset()), pd, type);
    }

    public static int deallocMw(long context, long mw) {
        return status(operation(context, ibv_context_ops.dealloc_mw$offset()), mw);
    }

    /** The provider's function in a slot of {@code ibv_context.ops}; null if it has none. */
    public static MemorySegment operation(long context, long slot) {
        return function(context + ibv_context.ops$offset() + slot);
    }

    /** The function whose pointer is stored at {@code slot}. Queues share the object, so it stays in the cache. */
    public static MemorySegment function(long slot) {
        MemorySegment function = MemorySegment.ofAddress(Memory.getLong(slot));
        return Objects.requireNonNullElse(FUNCTIONS.putIfAbsent(function.address(), function), function);
    }

    /**
     * {@code verbs_context} ends with the {@code ibv_context} and grows downwards, so an old library lacks its start.
     */
    static MemorySegment extended(long context, long slot) {
        if (Memory.getLong(context + ABI_COMPAT) != ABI_IS_EXTENDED) {
            return MemorySegment.NULL;
        }
        long start = context - verbs_context.context$offset();
        boolean present = Memory.getLong(start + verbs_context.sz$offset()) >= EXTENDED_CONTEXT_SIZE - slot;
        return present ? function(start + slot) : MemorySegment.NULL;
    }
}
