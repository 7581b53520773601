package io.github.verbs4j.cm;

import io.github.verbs4j.AsyncEvent;
import io.github.verbs4j.Context;
import io.github.verbs4j.Device;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Failures;
import io.github.verbs4j.internal.support.Roots;
import io.github.verbs4j.internal.support.Undo;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The protection domain that a manager uses on each device: the caller's, or one on a context of its own. It opens
 * another context once its own has failed, so connections work again when the device does.
 */
final class Domains {
    private final Map<Device, ProtectionDomain> given = new HashMap<>();

    /** By {@link BoundDevice#pointer}, which a rename leaves as it was. */
    private final Map<Long, ProtectionDomain> own = new HashMap<>();

    private final Map<BoundDevice, Device> listed = new HashMap<>();
    private final List<Context> opened = new ArrayList<>();

    /** Those of {@link #opened} that have failed. Each stays open while its users may have memory in it. */
    private final List<Context> failed = new ArrayList<>();

    private boolean closed;

    Domains(ProtectionDomain... domains) {
        for (ProtectionDomain domain : domains) {
            if (given.put(domain.context().device(), domain) != null) {
                throw new IllegalArgumentException(
                        "A connection manager takes one domain for each device, and was given two for "
                                + domain.context());
            }
        }
    }

    /** Whether {@code context} is on that device, under whatever name it was opened. */
    synchronized boolean isOn(Context context, BoundDevice bound) {
        return !bound.equals(BoundDevice.NONE) && context.device().equals(find(bound));
    }

    private Device find(BoundDevice bound) {
        return listed.computeIfAbsent(
                bound,
                _ -> Verbs.devices().stream()
                        .filter(device -> device.name().equals(bound.name()))
                        .findFirst()
                        .orElseThrow(() -> Errors.failure(
                                -Errno.ENODEV.value(), "ibv_get_device_list", bound, "the device has been removed.")));
    }

    synchronized ProtectionDomain on(BoundDevice bound) {
        if (closed) {
            throw new ResourceClosedException("the connection manager");
        }
        Device device = find(bound);
        ProtectionDomain domain = given.get(device);
        if (domain != null && !domain.isOpen()) {
            // The caller's regions would be of no use in any other.
            throw new ResourceClosedException(domain + ", which the connection manager was given,");
        }
        domain = domain == null ? own.get(bound.pointer()) : domain;
        if (domain == null || !domain.isOpen()) {
            closeUnusedFailures();
            try (Undo undo = new Undo()) {
                Context context = Roots.unwatched(() -> undo.acquire(device::open, Context::close));
                domain = context.createProtectionDomain();
                replaceOnFailure(context, bound);
                opened.add(context);
                own.put(bound.pointer(), undo.keep(domain));
            }
        }
        return domain;
    }

    private void replaceOnFailure(Context context, BoundDevice bound) {
        Runnable retire = () -> retire(context, bound);
        context.subscribe()
                .listen(
                        event -> {
                            if (event.kind() == AsyncEvent.Kind.DEVICE_FATAL) {
                                Background.persist(retire);
                            }
                        },
                        Background.commands());
    }

    private synchronized void retire(Context context, BoundDevice bound) {
        listed.remove(bound);
        own.values().removeIf(domain -> domain.context().equals(context));
        if (!failed.contains(context)) {
            failed.add(context);
        }
    }

    private void closeUnusedFailures() {
        for (Context context : List.copyOf(failed)) {
            // The one resource that is left is the manager's own domain.
            if (context.liveResources().size() <= 1) {
                failed.remove(context);
                context.close();
                opened.remove(context);
            }
        }
    }

    void close() {
        List<Context> contexts;
        synchronized (this) {
            closed = true;
            contexts = List.copyOf(opened);
        }
        Failures failures = new Failures();
        contexts.forEach(context -> failures.run(context::close));
        failures.throwIfAny();
    }
}
