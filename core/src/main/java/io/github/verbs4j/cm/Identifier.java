package io.github.verbs4j.cm;

import static io.github.verbs4j.bindings.generated.Constants.RDMA_OPTION_ID;
import static io.github.verbs4j.bindings.generated.Constants.RDMA_OPTION_ID_ACK_TIMEOUT;
import static io.github.verbs4j.bindings.generated.Constants.RDMA_OPTION_ID_TOS;
import static io.github.verbs4j.bindings.generated.Constants.RDMA_PS_TCP;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.github.verbs4j.Resource;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.Rdma;
import io.github.verbs4j.bindings.generated.ibv_context;
import io.github.verbs4j.bindings.generated.rdma_addr;
import io.github.verbs4j.bindings.generated.rdma_cm_id;
import io.github.verbs4j.bindings.generated.rdma_route;
import io.github.verbs4j.bindings.generated.sockaddr_storage;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.Sysfs;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.waiting.Mailbox;
import java.lang.foreign.Arena;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.BiPredicate;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** A {@code struct rdma_cm_id} and its events. */
final class Identifier {
    private static final int EVENT_BACKLOG = 64;

    /** {@code RDMA_OPTION_ID_AFONLY}. */
    private static final int OPTION_AFONLY = 2;

    final Lifetime lifetime;
    final Mailbox<CmEvent> events;
    final long handle;

    private volatile BiPredicate<Identifier, CmEvent> requestTaker = (_, _) -> false;
    private volatile @Nullable AutoCloseable holder;
    private volatile @Nullable Runnable eventListener;

    /** Whether the kernel may still be making its iWARP connection. Destroying it waits until that is over. */
    volatile boolean connectingOnIwarp;

    /** {@code source} gives the native identifier, which is destroyed with {@code lifetime}. */
    Identifier(Lifetime lifetime, LongSupplier source) {
        this.lifetime = lifetime;
        events = Lifetime.create(Lifetime.Rank.SUBSCRIPTION, List.of(lifetime), mailbox -> {
            mailbox.onClose(this::tellListener);
            return new Mailbox<>(mailbox, "the connection", EVENT_BACKLOG);
        });
        handle = Errors.check(
                lifetime.own(source, "rdma_destroy_id", Rdma::destroyId), "rdma_create_id", "the connection manager");
    }

    /** Runs {@code listener} after each event, and when the identifier closes. It must not block. */
    void onEvent(@Nullable Runnable listener) {
        eventListener = listener;
    }

    /** Adds to its {@link #events}. After an {@link Error}, offer the same event again. */
    void offer(CmEvent event) {
        events.offer(event);
        tellListener();
    }

    private void tellListener() {
        Runnable listener = eventListener;
        if (listener != null) {
            listener.run();
        }
    }

    /** Closes it without waiting for an attempt to connect. */
    void abandon() {
        cleanUp(lifetime::close);
    }

    /** Runs a step that closes this identifier or its queue pair, on a thread of its own if it could take long. */
    void cleanUp(Runnable step) {
        if (connectingOnIwarp) {
            Background.onOwnThread("verbs4j-abandon", step);
        } else {
            step.run();
        }
    }

    /** Runs something with the native identifier, which stays valid meanwhile, and scratch memory. */
    <T> T with(BiFunction<Long, Arena, T> use) {
        return lifetime.call(() -> {
            try (Arena arena = Arena.ofConfined()) {
                return use.apply(handle, arena);
            }
        });
    }

    /** As {@link #with}, for a call that must succeed. */
    int call(String verb, BiFunction<Long, Arena, Integer> call) {
        return (int) Errors.check(with(call), verb, this);
    }

    /** Notes the endpoint, listener or membership that the caller holds for it, so that a leak can be named. */
    void heldBy(AutoCloseable value) {
        holder = value;
    }

    /** What {@link #heldBy} was last given. It is empty until the caller has been given anything. */
    Optional<AutoCloseable> holder() {
        return Optional.ofNullable(holder);
    }

    /** Runs {@code taker} on the watcher thread for each request to this listener. It tells whether it has taken it. */
    void onRequest(BiPredicate<Identifier, CmEvent> taker) {
        requestTaker = taker;
    }

