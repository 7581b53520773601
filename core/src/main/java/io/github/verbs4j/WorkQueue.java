package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_WQS_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WQS_RDY;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WQS_RESET;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WQT_RQ;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WQ_ATTR_CURR_STATE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WQ_ATTR_STATE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WQ_FLAGS_CVLAN_STRIPPING;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WQ_INIT_ATTR_FLAGS;

import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_wq;
import io.github.verbs4j.bindings.generated.ibv_wq_attr;
import io.github.verbs4j.bindings.generated.ibv_wq_init_attr;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.Lifetime;
import io.github.verbs4j.internal.support.Errno;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.locks.ReentrantLock;

/** A receive queue on its own, which an {@link IndirectionTable} steers frames to: {@code struct ibv_wq}. */
public final class WorkQueue extends RequestQueue {
    /** {@code enum ibv_wq_state}. */
    public enum State {
        /** Takes no receives, and drops its frames. */
        RESET,
        /** Receiving. */
        READY,
        /** Flushes its receives, and drops its frames. */
        ERROR;

        private int code() {
            return switch (this) {
                case RESET -> IBV_WQS_RESET();
                case READY -> IBV_WQS_RDY();
                case ERROR -> IBV_WQS_ERR();
            };
        }
    }

    private final NativeQueue receives;
    private final int number;
    private final ReentrantLock lock = new ReentrantLock();
    private volatile State state = State.RESET;

    private WorkQueue(ReceiveQueueBuilder.Setup setup, long handle, MemorySegment post) {
        super(setup.domain(), handle);
        number = Memory.getInt(handle + ibv_wq.wq_num$offset());
        receives = new NativeQueue(
                this,
                new NativeQueue.Entry("ibv_post_wq_recv", post, handle),
                new RequestList(domain, setup.limits(), 1, true),
                setup.completions().queue(),
                this::notReady);
    }

    static WorkQueue open(ReceiveQueueBuilder.Setup setup) {
        Context context = setup.domain().context();
        DeviceAttributes device = context.attributes();
        if (device.maxWorkQueues() == 0) {
            throw Errors.lacks(context, "work queues", "ibv_create_wq");
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_wq_init_attr.allocate(arena);
            ibv_wq_init_attr.wq_type(attributes, IBV_WQT_RQ());
            ibv_wq_init_attr.max_wr(
                    attributes,
                    QueueLimits.checkDepth("The depth", setup.limits().depth(), device.maxQueueDepth(), context));
            ibv_wq_init_attr.max_sge(
                    attributes, QueueLimits.checkScatter(setup.limits().scatter(), device.maxScatter(), context));
            ibv_wq_init_attr.pd(attributes, MemorySegment.ofAddress(setup.domain().handle));
            ibv_wq_init_attr.cq(
                    attributes, MemorySegment.ofAddress(setup.completions().queue().handle));
            if (setup.stripVlan()) {
                ibv_wq_init_attr.comp_mask(attributes, IBV_WQ_INIT_ATTR_FLAGS());
                ibv_wq_init_attr.create_flags(attributes, IBV_WQ_FLAGS_CVLAN_STRIPPING());
            }
            long handle = InlineVerbs.createWq(context.handle, attributes);
            if (handle < 0) {
                throw Errors.failure(
                        handle,
                        "ibv_create_wq",
                        context,
                        Errors.usualCause(handle)
                                + Reservation.sharingHint(
                                        handle, !setup.completions().own()));
            }
            MemorySegment post = InlineVerbs.function(handle + ibv_wq.post_recv$offset());
            if (post.address() == 0) {
                InlineVerbs.destroyWq(context.handle, handle);
                throw Errors.lacks(context, "posting to work queues", "ibv_post_wq_recv");
            }
            return new WorkQueue(setup, handle, post);
        }
    }

    /** Its number on the device: {@code wq_num}. */
    public int number() {
        return number;
    }

    /** The state that it was last put in. A device that fails it says so with an event or a failed completion. */
    public State state() {
        return state;
    }

    /**
     * Changes its state: {@code ibv_modify_wq}. RESET ends the outstanding receives as flushed. To restart a queue that
     * has failed, go to RESET and then to READY, and post receives again.
     */
    public void modify(State next) {
        try (Lifetime.Pin _ = lifetime.pin()) {
            lock.lock();
            try {
                if (next == State.RESET) {
                    receives.refuse(this::notReady);
                    discardRequests(this::stop, () -> Errors.check(change(next), "ibv_modify_wq", this));
                } else if (state == (next == State.READY ? State.ERROR : State.RESET)) {
                    throw new IllegalStateException(this + " cannot go from " + state + " to " + next
                            + ". States go RESET, READY, ERROR, RESET.");
                } else {
                    Errors.check(change(next), "ibv_modify_wq", this);
                    receives.refuse(null);
                }
            } finally {
                lock.unlock();
            }
        }
    }

    private int change(State next) {
        State current = state;
        int result = current == next ? 0 : call(current, next);
        // The device checks the current state, and fails a queue by itself without the kernel knowing.
        if (Errno.EINVAL.is(result) && current == State.READY) {
            result = next == State.ERROR ? 0 : call(State.ERROR, next);
        }
        if (result == 0) {
            state = next;
        }
        return result;
    }

    private int call(State current, State next) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_wq_attr.allocate(arena);
            ibv_wq_attr.attr_mask(attributes, IBV_WQ_ATTR_STATE() | IBV_WQ_ATTR_CURR_STATE());
            ibv_wq_attr.wq_state(attributes, next.code());
            ibv_wq_attr.curr_wq_state(attributes, current.code());

            return InlineVerbs.modifyWq(context().handle, handle, attributes);
        }
    }

    private RuntimeException notReady() {
        return new IllegalStateException(this + " is in RESET, and takes no receives. Move it to READY.");
    }

    @Override
    void afterCreation() {
        modify(State.READY);
    }

    @Override
    NativeQueue receives() {
        return receives;
    }

    @Override
    void stop() {
        if (state == State.READY) {
            change(State.ERROR);
        }
    }

    @Override
    void destroyNative() {
        Errors.checkDestroyed(InlineVerbs.destroyWq(context().handle, handle), "ibv_destroy_wq", this);
    }

    @Override
    public String toString() {
        return "work queue " + number + " of " + context();
    }
}
