package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_SRQ_LIMIT;

import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.generated.ibv_context_ops;
import io.github.verbs4j.bindings.generated.ibv_srq_attr;
import io.github.verbs4j.bindings.generated.ibv_srq_init_attr;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.Lifetime;
import io.github.verbs4j.internal.support.Ranges;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Receives that many queue pairs draw on: {@code struct ibv_srq}. They all complete on its one completion queue, in the
 * order that messages end. Closing it closes those queue pairs.
 */
public final class SharedReceiveQueue extends RequestQueue {
    private final NativeQueue receives;

    private SharedReceiveQueue(ReceiveQueueBuilder.Setup setup, long handle) {
        super(setup.domain(), handle);
        MemorySegment post = InlineVerbs.operation(context().handle, ibv_context_ops.post_srq_recv$offset());
        receives = new NativeQueue(
                this,
                new NativeQueue.Entry("ibv_post_srq_recv", post, handle),
                new RequestList(domain, setup.limits(), 1, true),
                setup.completions().queue(),
                null);
    }

    static SharedReceiveQueue open(ReceiveQueueBuilder.Setup setup) {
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
            return new SharedReceiveQueue(
                    setup, Errors.check(Ibv.createSrq(setup.domain().handle, attributes), "ibv_create_srq", context));
        }
    }

    /**
     * Asks for one {@link AsyncEvent.Kind#SHARED_RECEIVE_QUEUE_LIMIT} when fewer than {@code limit} receives are left:
     * {@code ibv_modify_srq}.
     */
    public void armLimit(int limit) {
        try (Lifetime.Pin _ = lifetime.pin();
                Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_srq_attr.allocate(arena);
            ibv_srq_attr.srq_limit(attributes, Ranges.check("The limit", limit, 1, receives.limits.depth()));
            Errors.check(Ibv.modifySrq(handle, attributes, IBV_SRQ_LIMIT()), "ibv_modify_srq", context());
        }
    }

    @Override
    NativeQueue receives() {
        return receives;
    }

    /** Its queue pairs have closed first, so nothing draws on it. */
    @Override
    void stop() {}

    @Override
    void destroyNative() {
        Errors.checkDestroyed(Ibv.destroySrq(handle), "ibv_destroy_srq", context());
    }

    @Override
    public String toString() {
        return "a shared receive queue of " + context();
    }
}
