package io.github.verbs4j;

import io.github.verbs4j.address.AddressVector;
import io.github.verbs4j.address.Mtu;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.internal.Timers;
import io.github.verbs4j.internal.flight.FlightEvents;
import io.github.verbs4j.internal.queuepair.QueuePairType;
import java.time.Duration;
import java.util.function.UnaryOperator;

/** The path and the timers of a connection. The defaults work. Immutable; each {@code with} gives a copy. */
public final class ConnectOptions {
    private static final int FOREVER = 7;
    private static final ConnectOptions DEFAULTS = new ConnectOptions(UnaryOperator.identity(), 14, 7, 12, FOREVER);

    private final UnaryOperator<AddressVector> path;
    private final int ackTimeout;
    private final int retries;
    private final int rnrDelay;
    private final int rnrRetries;

    private ConnectOptions(
            UnaryOperator<AddressVector> path, int ackTimeout, int retries, int rnrDelay, int rnrRetries) {
        this.path = path;
        this.ackTimeout = ackTimeout;
        this.retries = retries;
        this.rnrDelay = rnrDelay;
        this.rnrRetries = rnrRetries;
    }

    /** 7 retries at 67 ms for a silent peer, and retries without end at 0.64 ms for one that has no receive posted. */
    public static ConnectOptions defaults() {
        return DEFAULTS;
    }

    /** See {@link AddressVector#withTrafficClass}. */
    public ConnectOptions withTrafficClass(int value) {
        return withPath(vector -> vector.withTrafficClass(value));
    }

    /** See {@link AddressVector#withServiceLevel}. */
    public ConnectOptions withServiceLevel(int value) {
        return withPath(vector -> vector.withServiceLevel(value));
    }

    /** See {@link AddressVector#withHopLimit}. */
    public ConnectOptions withHopLimit(int value) {
        return withPath(vector -> vector.withHopLimit(value));
    }

    /** See {@link AddressVector#withFlowLabel}. */
    public ConnectOptions withFlowLabel(int value) {
        return withPath(vector -> vector.withFlowLabel(value));
    }

    /** See {@link AddressVector#withStaticRate}. */
    public ConnectOptions withStaticRate(double gigabitsPerSecond) {
        return withPath(vector -> vector.withStaticRate(gigabitsPerSecond));
    }

    /** How long RC waits for an acknowledgement before it sends again, rounded up to 4.096 µs × 2^n. */
    public ConnectOptions withAckTimeout(Duration timeout) {
        return new ConnectOptions(path, Timers.ackTimeout(timeout), retries, rnrDelay, rnrRetries);
    }

    /**
     * RC waits for an acknowledgement without end, and never sends again for want of one: a timeout of 0 in verbs. A
     * request to a peer that has gone then never completes.
     */
    public ConnectOptions withoutAckTimeout() {
        return new ConnectOptions(path, Timers.NO_ACK_TIMEOUT, retries, rnrDelay, rnrRetries);
    }

    /** How often RC sends again before it gives up, from 0 to 7. */
    public ConnectOptions withRetries(int count) {
        return new ConnectOptions(path, ackTimeout, QueuePairAttribute.RETRY_COUNT.check(count), rnrDelay, rnrRetries);
    }

    /** How long the peer is asked to wait when no receive is posted here, rounded up; from 10 µs to 655 ms. */
    public ConnectOptions withRnrDelay(Duration delay) {
        return new ConnectOptions(path, ackTimeout, retries, Timers.rnrDelay(delay), rnrRetries);
    }

    /** How often RC sends again to a peer with no receive posted: from 0 to 6, or 7 for ever. */
    public ConnectOptions withRnrRetries(int count) {
        return new ConnectOptions(path, ackTimeout, retries, rnrDelay, QueuePairAttribute.RNR_RETRY_COUNT.check(count));
    }

    private ConnectOptions withPath(UnaryOperator<AddressVector> change) {
        // Trying the change out refuses a bad value now, not when connecting.
        AddressVector _ = change.apply(AddressVector.local(1, 0));
        return new ConnectOptions(
                vector -> change.apply(path.apply(vector)), ackTimeout, retries, rnrDelay, rnrRetries);
    }

    /** Takes a queue pair to RTS. {@code local} is the address that the peer was given. */
    void connect(QueuePair pair, QueuePairAddress local, QueuePairAddress peer) {
        QueuePairAttributes receiving = receiving(pair, local.mtu(), peer);
        QueuePairAttributes sending = sending(pair, peer, local.sequenceNumber());
        Runnable steps = () -> {
            pair.states.initialize();
            pair.states.step(receiving.values);
            pair.states.step(sending.values);
        };
        FlightEvents.connecting("ibv_modify_qp", pair, peer, () -> {
            pair.states.change(steps);
        });
    }

    /** The step to RTR. */
    private QueuePairAttributes receiving(QueuePair local, Mtu mtu, QueuePairAddress peer) {
        QueuePairAttributes step = QueuePairAttributes.of(QueuePairState.RTR)
                .withPath(path.apply(local.localPath().current().to(peer, peer.transport())))
                .withPathMtu(mtu.min(peer.mtu()))
                .with(QueuePairAttribute.DESTINATION_QUEUE_PAIR, peer.number())
                .with(QueuePairAttribute.RECEIVE_SEQUENCE_NUMBER, peer.sequenceNumber());
        return !local.type.respondsReliably()
                ? step
                : step.with(QueuePairAttribute.RESPONDER_READ_DEPTH, local.settings.readDepth())
                        .with(QueuePairAttribute.RNR_TIMER, rnrDelay);
    }

    /** The step to RTS. */
    private QueuePairAttributes sending(QueuePair local, QueuePairAddress peer, int sequenceNumber) {
        QueuePairAttributes step = QueuePairAttributes.of(QueuePairState.RTS)
                .with(QueuePairAttribute.SEND_SEQUENCE_NUMBER, sequenceNumber);
        int reads = Math.min(
                Math.min(local.settings.readDepth(), peer.readDepth()),
                local.context().attributes().maxInitiatorReadDepth());
        if (local.type == QueuePairType.XRC_RECEIVE) {
            return step.with(QueuePairAttribute.ACK_TIMEOUT, ackTimeout);
        }
        return !local.type.requestsReliably()
                ? step
                : step.with(QueuePairAttribute.ACK_TIMEOUT, ackTimeout)
                        .with(QueuePairAttribute.RETRY_COUNT, retries)
                        .with(QueuePairAttribute.RNR_RETRY_COUNT, rnrRetries)
                        .with(QueuePairAttribute.INITIATOR_READ_DEPTH, reads);
    }
}
