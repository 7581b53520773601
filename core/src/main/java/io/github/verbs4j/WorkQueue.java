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
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.QueueLimits;
import io.github.verbs4j.internal.support.Errno;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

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

    private final int number;

    /** Held for each change of state. */
    private final Object lock = new Object();

    private volatile State state = State.RESET;

    private WorkQueue(Lifetime lifetime, ReceiveQueueBuilder.Setup setup, long handle) {
        super(lifetime, setup.domain(), handle, null, setup.side(NativeQueue.Kind.WORK_QUEUE, handle));
        number = Memory.getInt(handle + ibv_wq.wq_num$offset());
        receives().refuse(this::notReady);
    }

    static WorkQueue open(Lifetime lifetime, ReceiveQueueBuilder.Setup setup) {
        if (setup.xrcDomain() != null) {
            throw new IllegalArgumentException("xrc does not apply to work queues");
        }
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
            ibv_wq_init_attr.cq(attributes, MemorySegment.ofAddress(setup.completions().handle));
            if (setup.stripVlan()) {
                ibv_wq_init_attr.comp_mask(attributes, IBV_WQ_INIT_ATTR_FLAGS());
                ibv_wq_init_attr.create_flags(attributes, IBV_WQ_FLAGS_CVLAN_STRIPPING());
            }
            long handle = lifetime.own(
                    () -> InlineVerbs.createWq(context.handle, attributes),
                    "ibv_destroy_wq",
                    queue -> InlineVerbs.destroyWq(context.handle, queue));
            if (handle < 0) {
                throw Errors.failure(
                        handle,
                        "ibv_create_wq",
                        context,
                        Errors.usualCause(handle) + Errors.sharingHint(handle, setup.sharesCompletions()));
            }
            InlineVerbs.initializeWq(handle);
            setup.limits()
                    .requireGranted(
                            ibv_wq_init_attr.max_wr(attributes),
                            ibv_wq_init_attr.max_sge(attributes),
                            0,
                            "ibv_create_wq",
                            context);
            if (Memory.getLong(handle + ibv_wq.post_recv$offset()) == 0) {
                throw Errors.lacks(context, "posting to work queues", "ibv_post_wq_recv");
            }
            return new WorkQueue(lifetime, setup, handle);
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
        lifetime.run(() -> {
            synchronized (lock) {
                finishReset();
                if (next == State.RESET) {
                    discardRequests(this::notReady, () -> Errors.check(change(next), "ibv_modify_wq", this));
                } else if (state == (next == State.READY ? State.ERROR : State.RESET)) {
                    throw new IllegalStateException(this + " cannot go from " + state + " to " + next
                            + ". States go RESET, READY, ERROR, RESET.");
                } else {
                    Errors.check(change(next), "ibv_modify_wq", this);
                    receives().refuse(null);
                }
            }
        });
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
            int result = InlineVerbs.modifyWq(context().handle, handle, attributes);
            // Before any other call, which could fail: the device refuses every change from a state that it is not in.
            if (result == 0) {
                state = next;
            }
            return result;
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
    void stop() {
        synchronized (lock) {
            if (state == State.READY) {
                change(State.ERROR);
            }
        }
    }

    @Override
    public String toString() {
        return "work queue " + number + " of " + context();
    }
}
