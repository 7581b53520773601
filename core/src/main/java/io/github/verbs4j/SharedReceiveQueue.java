package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_SRQ_LIMIT;

import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.generated.ibv_srq_attr;
import io.github.verbs4j.bindings.generated.ibv_srq_init_attr;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.QueueLimits;
import io.github.verbs4j.internal.support.Ranges;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Receives that many queue pairs draw on: {@code struct ibv_srq}. They all complete on its one completion queue, in the
 * order that messages end. Closing it closes those queue pairs.
 */
public final class SharedReceiveQueue extends RequestQueue {

    private SharedReceiveQueue(Lifetime lifetime, ReceiveQueueBuilder.Setup setup, long handle) {
        super(lifetime, setup.domain(), handle, null, setup.side(NativeQueue.Kind.SHARED_RECEIVES, handle));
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
            MemorySegment attributes = ibv_srq_init_attr.allocate(arena);
            MemorySegment sizes = ibv_srq_init_attr.attr(attributes);
            ibv_srq_attr.max_wr(
                    sizes,
                    QueueLimits.checkDepth(
                            "The depth", setup.limits().depth(), device.maxSharedReceiveDepth(), context));
            ibv_srq_attr.max_sge(
                    sizes,
                    QueueLimits.checkScatter(setup.limits().scatter(), device.maxSharedReceiveScatter(), context));
            long handle = lifetime.own(
                    () -> Ibv.createSrq(setup.domain().handle, attributes), "ibv_destroy_srq", Ibv::destroySrq);
            Errors.check(handle, "ibv_create_srq", context);
            setup.limits()
                    .requireGranted(
                            ibv_srq_attr.max_wr(sizes), ibv_srq_attr.max_sge(sizes), 0, "ibv_create_srq", context);
            return new SharedReceiveQueue(lifetime, setup, handle);
        }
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
