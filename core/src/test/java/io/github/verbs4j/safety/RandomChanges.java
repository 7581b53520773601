package io.github.verbs4j.safety;

import static io.github.verbs4j.QueuePairState.ERROR;
import static io.github.verbs4j.QueuePairState.INIT;
import static io.github.verbs4j.QueuePairState.RESET;
import static io.github.verbs4j.QueuePairState.RTR;
import static io.github.verbs4j.QueuePairState.RTS;
import static io.github.verbs4j.QueuePairState.SQD;
import static io.github.verbs4j.QueuePairState.SQE;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.ConnectedQueuePair;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.QueuePairAttribute;
import io.github.verbs4j.QueuePairAttributes;
import io.github.verbs4j.QueuePairState;
import io.github.verbs4j.RawPacketQueuePair;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Resource;
import io.github.verbs4j.SharedReceiveQueue;
import io.github.verbs4j.TransitionException;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.WorkQueue;
import io.github.verbs4j.safety.Caller.Ending;
import io.github.verbs4j.testing.Link;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** The steps of a {@link RandomProgram} that change a resource's state. */
final class RandomChanges {
    private final Caller caller;
    private final Reference reference;
    private final RandomCreations creations;

    RandomChanges(Caller caller, RandomCreations creations) {
        this.caller = caller;
        this.creations = creations;
        reference = caller.reference;
    }

    void any() {
        switch (caller.random.nextInt(8)) {
            case 0 -> reset(caller.any(QueuePair.class));
            case 1 -> move(caller.any(QueuePair.class), caller.oneOf(List.of(QueuePairState.values())));
            case 2 -> adjust(caller.any(QueuePair.class));
            case 3 -> activate(caller.any(UdQueuePair.class));
            case 4 -> move(caller.any(WorkQueue.class), caller.oneOf(List.of(WorkQueue.State.values())));
            case 5 -> resize(caller.any(CompletionQueue.class), caller.size(200));
            case 6 -> {
                SharedReceiveQueue queue = caller.any(SharedReceiveQueue.class);
                int limit = (int) caller.number(4);
                caller.call(
                        caller.expect()
                                .open(queue)
                                .inRange(limit, 1, queue.receiveCounters().depth()),
                        () -> queue.armLimit(limit));
            }
            default -> connect(caller.any(ConnectedQueuePair.class), caller.any(ConnectedQueuePair.class));
        }
    }

    void link() {
        ProtectionDomain domain = caller.any(ProtectionDomain.class);
        link(domain, domain);
    }

    /** They complete on {@code shared} if that is a worker. */
    Link<RcQueuePair> link(ProtectionDomain domain, Resource shared) {
        RcQueuePair near = creations.rcPair(domain, shared);
        RcQueuePair far = creations.rcPair(domain, shared);
        connect(near, far);
        connect(far, near);
        return new Link<>(near, far);
    }

    /** Returns whether it was made. */
    private boolean change(Resource resource, Prediction prediction, Runnable call) {
        Ending ending = caller.call(prediction.open(resource), call);
        if (ending == Ending.CUT_SHORT) {
            reference.doubt(resource);
        }
        return ending == Ending.RETURNED;
    }

    /** The device may fail a queue pair at any moment, so a step that was allowed when it was predicted may not be. */
    private Prediction allowedFrom(QueuePair pair, Predicate<QueuePairState> allowed) {
        return caller.expect()
                .failsIf(pair, () -> !allowed.test(pair.state()), TransitionException.class)
                .mayFailIfThen(() -> Set.of(ERROR, SQE).contains(pair.state()), TransitionException.class);
    }

    private void reset(QueuePair pair) {
        if (change(pair, caller.expect(), pair::reset)) {
            reference.wasReset(pair);
            assertThat(List.of(
                            pair.state(),
                            pair.sendCounters().outstanding(),
                            pair.receiveCounters().outstanding()))
                    .isEqualTo(List.of(RESET, 0, 0));
        }
    }

    /** With no attributes. */
    private void move(QueuePair pair, QueuePairState to) {
        if (to == RESET) {
            reset(pair);
            return;
        }
        Prediction prediction = allowedFrom(pair, from -> switch (to) {
            case ERROR -> from != RESET;
            case INIT -> from == INIT;
            case RTR -> from == INIT && !(pair instanceof ConnectedQueuePair);
            case RTS -> Set.of(RTS, SQD, SQE).contains(from) || (from == RTR && pair instanceof RawPacketQueuePair);
            case SQD -> from == RTS || from == SQD;
            default -> false;
        });
        // Few devices can drain a send queue.
        prediction.mayFailIf(to == SQD, TransitionException.class);
        if (change(pair, prediction, () -> pair.modify(QueuePairAttributes.of(to))) && to == RTS) {
            reference.sending.add(pair);
        }
    }

    /** Changes the RNR timer, which only a running RC queue pair has. */
    private void adjust(QueuePair pair) {
        int value = (int) caller.number(32);
        Prediction prediction = allowedFrom(pair, from -> pair instanceof RcQueuePair && (from == RTS || from == SQD));
        change(
                pair,
                prediction.inRange(value, 0, 31),
                () -> pair.modify(QueuePairAttributes.of(RTS).with(QueuePairAttribute.RNR_TIMER, value)));
    }

    private void activate(UdQueuePair pair) {
        if (change(pair, allowedFrom(pair, _ -> true), pair::activate)) {
            reference.sending.add(pair);
        }
    }

    private void connect(ConnectedQueuePair pair, ConnectedQueuePair peer) {
        Prediction prediction = allowedFrom(pair, from -> from == RESET || from == INIT);
        if (change(pair, prediction, () -> pair.connect(peer.localAddress(), Link.OPTIONS))) {
            reference.sending.add(pair);
        }
    }

    private void move(WorkQueue queue, WorkQueue.State to) {
        Prediction prediction = caller.expect();
        if (to != WorkQueue.State.RESET) {
            WorkQueue.State skipping = to == WorkQueue.State.READY ? WorkQueue.State.ERROR : WorkQueue.State.RESET;
            prediction.failsIf(queue, () -> queue.state() == skipping, IllegalStateException.class);
        }
        if (change(queue, prediction, () -> queue.modify(to)) && to == WorkQueue.State.RESET) {
            reference.wasReset(queue);
        }
    }

    private void resize(CompletionQueue queue, int capacity) {
        Prediction prediction = creations
                .needsRoom(caller.expect(), queue, 0, capacity)
                .inRange(capacity, 1, queue.context().attributes().maxCompletionQueueCapacity());
        if (change(queue, prediction, () -> queue.resize(capacity))) {
            assertThat(queue.capacity()).isEqualTo(capacity);
        }
    }
}