    boolean offerRequest(Identifier request, CmEvent event) {
        return requestTaker.test(request, event);
    }

    /** Runs {@code step} as this closes, while the native identifier is still valid. It may be run more than once. */
    void beforeDestroying(Runnable step) {
        lifetime.run(() -> lifetime.onClose(step));
    }

    /** Makes this close before {@code resource}, and whenever it does. */
    void dependOn(Resource resource) {
        ResourceTie.create(lifetime, resource);
    }

    void setOptions(CmOptions options) {
        options.trafficClass().ifPresent(value -> setOption(RDMA_OPTION_ID_TOS(), value));
        if (with((id, _) -> Memory.getInt(id + rdma_cm_id.ps$offset())) == RDMA_PS_TCP()) {
            options.ackTimeout().ifPresent(value -> setOption(RDMA_OPTION_ID_ACK_TIMEOUT(), value));
        }
    }

    private void setOption(int name, int value) {
        call(
                "rdma_set_option",
                (id, arena) -> Rdma.setOption(id, RDMA_OPTION_ID(), name, arena.allocateFrom(JAVA_BYTE, (byte) value)));
    }

    /** Binds it to listen. A wildcard address stands for its own IP version alone. */
    void bind(InetSocketAddress local) {
        InetAddress address = local.getAddress();
        if (address != null && address.isLoopbackAddress()) {
            throw Errors.failure(
                    -Errno.EADDRNOTAVAIL.value(),
                    "rdma_bind_addr",
                    local,
                    "no RDMA device has a loopback address, and the kernel would take it for every address. "
                            + "Listen on that of an RDMA interface, which this host can reach too.");
        }
        if (address instanceof Inet6Address && address.isAnyLocalAddress()) {
            call(
                    "rdma_set_option",
                    (id, arena) ->
                            Rdma.setOption(id, RDMA_OPTION_ID(), OPTION_AFONLY, arena.allocateFrom(JAVA_INT, 1)));
        }
        int result = with((id, arena) -> Rdma.bindAddr(id, SocketAddresses.write(local, arena)));
        if (result < 0) {
            throw Errors.failure(result, "rdma_bind_addr", local, whyNotBound(result, local.getAddress()));
        }
    }

    /** EADDRNOTAVAIL means either another host's address, or a clash over the port with a wildcard address. */
    private static String whyNotBound(int result, InetAddress address) {
        if (Errno.EADDRINUSE.is(result) || (Errno.EADDRNOTAVAIL.is(result) && isThisHosts(address))) {
            return "something listens there already. Choose another port.";
        }
        return Errno.ENODEV.is(result) || Errno.EADDRNOTAVAIL.is(result)
                ? "no RDMA device has this address."
                : Errors.usualCause(result);
    }

    private static boolean isThisHosts(InetAddress address) {
        try {
            return address.isAnyLocalAddress() || NetworkInterface.getByInetAddress(address) != null;
        } catch (SocketException noneHasAnAddress) {
            return false;
        }
    }

    InetSocketAddress localAddress() {
        return address(rdma_addr.src_addr$offset());
    }

    InetSocketAddress remoteAddress() {
        return address(rdma_addr.dst_addr$offset());
    }

    private InetSocketAddress address(long offset) {
        return with((id, _) -> SocketAddresses.read(Memory.at(
                id + rdma_cm_id.route$offset() + rdma_route.addr$offset() + offset, sockaddr_storage.sizeof())));
    }

    BoundDevice device() {
        return with((id, _) -> {
            long context = Memory.getLong(id + rdma_cm_id.verbs$offset());
            if (context == 0) {
                return BoundDevice.NONE;
            }
            long device = Memory.getLong(context + ibv_context.device$offset());
            return new BoundDevice(device, Sysfs.nameOf(device));
        });
    }

    int port() {
        return with((id, _) -> Byte.toUnsignedInt(rdma_cm_id.port_num(Memory.at(id, rdma_cm_id.sizeof()))));
    }

    @Override
    public String toString() {
        return "the connection";
    }
}
