package io.github.verbs4j.cm;

import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_CONNECT_REQUEST;

import io.github.verbs4j.Verbs;
import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.NativeLibrary;
import io.github.verbs4j.bindings.Rdma;
import io.github.verbs4j.bindings.generated.rdma_cm_event;
import io.github.verbs4j.bindings.generated.rdma_event_channel;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.Background;
import io.github.verbs4j.internal.Diagnosis;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.Lifetime;
import io.github.verbs4j.internal.Watch;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Undo;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Reads an {@code rdma_event_channel} on the watcher thread, acknowledges each event at once, and passes it to its
 * identifier.
 */
final class EventChannel {
    final Lifetime lifetime;
    final long handle;

    private final Map<Long, Identifier> identifiers = new ConcurrentHashMap<>();
    private final Watch watch;

    EventChannel(ConnectionManager owner) {
        Diagnosis.require(NativeLibrary.IBVERBS);
        Diagnosis.require(NativeLibrary.RDMACM);
        lifetime = new Lifetime(owner, Lifetime.Rank.ORDINARY, this::destroy);
        handle = Rdma.createEventChannel();
        if (handle < 0) {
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
        try (Undo undo = new Undo()) {
            undo.add(() -> Rdma.destroyEventChannel(handle));
            int descriptor = Memory.getInt(handle + rdma_event_channel.fd$offset());
            Errors.check(Libc.setNonBlocking(descriptor), "fcntl", owner);
            watch = undo.keep(Watch.start(descriptor, this::readEvents));
        }
    }

    Identifier newIdentifier(int portSpace) {
        try (Lifetime.Pin _ = lifetime.pin()) {
            return adopt(Errors.check(Rdma.createId(handle, portSpace), "rdma_create_id", "the connection manager"));
        }
    }

    private Identifier adopt(long id) {
        Identifier identifier = new Identifier(this, id);
        identifiers.put(id, identifier);
        identifier.lifetime.dependOn(lifetime);
        return identifier;
    }

    void forget(long id) {
        identifiers.remove(id);
    }

    private void readEvents() {
        for (long raw = Rdma.getCmEvent(handle); raw > 0; raw = Rdma.getCmEvent(handle)) {
            MemorySegment struct = Memory.at(raw, rdma_cm_event.sizeof());
            long id = rdma_cm_event.id(struct).address();
            CmEvent event;
            Identifier target;
            try {
                event = CmEvent.read(struct);
                target = identifiers.get(
                        event.type() == RDMA_CM_EVENT_CONNECT_REQUEST()
                                ? rdma_cm_event.listen_id(struct).address()
                                : id);
            } finally {
                Rdma.ackCmEvent(raw);
            }
            if (event.type() == RDMA_CM_EVENT_CONNECT_REQUEST()) {
                offer(target, id, event);
            } else if (target != null) {
                target.events.offer(event);
            }
        }
    }

    /** A request comes with a new identifier. Destroying that refuses it. */
    private void offer(@Nullable Identifier listener, long id, CmEvent event) {
        Identifier request;
        try (Lifetime.Pin _ = lifetime.pin()) {
            request = adopt(id);
        } catch (ResourceClosedException closing) {
            Rdma.destroyId(id);
            return;
        }
        if (listener == null || !listener.offerRequest(request, event)) {
            Background.commands().execute(request.lifetime::close);
        }
    }

    private void destroy() {
        watch.close();
        Rdma.destroyEventChannel(handle);
    }
}
