package io.github.verbs4j;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.address.Ece;
import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_qp;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.queue.SubmissionQueue;
import io.github.verbs4j.internal.structs.Eces;
import io.github.verbs4j.internal.structs.RateLimit;
import io.github.verbs4j.internal.support.Ranges;
import java.util.Optional;

/** A send queue and a receive queue: {@code struct ibv_qp}. Its builder comes from a {@link ProtectionDomain}. */
public abstract class QueuePair extends RequestQueue {
    final QueuePairSetup setup;

    final StateMachine states;

    private final int number;

    QueuePair(Lifetime lifetime, QueuePairSetup setup, long handle) {
        super(lifetime, setup.domain(), handle, setup.sending(handle), setup.receiving(handle));
        this.setup = setup;
        number = Memory.getInt(handle + ibv_qp.qp_num$offset());
        states = new StateMachine(this);
        refuseSends(this::notReady);
        if (setup.sharedReceives() == null) {
            refuseReceives(this::notReady);
        } else {
            receives()
                    .refuseForGood(() -> new IllegalStateException(
                            "Receives for " + this + " are posted to its SharedReceiveQueue"));
        }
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
        return completionsOfSends();
    }

    /** How many more requests fit in the send queue now. Polling makes room. */
    public final int sendSpace() {
        return sends().space();
    }

    /** A snapshot of the send queue. */
    public final QueueCounters sendCounters() {
        return new QueueCounters(sends());
    }

    /** The most bytes that a request can carry {@linkplain SendFlags#INLINE inline}. */
    public final int maxInline() {
        return sends().limits.inline();
    }

    /** The queue that it takes its receives from, if it was given one. */
    public final Optional<SharedReceiveQueue> sharedReceives() {
        return Optional.ofNullable(setup.sharedReceives());
    }

    /**
     * Asks the device for its state: {@code ibv_query_qp}. If the driver cannot tell, it is the state that was last
     * set, or ERROR once an event or a polled completion has told of a failure.
     */
    public final QueuePairState state() {
        return states.state();
    }

    /**
     * Asks the device for its state and those attributes that it can tell: {@code ibv_query_qp}.
     *
     * @throws UnsupportedVerbException if the driver can tell none
     */
    public final QueuePairAttributes query() {
        return states.query();
    }

    /**
     * Takes one step: {@code ibv_modify_qp}. A move to RESET ends the outstanding requests as flushed.
     *
     * @throws TransitionException naming any attribute that is missing, surplus or beyond the device
     */
    public final void modify(QueuePairAttributes change) {
        states.modify(change);
    }

    /**
     * Takes the step from RESET to INIT with the builder's attributes, unless that is behind. The first receive does so
     * too.
     */
    public final void initialize() {
        states.change(states::initialize);
    }

    /**
     * Moves it to RESET from any state, ending its outstanding requests as flushed. It can then be used anew, with the
     * LID and MTU that its port has then, except on Intel's irdma, which needs a new queue pair.
     */
    public final void reset() {
        modify(QueuePairAttributes.of(QueuePairState.RESET));
    }

    /** {@linkplain #limitRate(int, int, int) Limits its rate}, and leaves the size of bursts to the device. */
    public final void limitRate(int kilobitsPerSecond) {
        limitRate(kilobitsPerSecond, 0, 0);
    }

    /**
     * Has the device space out its packets: {@code ibv_modify_qp_rate_limit}. It must be ready to send, and the limit
     * lasts until it fails or is reset. Linux 6.12 paces only raw packet queue pairs; a connection can have a
     * {@linkplain ConnectOptions#withStaticRate static rate}.
     *
     * @param kilobitsPerSecond at most {@link DeviceAttributes#maxRateLimit}; 0 lifts the limit
     * @param maxBurstBytes how much may leave back to back, or 0 for the device's choice
     * @param typicalPacketBytes the size that the device is to plan with, or 0 for its choice
     * @throws UnsupportedVerbException if the device does not pace this kind of queue pair
     */
    public final void limitRate(int kilobitsPerSecond, int maxBurstBytes, int typicalPacketBytes) {
        RateLimit limit = new RateLimit(kilobitsPerSecond, maxBurstBytes, typicalPacketBytes);
        DeviceAttributes device = context().attributes();
        states.change(() -> {
            if (!device.paces(setup.type())) {
                throw Errors.lacks(context(), "packet pacing on " + setup.type() + " queue pairs", RateLimit.VERB);
            }
            if (kilobitsPerSecond != 0) {
                String what = "A rate limit on " + context() + ", in kbit/s,";
                Ranges.check(what, kilobitsPerSecond, device.minRateLimit(), device.maxRateLimit());
            }
            if (states.last() != QueuePairState.RTS) {
                throw notReady();
            }
            limit.applyTo(context().handle, handle, this);
        });
    }

    /**
     * What it offers in enhanced connection establishment; or once it has {@linkplain #acceptEce accepted} a peer's
     * offer and connected, what it uses: {@code ibv_query_ece}.
     */
    public final Ece ece() {
        return states.exclusively(() -> {
            Ece own = Eces.get("ibv_query_ece", this, struct -> Ibv.queryEce(handle, struct));
            return own.options() == 0 ? Ece.NONE : own;
        });
    }

    /**
     * Before connecting, takes up those of the peer's options that the device has too: {@code ibv_set_ece}. With
     * another maker's offer there are none. The end that accepts first connects and answers with its {@link #ece},
     * which the other accepts in turn.
     */
    public final void acceptEce(Ece peer) {
        requireNonNull(peer, "peer");
        states.change(() -> {
            if (states.last() != QueuePairState.RESET && states.last() != QueuePairState.INIT) {
                throw new IllegalStateException(
                        this + " is in " + states.last() + ". Accept the offer before connecting.");
            }
            Ece own = Eces.get("ibv_query_ece", this, struct -> Ibv.queryEce(handle, struct));
            if (own.vendorId() != 0) {
                Ece wanted = peer.vendorId() == own.vendorId() ? peer : new Ece(own.vendorId(), 0);
                Eces.set(wanted, "ibv_set_ece", this, struct -> Ibv.setEce(handle, struct));
            }
        });
    }

    final void requireBuiltWith(boolean present, String option) {
        if (!present) {
            throw new IllegalStateException(this + " cannot take this request. Build it with " + option + ".");
        }
    }

    final RuntimeException notReady() {
        return new IllegalStateException(this + " is in " + states.last() + ", and cannot take this request. "
                + (this instanceof ConnectedQueuePair || this instanceof XrcQueuePair ? "Connect" : "Activate")
                + " it first.");
    }

    /**
     * Receives have to be posted before the peer can send, which is before connecting, so the first takes the step to
     * INIT.
     */
    @Override
    final void prepareToPost(SubmissionQueue queue) {
        if (queue.equals(sends())) {
            states.noticeReady();
        } else if (setup.sharedReceives() == null) {
            initialize();
        }
    }

    @Override
    final RequestQueue receiver() {
        SharedReceiveQueue shared = setup.sharedReceives();
        return shared == null ? this : shared;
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
    public final String toString() {
        return setup.type() + " queue pair " + number + " of " + context();
    }
}
