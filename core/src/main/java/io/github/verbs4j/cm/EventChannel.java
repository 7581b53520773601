package io.github.verbs4j.cm;

import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_CONNECT_REQUEST;

import io.github.verbs4j.Device;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.NativeLibrary;
import io.github.verbs4j.bindings.Rdma;
import io.github.verbs4j.bindings.generated.rdma_cm_event;
import io.github.verbs4j.bindings.generated.rdma_event_channel;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.internal.Diagnosis;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.LongMap;
import io.github.verbs4j.internal.waiting.Watch;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads an {@code rdma_event_channel} on the watcher thread, acknowledges each event at once, and passes it to its
 * identifier.
 */
final class EventChannel {
    final Lifetime lifetime;

    private final long handle;

    /** By the addresses of their C objects. It is its own lock. */
    private final LongMap<Identifier> identifiers = new LongMap<>();

    // What is still to be done with the last event, so that reading can go on after an Error.
    private long unacknowledged;
    private @Nullable CmEvent undelivered;
    private @Nullable Identifier target;

    // A connection request brings a new rdma_cm_id. It is kept as a bare address until an Identifier owns it.
    private long unadopted;
    private @Nullable Identifier request;

    /** The channel closes with {@code lifetime}, which is being created. */
    EventChannel(Lifetime lifetime) {
        Diagnosis.require(NativeLibrary.IBVERBS);
        Diagnosis.require(NativeLibrary.RDMACM);
        refuseHostWithoutConnections();
        this.lifetime = lifetime;
        handle = lifetime.own(Rdma::createEventChannel, "rdma_destroy_event_channel", Rdma::destroyEventChannel);
        if (handle < 0) {
            Diagnosis.blameDescriptors("rdma_create_event_channel", "this host");
            boolean absent = Errno.ENODEV.is(handle) || Errno.ENOENT.is(handle) || Errno.ENOSYS.is(handle);
            throw Errors.failure(
                    handle,
                    "rdma_create_event_channel",
                    "this host",
                    !absent
                            ? Errors.usualCause(handle)
                            : Diagnosis.forbiddenNode("rdma_cm")
                                    .or(Verbs::whyUnavailable)
                                    .orElse("/dev/infiniband/rdma_cm is missing. "
                                            + "Run `modprobe rdma_ucm`, and in a container pass the node in."));
        }
        int descriptor = Memory.getInt(handle + rdma_event_channel.fd$offset());
        Errors.check(Libc.setNonBlocking(descriptor), "fcntl", this);
        lifetime.onClose(this::refuseUnadopted);
        lifetime.acquire(() -> new Watch(descriptor, this::readEvents), Watch::close)
                .start();
    }

    /** The kernel would let such a host listen, and blame each peer's address when it connects. */
    private static void refuseHostWithoutConnections() {
        List<Device> devices = Verbs.devices();
        if (!devices.isEmpty() && devices.stream().noneMatch(Device::hasConnectionManager)) {
            throw new UnsupportedVerbException(
                    "rdma_create_event_channel",
                    devices.getFirst()
                            + " has no RC queue pairs and no connection manager, which streams and sockets need."
                            + " On EFA, use blocks or an SrdQueuePair.");
        }
    }

    Identifier newIdentifier(int portSpace) {
        return adopt(() -> Rdma.createId(handle, portSpace));
    }

    private Identifier adopt(LongSupplier source) {
        return Lifetime.create(Lifetime.Rank.ORDINARY, List.of(lifetime), created -> {
            Identifier identifier = new Identifier(created, source);
            created.onClose(() -> {
                synchronized (identifiers) {
                    identifiers.remove(identifier.handle);
                }
            });
            synchronized (identifiers) {
                identifiers.put(identifier.handle, identifier);
            }
            return identifier;
        });
    }

    private void readEvents() {
        while (true) {
            if (unacknowledged > 0) {
                copy(Memory.at(unacknowledged, rdma_cm_event.sizeof()));
                Rdma.ackCmEvent(unacknowledged);
                unacknowledged = 0;
            }
            if (undelivered != null) {
                deliver(undelivered);
                undelivered = null;
                target = null;
                request = null;
            }
            unacknowledged = Rdma.getCmEvent(handle);
            if (unacknowledged <= 0) {
                return;
            }
        }
    }

    private void copy(MemorySegment event) {
        long id = rdma_cm_event.id(event).address();
        boolean isRequest = rdma_cm_event.event(event) == RDMA_CM_EVENT_CONNECT_REQUEST();
        synchronized (identifiers) {
            target = identifiers.get(isRequest ? rdma_cm_event.listen_id(event).address() : id);
        }
        undelivered = CmEvent.read(event);
        unadopted = isRequest ? id : 0;
    }

    private void deliver(CmEvent event) {
        if (unadopted != 0) {
            try {
                request = adopt(this::takeUnadopted);
            } catch (ResourceClosedException closing) {
                refuseUnadopted();
            }
        }
        if (event.type() != RDMA_CM_EVENT_CONNECT_REQUEST()) {
            if (target != null) {
                target.offer(event);
            }
        } else if (request != null && (target == null || !target.offerRequest(request, event))) {
            Background.submit(Background.commands(), request.lifetime::close);
        }
    }

    private long takeUnadopted() {
        long id = unadopted;
        unadopted = 0;
        return id;
    }

    /** Destroying a request's identifier refuses it. */
    private void refuseUnadopted() {
        if (unadopted != 0) {
            Rdma.destroyId(unadopted);
            unadopted = 0;
        }
    }

    @Override
    public String toString() {
        return "the connection manager";
    }
}
