package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_STATE;

import io.github.verbs4j.address.Mtu;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.generated.ibv_qp_attr;
import io.github.verbs4j.bindings.generated.ibv_qp_init_attr_ex;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.Quirks;
import io.github.verbs4j.internal.gid.LocalGid;
import io.github.verbs4j.internal.structs.AddressVectors;
import io.github.verbs4j.internal.structs.Mtus;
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

    /** What EFA can be asked for. It refuses a query that names anything else. */
    private static final List<QueuePairAttribute> DATAGRAM_ATTRIBUTES = List.of(
            QueuePairAttribute.PARTITION_KEY_INDEX,
            QueuePairAttribute.PORT,
            QueuePairAttribute.QUEUE_KEY,
            QueuePairAttribute.SEND_SEQUENCE_NUMBER);

    private final QueuePair pair;

    /** Whether the device has said, since the last reset, that it takes no more shared receives. */
    private volatile boolean lastRequestReached;

    /** The last state that was set or seen. From RTR on, the device may leave it by itself. */
    private volatile QueuePairState last = QueuePairState.RESET;

    private volatile @Nullable Transport pathTransport;

    /** The port as peers are told of it, which must not change while they connect. A reset renews it. */
    private volatile Port port;

    /** Whether an event has told of a failure since the last reset. */
    private volatile boolean failureEvent;

    // Under this object's lock.
    private long failuresAtReset;
    private boolean wasUsedAndReset;

    StateMachine(QueuePair pair) {
        this.pair = pair;
        port = pair.setup.port();
    }

    Port port() {
        return port;
    }

    QueuePairState last() {
        return last;
    }

    /** Runs steps with no other change or query in between. */
    void change(Runnable steps) {
        exclusively(() -> {
            pair.finishReset();
            if (last != QueuePairState.RESET && last != QueuePairState.INIT && last != QueuePairState.ERROR) {
                last = state();
            }
            steps.run();
            return this;
        });
    }

    /** Takes one step. RESET and ERROR can be reached from wherever the device has gone, so it is not asked. */
    void modify(QueuePairAttributes change) {
        if (change.state() == QueuePairState.RESET || change.state() == QueuePairState.ERROR) {
            exclusively(() -> {
                step(change);
                return this;
            });
        } else {
            change(() -> step(change));
        }
    }

    /** Runs a query with no change in between. */
    <T> T exclusively(Supplier<T> action) {
        return pair.lifetime.call(() -> {
            synchronized (this) {
                return action.get();
            }
        });
    }

    /**
     * On a ConnectX each direction of a raw packet queue pair has a state. If only receiving has failed, a query gives
     * EINVAL and a warning in the kernel's log, so one that is known to have failed is not asked.
     */
    QueuePairState state() {
        return exclusively(() -> {
            if (isRaw() && hasFailed()) {
                return QueuePairState.ERROR;
            }
            try {
                return ask(List.of()).state();
            } catch (UnsupportedVerbException noQuery) {
                return hasFailed() ? QueuePairState.ERROR : last;
            } catch (VerbsException e) {
                if (isRaw() && e.errno() == Errno.EINVAL.value()) {
                    return QueuePairState.ERROR;
                }
                throw e;
            }
        });
    }

    private boolean hasFailed() {
        return failureEvent || pair.failures() != failuresAtReset;
    }

    private boolean isRaw() {
        return pair.setup.type() == QueuePairType.RAW_PACKET;
    }

    QueuePairAttributes query() {
        return exclusively(() ->
                ask(pair.context().quirks == Quirks.EFA ? DATAGRAM_ATTRIBUTES : List.of(QueuePairAttribute.values())));
    }

    private QueuePairAttributes ask(List<QueuePairAttribute> wanted) {
        int mask = IBV_QP_STATE();
        for (QueuePairAttribute attribute : wanted) {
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
    }

    /** Within {@link #change}: takes the step to INIT, unless that is behind. */
    void initialize() {
        if (last == QueuePairState.RESET) {
            step(pair.setup.initial());
        } else if (last == QueuePairState.INIT) {
            // An Error may have ended that step before it let receives through.
            pair.refuseReceives(null);
        }
    }

    /** Brings a queue pair that needs no peer to RTS, from wherever it is. */
    void activate(QueuePairAttributes ready) {
        change(() -> {
            // A ConnectX has no way from SQE back to RTS for a raw packet queue pair.
            if (last == QueuePairState.ERROR || (last == QueuePairState.SQE && isRaw())) {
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
        change.path().ifPresent(path -> pathTransport = pair.context().transportOf(path));
        if (next == QueuePairState.INIT) {
            pair.refuseReceives(null);
        } else if (next == QueuePairState.RTR) {
            pair.readyToReceive();
        } else if (next == QueuePairState.RTS) {
            pair.readyToReceive();
            pair.refuseSends(null);
        }
    }

    /** Lets sends through if something else has taken the queue pair to RTS, as the kernel does on iWARP. */
    void noticeReady() {
        exclusively(() -> {
            if (state() == QueuePairState.RTS) {
                last = QueuePairState.RTS;
                pair.refuseSends(null);
            }
            return this;
        });
    }

    /** What the path that it was last given speaks, or else its source GID. */
    Transport transport() {
        Transport connected = pathTransport;
        return connected != null ? connected : pair.setup.transport();
    }

    private void reset(QueuePairAttributes change) {
        wasUsedAndReset |= last != QueuePairState.RESET;
        pair.discardRequests(pair::notReady, () -> apply(change));
        lastRequestReached = false;
        failureEvent = false;
        failuresAtReset = pair.failures();
        if (!isRaw()) {
            port = pair.setup.currentPort().refreshed();
        }
    }

    private boolean isIwarp() {
        LocalGid source = pair.setup.source();
        return source != null && source.transport() == Transport.IWARP;
    }

    private Optional<String> beyondDevice(QueuePairAttributes change) {
        DeviceAttributes device = pair.context().attributes();
        Port local = pair.setup.port();
        for (QueuePairAttribute attribute : change.attributes()) {
            int limit = switch (attribute) {
                case PORT -> device.portCount();
                case PARTITION_KEY_INDEX -> local.partitionKeyTableLength() - 1;
                // An Omni-Path port says 4096, and its subnet manager gives paths of 8K and 10K.
                case PATH_MTU ->
                    local.linkLayer() == LinkLayer.INFINIBAND && local.maxMtu() == Mtu.MTU_4096
                            ? Integer.MAX_VALUE
                            : Mtus.code(local.maxMtu());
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
            change.path().ifPresent(path -> pair.context().transportOf(path));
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
                    .orElseGet(() -> cause(result));
            throw new TransitionException(pair, last, change.state(), -result, cause);
        }
    }

    private String cause(int result) {
        return wasUsedAndReset && last == QueuePairState.RESET && Errno.EINVAL.is(result)
                ? "some adapters, such as Intel's, cannot use a queue pair again after a reset. Make a new one."
                : Errors.usualCause(result);
    }

    private int call(QueuePairAttributes change) {
        QueuePairState next = change.state();
        int mostRetries = pair.context().quirks.maxRetryCount();
        QueuePairAttributes adjusted =
                change.get(QueuePairAttribute.RETRY_COUNT).orElse(0) > mostRetries
                        ? change.with(QueuePairAttribute.RETRY_COUNT, mostRetries)
                        : change;
        // On the step to RTR, libmlx5 touches a raw packet queue pair's receive queue. In a thread domain, which the
        // direct path uses, it does so with no lock.
        int result = isRaw() && next == QueuePairState.RTR && pair.setup.sendsDirectly()
                ? pair.receives().guarded(() -> adjusted.applyTo(pair.handle))
                : adjusted.applyTo(pair.handle);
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
        switch (event.kind()) {
            case LAST_REQUEST_REACHED -> lastRequestReached = true;
            case QUEUE_PAIR_FATAL, QUEUE_PAIR_REQUEST_ERROR, QUEUE_PAIR_ACCESS_ERROR -> failureEvent = true;
            default -> {
                // The others change no state that only an event would tell.
            }
        }
    }
}
