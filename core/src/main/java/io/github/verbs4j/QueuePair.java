package io.github.verbs4j;

import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_context_ops;
import io.github.verbs4j.bindings.generated.ibv_qp;
import io.github.verbs4j.internal.Errors;
import java.util.List;
import java.util.Optional;

/** A send queue and a receive queue: {@code struct ibv_qp}. Its builder comes from a {@link ProtectionDomain}. */
public abstract class QueuePair extends RequestQueue {
    final QueuePairSetup setup;
    final NativeQueue sends;
    final StateMachine states;

    private final NativeQueue receives;
    private final int number;

    QueuePair(QueuePairSetup setup, long handle) {
        super(setup.domain(), handle);
        this.setup = setup;
        number = Memory.getInt(handle + ibv_qp.qp_num$offset());
        long context = context().handle;
        sends = new NativeQueue(
                this,
                new NativeQueue.Entry(
                        "ibv_post_send", InlineVerbs.operation(context, ibv_context_ops.post_send$offset()), handle),
                new SendList(domain, setup.sends(), 1, true),
                setup.sendCompletions(),
                this::notReady);
        receives = new NativeQueue(
                this,
                new NativeQueue.Entry(
                        "ibv_post_recv", InlineVerbs.operation(context, ibv_context_ops.post_recv$offset()), handle),
                new RequestList(domain, setup.receives(), 1, true),
                setup.receiveCompletions(),
                this::notReady);
        if (setup.sharedReceives() != null) {
            receives.refuseForGood(
                    () -> new IllegalStateException("Receives for " + this + " are posted to its SharedReceiveQueue"));
        }
        states = new StateMachine(this);
    }

    /** Its number on the device: {@code qp_num}. */
    public final int number() {
        return number;
    }

    /** The local port that it uses. */
    public final int port() {
        return setup.port().number();
    }

    /** Where sends, writes, reads and atomics complete. */
    public final CompletionQueue sendCompletions() {
        return sends.completions;
    }

    /** How many more requests fit in the send queue now. Polling makes room. */
    public final int sendSpace() {
        return sends.space();
    }

    /** A snapshot of the send queue. */
    public final QueueCounters sendCounters() {
        return sends.counters();
    }

    /** The most bytes that a request can carry {@linkplain SendFlags#INLINE inline}. */
    public final int maxInline() {
        return sends.limits.inline();
    }

    /** The queue that it takes its receives from, if it was given one. */
    public final Optional<SharedReceiveQueue> sharedReceives() {
        return Optional.ofNullable(setup.sharedReceives());
    }

    /** Asks the device for its state: {@code ibv_query_qp}. */
    public final QueuePairState state() {
        return states.query(false).state();
    }

    /** Asks the device for its state and attributes: {@code ibv_query_qp}. */
    public final QueuePairAttributes query() {
        return states.query(true);
    }

    /**
     * Takes one step: {@code ibv_modify_qp}. A move to RESET ends the outstanding requests as flushed.
     *
     * @throws TransitionException naming any attribute that is missing, surplus or beyond the device
     */
    public final void modify(QueuePairAttributes change) {
        states.change(() -> states.step(change));
    }

    /**
     * Takes the step from RESET to INIT with the builder's attributes, unless that is behind. The first receive does so
     * too.
     */
    public final void initialize() {
        states.change(states::initialize);
    }

    /** Moves it to RESET from any state, ending its outstanding requests as flushed. It can then be used anew. */
    public final void reset() {
        modify(QueuePairAttributes.of(QueuePairState.RESET));
    }

    @Override
    final NativeQueue receives() {
        return receives;
    }

    @Override
    final List<NativeQueue> queues() {
        return List.of(sends, receives);
    }

    /** Whether {@code ledger} stands for this queue pair in the completions of a shared receive queue. */
    final boolean receivesThrough(Ledger ledger) {
        return setup.sharedReceives() != null && ledger.equals(receives.ledger);
    }

    final RuntimeException notReady() {
        return new IllegalStateException(this + " is in " + states.last() + ", and cannot take this request. "
                + (this instanceof ConnectedQueuePair ? "Connect" : "Activate") + " it first.");
    }

    /**
     * Receives have to be posted before the peer can send, which is before connecting, so the first takes the step to
     * INIT.
     */
    @Override
    final void prepareToPost(NativeQueue queue) {
        if (queue.equals(sends)) {
            states.noticeReady();
        } else if (setup.sharedReceives() == null) {
            initialize();
        }
    }

    final void postSend(
            long id, Opcode opcode, MemoryRegion source, long offset, int length, int immediate, SendFlags flags) {
        SendList request = sends.claimSend();
        try {
            request.addSend(id, opcode, source, offset, length, immediate, flags);
            sends.submit(request);
        } finally {
            sends.exit();
        }
    }

    @Override
    final boolean hasOutstandingRequests() {
        SharedReceiveQueue shared = setup.sharedReceives();
        return super.hasOutstandingRequests() || (shared != null && shared.hasOutstandingRequests());
    }

    @Override
    final void deliver(AsyncEvent event) {
        states.observe(event);
        super.deliver(event);
    }

    @Override
    final void stop() {
        states.stop();
    }

    @Override
    void destroyNative() {
        Errors.checkDestroyed(Ibv.destroyQp(handle), "ibv_destroy_qp", this);
    }

    @Override
    public final String toString() {
        return setup.type() + " queue pair " + number + " of " + context();
    }
}
