package io.github.verbs4j.cm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.util.Objects.requireNonNull;

import io.github.verbs4j.QueuePair;
import io.github.verbs4j.address.AddressVector;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.bindings.generated.rdma_conn_param;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.internal.StaticRates;
import io.github.verbs4j.internal.Timers;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.internal.support.Ranges;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The options of the connection manager's operations. The defaults work. Immutable; each {@code with} gives a copy.
 * Read depths are the queue pair's, lowered to what the peer offers.
 *
 * <p>One set serves both ends and every stage, each of which reads the options that concern it. For connecting without
 * the manager, see {@link io.github.verbs4j.ConnectOptions}.
 */
public final class CmOptions {
    private static final int MAX_PRIVATE_DATA = 255;
    private static final int MOST_RETRIES = 7;
    private static final CmOptions DEFAULTS = new CmOptions();

    private Duration timeout = Duration.ofSeconds(30);
    private byte[] privateData = new byte[0];
    private OptionalInt trafficClass = OptionalInt.empty();
    private OptionalInt serviceLevel = OptionalInt.empty();
    private OptionalInt rateCode = OptionalInt.empty();
    private OptionalInt ackTimeout = OptionalInt.empty();
    private int retries = MOST_RETRIES;
    private int rnrRetries = MOST_RETRIES;
    private int backlog = 1 << 16;
    private int sourcePort;
    private boolean ece;
    private Executor executor = Background.CALLBACKS;
    private @Nullable InetAddress source;
    private @Nullable Transport transport;

    private CmOptions() {}

    /** A timeout of 30 s, no private data, and as many retries as there can be. */
    public static CmOptions defaults() {
        return DEFAULTS;
    }

    /** How long one operation may take in all. */
    public Duration timeout() {
        return timeout;
    }

    /** Sets the {@link #timeout}. */
    public CmOptions withTimeout(Duration value) {
        if (value.isNegative()) {
            throw new IllegalArgumentException("A timeout cannot be negative, as " + value + " is");
        }
        return with(copy -> copy.timeout = value);
    }

    /**
     * Bytes for the peer. InfiniBand and RoCE carry up to 56 with a request and 196 with an acceptance, and pad them
     * with zeros; iWARP carries up to 255.
     */
    public CmOptions withPrivateData(byte[] data) {
        Ranges.check("The length of private data", data.length, 0, MAX_PRIVATE_DATA);
        return with(copy -> copy.privateData = data.clone());
    }

    /** The traffic class, which is IP's type of service: {@code RDMA_OPTION_ID_TOS}. */
    public CmOptions withTrafficClass(int value) {
        return with(copy -> copy.trafficClass = OptionalInt.of(Ranges.check("A traffic class", value, 0, 255)));
    }

    /** The service level of this end's packets, in place of the one that the route has. */
    public CmOptions withServiceLevel(int value) {
        return with(copy -> copy.serviceLevel = OptionalInt.of(Ranges.check("A service level", value, 0, 15)));
    }

    /** The {@linkplain AddressVector#withStaticRate static rate} of this end's packets, in place of the route's. */
    public CmOptions withStaticRate(double gigabitsPerSecond) {
        return with(copy -> copy.rateCode = OptionalInt.of(StaticRates.code(gigabitsPerSecond)));
    }

    /**
     * Agrees with the peer on the adapters' own features, if it does likewise: {@code rdma_set_local_ece} and
     * {@code rdma_get_remote_ece}. {@link QueuePair#ece} then tells the outcome. iWARP has no such exchange.
     */
    public CmOptions withEce() {
        return with(copy -> copy.ece = true);
    }

    /** How long to wait for an acknowledgement, rounded up to 4.096 µs × 2^n: {@code RDMA_OPTION_ID_ACK_TIMEOUT}. */
    public CmOptions withAckTimeout(Duration value) {
        return with(copy -> copy.ackTimeout = OptionalInt.of(Timers.ackTimeout(value)));
    }

    /** Waits for an acknowledgement without end, so that a request to a peer that has gone never completes. */
    public CmOptions withoutAckTimeout() {
        return with(copy -> copy.ackTimeout = OptionalInt.of(Timers.NO_ACK_TIMEOUT));
    }

    /** How often both ends send again before giving up, from 0 to 7. The connecting end decides. */
    public CmOptions withRetries(int count) {
        return with(copy -> copy.retries = Ranges.check("A retry count", count, 0, MOST_RETRIES));
    }

