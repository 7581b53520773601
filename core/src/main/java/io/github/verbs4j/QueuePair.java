package io.github.verbs4j;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.address.AddressVector;
import io.github.verbs4j.address.Ece;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.gid.LocalGid;
import io.github.verbs4j.internal.gid.LocalPath;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.queue.SubmissionQueue;
import io.github.verbs4j.internal.queuepair.Attributes;
import io.github.verbs4j.internal.queuepair.QueuePairFeatures;
import io.github.verbs4j.internal.queuepair.QueuePairSettings;
import io.github.verbs4j.internal.queuepair.QueuePairType;
import io.github.verbs4j.internal.queuepair.StateMachine;
import io.github.verbs4j.internal.structs.Eces;
import io.github.verbs4j.internal.structs.RateLimit;
import io.github.verbs4j.internal.support.Ranges;
import java.util.Optional;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/** A send queue and a receive queue: {@code struct ibv_qp}. Its builder comes from a {@link ProtectionDomain}. */
public abstract class QueuePair extends RequestQueue {
    /** What the state machine sees of this queue pair. */
    private final class StateOwner implements StateMachine.Owner {
        @Override
        public @Nullable String whyRefused(int from, Attributes step) {
            // iWARP has states of its own, which its drivers map to InfiniBand's only loosely.
            if (settings.isIwarp()) {
                return null;
            }
            QueuePairAttributes change = new QueuePairAttributes(step);
            String forbidden = change.whyForbidden(type, from);
            return forbidden != null ? forbidden : change.whyBeyond(context(), announcedPort);
        }

        @Override
        public RuntimeException failure(int from, int to, int errno, String cause) {
            return new TransitionException(
                    QueuePair.this, QueuePairState.ofCode(from), QueuePairState.ofCode(to), errno, cause);
        }

        @Override
        public void entered(Attributes step) {
            AddressVector path = step.path();
            if (path != null) {
                pathTransport = context().transportOf(path);
            }
            QueuePairState state = QueuePairState.ofCode(step.state());
            if (state == QueuePairState.RESET && type != QueuePairType.RAW_PACKET) {
                announcedPort = currentPort().refreshed();
            } else if (state == QueuePairState.INIT) {
                refuseReceives(null);
            } else if (state == QueuePairState.RTR) {
                readyToReceive();
            } else if (state == QueuePairState.RTS) {
                readyToReceive();
                refuseSends(null);
            }
        }

        @Override
        public void discardRequests(Runnable reset) {
            QueuePair.this.discardRequests(QueuePair.this::notReady, reset);
        }

        @Override
        public void finishReset() {
            QueuePair.this.finishReset();
        }

        @Override
        public long failures() {
            return QueuePair.this.failures();
        }

        /** libmlx5 takes no locks in a thread domain, and the direct path uses one. */
        @Override
        public int excludingReceives(IntSupplier call) {
            return sendCompletions().dataPath() == DataPath.DIRECT
                    ? receives().guarded(call::getAsInt)
                    : call.getAsInt();
        }

        @Override
        public String toString() {
            return QueuePair.this.toString();
        }
    }

    final QueuePairType type;
    final QueuePairFeatures features;
    final QueuePairSettings settings;
    final StateMachine states;

    private final int number;
    private final @Nullable SharedReceiveQueue sharedReceives;

    /** The port as peers are told of it. It must not change while they connect, so only a reset queries it again. */
    private volatile Port announcedPort;

    /** The transport of the last path that it was given, if any. */
    private volatile @Nullable Transport pathTransport;

    QueuePair(Lifetime lifetime, QueuePairBuilder.Setup setup) {
        super(
                lifetime,
                setup.domain(),
                setup.created().handle(),
                side(setup.created().sendQueue(), setup.sendCompletions()),
                side(setup.created().receiveQueue(), setup.receiveCompletions()));
        type = setup.created().spec().type();
        features = setup.created().spec().features();
        settings = setup.settings();
        number = setup.created().number();
        sharedReceives = setup.sharedReceives();
        announcedPort = setup.port();
        states = new StateMachine(new StateOwner(), lifetime, setup.created(), settings, context().provider);
        refuseSends(this::notReady);
        if (sharedReceives == null) {
            refuseReceives(this::notReady);
        } else {
            receives()
                    .refuseForGood(() -> new IllegalStateException(
                            "Receives for " + this + " are posted to its SharedReceiveQueue"));
        }
    }

    private static @Nullable Side side(NativeQueue queue, @Nullable CompletionQueue completions) {
        return completions == null ? null : new Side(queue, completions);
    }

    /** Its number on the device: {@code qp_num}. */
    public final int number() {
        return number;
    }

    /** The local port that it uses. */
    public final int port() {
        return settings.port();
    }

    /** Where sends, writes, reads and atomics complete. */
    public final CompletionQueue sendCompletions() {
        return completionsOfSends();
    }

    /** How many more requests fit in the send queue now. Polling makes room. */
    public final int sendSpace() {
        return sendSide().space();
    }

    /** A snapshot of the send queue. */
    public final QueueCounters sendCounters() {
        return new QueueCounters(sendSide());
    }

    /** The most bytes that a request can carry {@linkplain SendFlags#INLINE inline}. */
    public final int maxInline() {
        return sendSide().limits.inline();
    }

