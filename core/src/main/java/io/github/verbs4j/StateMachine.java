package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_STATE;

import io.github.verbs4j.address.Transport;
import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.generated.ibv_qp_attr;
import io.github.verbs4j.bindings.generated.ibv_qp_init_attr_ex;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.structs.AddressVectors;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Guard;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Changes one queue pair's state, a chain of steps at a time, and opens and shuts its queues to match. */
final class StateMachine {
    private static final Duration LAST_REQUEST_TIMEOUT = Duration.ofMillis(100);

    private final QueuePair pair;

    /** Whether the device has said, since the last reset, that it takes no more shared receives. */
    private volatile boolean lastRequestReached;

    /** The last state that was set or seen. From RTR on, the device may leave it by itself. */
    private volatile QueuePairState last = QueuePairState.RESET;

    private volatile @Nullable Transport pathTransport;

    StateMachine(QueuePair pair) {
        this.pair = pair;
    }

    QueuePairState last() {
        return last;
    }

    /** Runs steps with no other change or query in between. */
    void change(Runnable steps) {
        exclusively(() -> {
            pair.finishReset();
            if (last != QueuePairState.RESET && last != QueuePairState.INIT && last != QueuePairState.ERROR) {
                last = query(false).state();
            }
            steps.run();
            return this;
        });
    }

    private <T> T exclusively(Supplier<T> action) {
        return pair.lifetime.call(() -> {
            synchronized (this) {
                return action.get();
            }
        });
    }

    QueuePairAttributes query(boolean everything) {
        return exclusively(() -> {
            int mask = IBV_QP_STATE();
            for (QueuePairAttribute attribute :
                    everything ? List.of(QueuePairAttribute.values()) : List.<QueuePairAttribute>of()) {
                mask |= attribute.slot().bit();
            }
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment attributes = ibv_qp_attr.allocate(arena);
                Errors.check(
                        Ibv.queryQp(pair.handle, attributes, mask, ibv_qp_init_attr_ex.allocate(arena)),
                        "ibv_query_qp",
                        pair);
                return QueuePairAttributes.read(attributes, mask);
            }
        });
    }

    /** Within {@link #change}: takes the step to INIT, unless that is behind. */
    void initialize() {
        if (last == QueuePairState.RESET) {
            step(pair.setup.initial());
        } else if (last == QueuePairState.INIT) {
            // An Error may have ended that step before it let receives through.
            pair.receives().refuse(null);
        }
    }

    /** Brings a queue pair that needs no peer to RTS, from wherever it is. */
    void activate(QueuePairAttributes ready) {
        change(() -> {
            if (last == QueuePairState.ERROR) {
                step(QueuePairAttributes.of(QueuePairState.RESET));
            }
            initialize();
            if (last == QueuePairState.INIT) {
                step(QueuePairAttributes.of(QueuePairState.RTR));
            }
            if (last != QueuePairState.RTS) {
                step(last == QueuePairState.RTR ? ready : QueuePairAttributes.of(QueuePairState.RTS));
            }
        });
    }

    /** Within {@link #change}: takes one step. */
    void step(QueuePairAttributes change) {
        QueuePairState next = change.state();
        // iWARP has states of its own, which its drivers map to these loosely.
        Optional<String> fault = isIwarp()
                ? Optional.empty()
                : Transition.fault(pair.setup.type(), last, change).or(() -> beyondDevice(change));
        if (fault.isPresent()) {
            throw new TransitionException(pair, last, next, Errno.EINVAL.value(), fault.get());
        }
        if (next == QueuePairState.RESET) {
            reset(change);
            return;
        }
        apply(change);
        change.path().ifPresent(path -> pathTransport = LocalPath.transportOf(pair.context(), path));
        if (next == QueuePairState.INIT) {
            pair.receives().refuse(null);
        } else if (next == QueuePairState.RTR) {
            pair.receives().readyToReceive();
        } else if (next == QueuePairState.RTS) {
            pair.receives().readyToReceive();
            pair.sends().refuse(null);
        }
    }

    /** Lets sends through if something else has taken the queue pair to RTS, as the kernel does on iWARP. */
    void noticeReady() {
        exclusively(() -> {
            if (query(false).state() == QueuePairState.RTS) {
                last = QueuePairState.RTS;
                pair.sends().refuse(null);
            }
            return this;
        });
    }

    /** What the path that it was last given speaks, or else its source GID. */
    Transport transport() {
        Transport connected = pathTransport;
        return connected != null ? connected : pair.setup.path().source().transport();
    }

    private void reset(QueuePairAttributes change) {
        pair.discardRequests(pair::notReady, () -> apply(change));
        lastRequestReached = false;
    }

    private boolean isIwarp() {
        GidEntry source = pair.setup.source();
        return source != null && source.transport() == Transport.IWARP;
    }

    private Optional<String> beyondDevice(QueuePairAttributes change) {
        DeviceAttributes device = pair.context().attributes();
        Port port = pair.setup.port();
        for (QueuePairAttribute attribute : change.attributes()) {
            int limit = switch (attribute) {
                case PORT -> device.portCount();
                case PARTITION_KEY_INDEX -> port.partitionKeyTableLength() - 1;
                case PATH_MTU -> Codes.of(port.maxMtu());
                case RESPONDER_READ_DEPTH -> device.maxResponderReadDepth();
                case INITIATOR_READ_DEPTH -> device.maxInitiatorReadDepth();
                default -> Integer.MAX_VALUE;
            };
            int value = change.get(attribute).orElse(0);
            if (value > limit) {
                return Optional.of(attribute + " is " + value + ", over the device's limit of " + limit + ".");
            }
        }
        try {
            change.path().ifPresent(path -> LocalPath.transportOf(pair.context(), path));
            return Optional.empty();
        } catch (IllegalArgumentException e) {
            return Optional.of("PATH is not one of this device. " + e.getMessage());
        }
    }

    private void apply(QueuePairAttributes change) {
        int result = call(change);
        if (result < 0) {
            String cause = change.path()
                    .map(path -> AddressVectors.cause(result, path))
                    .orElseGet(() -> Errors.usualCause(result));
            throw new TransitionException(pair, last, change.state(), -result, cause);
        }
    }

    private int call(QueuePairAttributes change) {
        QueuePairState next = change.state();
        int mostRetries = pair.context().quirks.maxRetryCount();
        QueuePairAttributes adjusted =
                change.get(QueuePairAttribute.RETRY_COUNT).orElse(0) > mostRetries
                        ? change.with(QueuePairAttribute.RETRY_COUNT, mostRetries)
                        : change;
        int result = adjusted.applyTo(pair.handle);
        if (result == 0) {
            last = next;
        }
        return result;
    }

    /** Moves to ERROR if it can. The queue pair is closing, or in a call. */
    synchronized void stop() {
        if (last == QueuePairState.RESET || call(QueuePairAttributes.of(QueuePairState.ERROR)) < 0) {
            return;
        }
        // A shared receive that the queue pair had taken is flushed before this event, and would be lost if purged.
        if (pair.setup.sharedReceives() != null && pair.context().quirks.purgesCompletions()) {
            Deadline deadline = Deadline.after(LAST_REQUEST_TIMEOUT);
            for (int attempt = 0; !lastRequestReached && deadline.remainingNanos() > 0; ) {
                attempt = Guard.backOff(attempt);
            }
        }
    }

    /** On the watcher thread, which must not wait for the lock. */
    void observe(AsyncEvent event) {
        if (event.kind() == AsyncEvent.Kind.LAST_REQUEST_REACHED) {
            lastRequestReached = true;
        }
    }
}
