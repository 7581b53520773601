package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_SRQT_XRC;
import static io.github.verbs4j.bindings.generated.Constants.IBV_SRQ_INIT_ATTR_CQ;
import static io.github.verbs4j.bindings.generated.Constants.IBV_SRQ_INIT_ATTR_PD;
import static io.github.verbs4j.bindings.generated.Constants.IBV_SRQ_INIT_ATTR_TYPE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_SRQ_INIT_ATTR_XRCD;
import static io.github.verbs4j.bindings.generated.Constants.IBV_SRQ_LIMIT;

import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.generated.ibv_srq_attr;
import io.github.verbs4j.bindings.generated.ibv_srq_init_attr_ex;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.QueueLimits;
import io.github.verbs4j.internal.support.Ranges;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/**
 * Receives that many queue pairs draw on: {@code struct ibv_srq}. They all complete on its one completion queue, in the
 * order that messages end. Closing it closes those queue pairs.
 */
public final class SharedReceiveQueue extends RequestQueue {

    private static final int NOT_XRC = -1;

    private final int xrcNumber;

    private SharedReceiveQueue(Lifetime lifetime, ReceiveQueueBuilder.Setup setup, long handle) {
        super(lifetime, setup.domain(), handle, null, setup.side(NativeQueue.Kind.SHARED_RECEIVES, handle));
        xrcNumber = setup.xrcDomain() == null ? NOT_XRC : askNumber();
    }

    static SharedReceiveQueue open(Lifetime lifetime, ReceiveQueueBuilder.Setup setup) {
        Context context = setup.domain().context();
        DeviceAttributes device = context.attributes();
        if (device.maxSharedReceiveQueues() == 0) {
            throw Errors.lacks(context, "shared receive queues", "ibv_create_srq");
        }
        if (setup.stripVlan()) {
            throw new IllegalArgumentException("stripVlan does not apply to shared receive queues");
        }
        try (Arena arena = Arena.ofConfined()) {
            // It starts as an ibv_srq_init_attr does.
            MemorySegment attributes = ibv_srq_init_attr_ex.allocate(arena);
            MemorySegment sizes = ibv_srq_init_attr_ex.attr(attributes);
            ibv_srq_attr.max_wr(
                    sizes,
                    QueueLimits.checkDepth(
                            "The depth", setup.limits().depth(), device.maxSharedReceiveDepth(), context));
            ibv_srq_attr.max_sge(
                    sizes,
                    QueueLimits.checkScatter(setup.limits().scatter(), device.maxSharedReceiveScatter(), context));
            long handle = lifetime.own(() -> createNative(setup, attributes), "ibv_destroy_srq", Ibv::destroySrq);
            Errors.check(handle, "ibv_create_srq", context);
            setup.limits()
                    .requireGranted(
                            ibv_srq_attr.max_wr(sizes), ibv_srq_attr.max_sge(sizes), 0, "ibv_create_srq", context);
            return new SharedReceiveQueue(lifetime, setup, handle);
        }
    }

    private static long createNative(ReceiveQueueBuilder.Setup setup, MemorySegment attributes) {
        XrcDomain xrc = setup.xrcDomain();
        if (xrc == null) {
            return Ibv.createSrq(setup.domain().handle, attributes);
        }
        ibv_srq_init_attr_ex.comp_mask(
                attributes,
                IBV_SRQ_INIT_ATTR_TYPE() | IBV_SRQ_INIT_ATTR_PD() | IBV_SRQ_INIT_ATTR_XRCD() | IBV_SRQ_INIT_ATTR_CQ());
        ibv_srq_init_attr_ex.srq_type(attributes, IBV_SRQT_XRC());
        ibv_srq_init_attr_ex.pd(attributes, MemorySegment.ofAddress(setup.domain().handle));
        ibv_srq_init_attr_ex.xrcd(attributes, MemorySegment.ofAddress(xrc.handle));
        ibv_srq_init_attr_ex.cq(attributes, MemorySegment.ofAddress(setup.completions().handle));
        return InlineVerbs.createSrqEx(xrc.context().handle, attributes);
    }

    private int askNumber() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment number = arena.allocate(ValueLayout.JAVA_INT);
            Errors.check(InlineVerbs.getSrqNum(context().handle, handle, number), "ibv_get_srq_num", context());
            return number.get(ValueLayout.JAVA_INT, 0);
        }
    }

    boolean isXrc() {
        return xrcNumber != NOT_XRC;
    }

    /**
     * What a sender names it by, in {@link XrcSendQueuePair#newBatch}: {@code ibv_get_srq_num}.
     *
     * @throws IllegalStateException unless it was built with {@link ReceiveQueueBuilder#xrc}
     */
    public int xrcNumber() {
        if (!isXrc()) {
            throw new IllegalStateException(this + " is in no XRC domain. Build it with xrc(domain).");
        }
        return xrcNumber;
    }

    /**
     * Asks for one {@link AsyncEvent.Kind#SHARED_RECEIVE_QUEUE_LIMIT} when fewer than {@code limit} receives are left:
     * {@code ibv_modify_srq}.
     */
    public void armLimit(int limit) {
        lifetime.run(() -> setLimit(limit));
    }

    private void setLimit(int limit) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_srq_attr.allocate(arena);
            ibv_srq_attr.srq_limit(
                    attributes,
                    Ranges.check("The limit", limit, 1, receives().limits.depth()));
            Errors.check(Ibv.modifySrq(handle, attributes, IBV_SRQ_LIMIT()), "ibv_modify_srq", context());
        }
    }

    /** The device works on it only through its queue pairs, which are stopped or closed in their own right. */
    @Override
    void stop() {}

    @Override
    public String toString() {
        return "a shared receive queue of " + context();
    }
}