    /** The queue that it takes its receives from, if it was given one. */
    public final Optional<SharedReceiveQueue> sharedReceives() {
        return Optional.ofNullable(sharedReceives);
    }

    /**
     * Asks the device for its state: {@code ibv_query_qp}. If the driver cannot tell, it is the state that was last
     * set, or ERROR once an event or a polled completion has told of a failure.
     */
    public final QueuePairState state() {
        return QueuePairState.ofCode(states.state());
    }

    /**
     * Asks the device for its state and those attributes that it can tell: {@code ibv_query_qp}.
     *
     * @throws UnsupportedVerbException if the driver can tell none
     */
    public final QueuePairAttributes query() {
        return new QueuePairAttributes(states.query());
    }

    /**
     * Takes one step: {@code ibv_modify_qp}. A move to RESET ends the outstanding requests as flushed.
     *
     * @throws TransitionException naming any attribute that is missing, surplus or beyond the device
     */
    public final void modify(QueuePairAttributes change) {
        states.modify(change.values);
    }

    /**
     * Takes the step from RESET to INIT with the builder's attributes, unless it has been taken. The first receive does
     * so too.
     */
    public final void initialize() {
        states.change(states::initialize);
    }

    /**
     * Moves it to RESET from any state, ending its outstanding requests as flushed. It can then be used anew, with the
     * LID and MTU that its port has then, if the device {@linkplain DeviceAttributes#supportsReuseAfterReset allows
     * that}.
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
            if (!device.paces(type)) {
                throw Errors.lacks(context(), "packet pacing on " + type + " queue pairs", RateLimit.VERB);
            }
            if (kilobitsPerSecond != 0) {
                String what = "A rate limit on " + context() + ", in kbit/s,";
                Ranges.check(what, kilobitsPerSecond, device.minRateLimit(), device.maxRateLimit());
            }
            if (lastState() != QueuePairState.RTS) {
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
            if (lastState() != QueuePairState.RESET && lastState() != QueuePairState.INIT) {
                throw new IllegalStateException(
                        this + " is in " + lastState() + ". Accept the offer before connecting.");
            }
            Ece own = Eces.get("ibv_query_ece", this, struct -> Ibv.queryEce(handle, struct));
            if (own.vendorId() != 0) {
                Ece wanted = peer.vendorId() == own.vendorId() ? peer : new Ece(own.vendorId(), 0);
                Eces.set(wanted, "ibv_set_ece", this, struct -> Ibv.setEce(handle, struct));
            }
        });
    }

    private QueuePairState lastState() {
        return QueuePairState.ofCode(states.last());
    }

    /** Its port as it was at the port's last event. */
    final Port currentPort() {
        return context().knownPort(port(), null);
    }

    /** The current port's GID table, and the source GID that it was created with. */
    final LocalPath localPath() {
        return new LocalPath(currentPort().gidTable, requireNonNull(settings.source()));
    }

    /** The transport of the last path that it was given, or else of its source GID. */
    final Transport currentTransport() {
        Transport connected = pathTransport;
        return connected != null ? connected : settings.transport();
    }

    /** What a peer needs to reach it. */
    final QueuePairAddress address(int sequenceNumber) {
        Port local = announcedPort;
        LocalGid first = requireNonNull(settings.source());
        LocalGid source = local.gidTable.findAgain(first).orElse(first);
        QueuePairAddress.Builder address = QueuePairAddress.builder(number)
                .sequenceNumber(sequenceNumber)
                .lid(local.lid())
                .gid(source.gid())
                .transport(source.transport())
                .mtu(settings.maxMtu().min(local.activeMtu()))
                .readDepth(settings.readDepth())
                .queueKey(settings.queueKey());
        if (source.transport() == Transport.INFINIBAND && local.requiresGlobalRoute()) {
            address.requireGlobalRoute();
        }
        return address.build();
    }

    final void requireBuiltWith(boolean present, String option) {
        if (!present) {
            throw new IllegalStateException(this + " cannot take this request. Build it with " + option + ".");
        }
    }

    final RuntimeException notReady() {
        return new IllegalStateException(this + " is in " + lastState() + ", and cannot take this request. "
                + (this instanceof ConnectedQueuePair || this instanceof XrcQueuePair ? "Connect" : "Activate")
                + " it first.");
    }

    /**
     * Receives have to be posted before the peer can send, which is before connecting, so the first takes the step to
     * INIT.
     */
    @Override
    final void prepareToPost(SubmissionQueue queue) {
        if (queue.equals(sendSide())) {
            states.noticeReady();
        } else if (sharedReceives == null) {
            initialize();
        }
    }

    @Override
    final RequestQueue receiver() {
        return sharedReceives == null ? this : sharedReceives;
    }

    @Override
    final boolean hasOutstandingRequests() {
        return super.hasOutstandingRequests() || (sharedReceives != null && sharedReceives.hasOutstandingRequests());
    }

    @Override
    final void deliver(AsyncEvent event) {
        states.observe(event.kind().code());
        super.deliver(event);
    }

    @Override
    final void stop() {
        states.stop();
    }

    @Override
    public final String toString() {
        return type + " queue pair " + number + " of " + context();
    }
}