    /** How often the peer sends again when no receive is posted here: from 0 to 6, or 7 for ever. */
    public CmOptions withPeerRnrRetries(int count) {
        return with(copy -> copy.rnrRetries = Ranges.check("An RNR retry count", count, 0, MOST_RETRIES));
    }

    /** How many requests a listener keeps that have not been taken; 65,536 by default. It refuses more. */
    public CmOptions withBacklog(int requests) {
        return with(copy -> copy.backlog = Ranges.check("A backlog", requests, 1, 1 << 20));
    }

    /** The local address to connect from, which chooses the device. By default the routing table does. */
    public CmOptions withSource(InetAddress address) {
        return with(copy -> copy.source = requireNonNull(address, "address"));
    }

    /** The local port to connect from. By default, as with 0, it is a free one. */
    public CmOptions withSourcePort(int port) {
        return with(copy -> copy.sourcePort = Ranges.check("A source port", port, 0, 0xffff));
    }

    /**
     * Insists on a transport. If the kernel offers another for the address, the operation throws
     * {@link UnsupportedVerbException}.
     */
    public CmOptions withTransport(Transport wanted) {
        return with(copy -> copy.transport = requireNonNull(wanted, "transport"));
    }

    /** Where futures complete. By default each has a new virtual thread. */
    public CmOptions withExecutor(Executor value) {
        return with(copy -> copy.executor = requireNonNull(value, "executor"));
    }

    private CmOptions with(Consumer<CmOptions> change) {
        CmOptions copy = new CmOptions();
        copy.timeout = timeout;
        copy.privateData = privateData;
        copy.trafficClass = trafficClass;
        copy.serviceLevel = serviceLevel;
        copy.rateCode = rateCode;
        copy.ece = ece;
        copy.ackTimeout = ackTimeout;
        copy.retries = retries;
        copy.rnrRetries = rnrRetries;
        copy.backlog = backlog;
        copy.executor = executor;
        copy.source = source;
        copy.sourcePort = sourcePort;
        copy.transport = transport;
        change.accept(copy);
        // This fence does what final fields would, so that the copy can be shared without a lock.
        VarHandle.releaseFence();
        return copy;
    }

    Deadline deadline() {
        return Deadline.after(timeout);
    }

    OptionalInt trafficClass() {
        return trafficClass;
    }

    OptionalInt ackTimeout() {
        return ackTimeout;
    }

    boolean ece() {
        return ece;
    }

    /** How many requests a listener keeps that have not been taken. */
    public int backlog() {
        return backlog;
    }

    Executor executor() {
        return executor;
    }

    /** The local address to connect from, if one was chosen. */
    public Optional<InetAddress> source() {
        return Optional.ofNullable(source);
    }

    /** What to bind to before connecting to {@code peer}, if anything. */
    Optional<InetSocketAddress> sourceFor(InetSocketAddress peer) {
        if (source == null && sourcePort == 0) {
            return Optional.empty();
        }
        InetAddress any = InetAddress.ofLiteral(peer.getAddress() instanceof Inet6Address ? "::" : "0.0.0.0");
        return Optional.of(
                new InetSocketAddress(source == null || source.isAnyLocalAddress() ? any : source, sourcePort));
    }

    Optional<Transport> transport() {
        return Optional.ofNullable(transport);
    }

    byte[] privateData() {
        return privateData;
    }

    AddressVector adjust(AddressVector path) {
        return path.withTrafficClass(trafficClass.orElse(path.trafficClass()))
                .withServiceLevel(serviceLevel.orElse(path.serviceLevel()))
                .withRateCode(rateCode.orElse(path.rateCode()));
    }

    /** A {@code struct rdma_conn_param} for a queue pair that librdmacm does not own. */
    MemorySegment parameters(QueuePair pair, int responderDepth, int initiatorDepth, Arena arena) {
        MemorySegment struct = rdma_conn_param.allocate(arena);
        rdma_conn_param.private_data(
                struct, privateData.length == 0 ? MemorySegment.NULL : arena.allocateFrom(JAVA_BYTE, privateData));
        rdma_conn_param.private_data_len(struct, (byte) privateData.length);
        rdma_conn_param.responder_resources(struct, (byte) responderDepth);
        rdma_conn_param.initiator_depth(struct, (byte) initiatorDepth);
        rdma_conn_param.flow_control(struct, (byte) 1);
        rdma_conn_param.retry_count(struct, (byte) retries);
        rdma_conn_param.rnr_retry_count(struct, (byte) rnrRetries);
        rdma_conn_param.srq(struct, (byte) (pair.sharedReceives().isPresent() ? 1 : 0));
        rdma_conn_param.qp_num(struct, pair.number());
        return struct;
    }
}
