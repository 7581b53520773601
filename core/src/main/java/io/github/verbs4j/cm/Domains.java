package io.github.verbs4j.cm;

import io.github.verbs4j.Context;
import io.github.verbs4j.Device;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Failures;
import io.github.verbs4j.internal.support.Undo;
import io.github.verbs4j.internal.tracking.Roots;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The protection domain that a manager uses on each device: the caller's, or one on a context of its own. It opens
 * another context once its own has failed, so connections work again when the device does.
 */
final class Domains {
    /** A context that the manager opened for itself, with its one domain. */
    private record Opened(BoundDevice bound, Context context, ProtectionDomain domain) {}

    private final Map<Device, ProtectionDomain> given = new HashMap<>();

    /** The manager's own domains that are in use, by {@link BoundDevice#pointer}, which a rename does not change. */
    private final Map<Long, ProtectionDomain> current = new HashMap<>();

    private final Map<BoundDevice, Device> listed = new HashMap<>();
    private final List<Opened> opened = new ArrayList<>();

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
        retireFailures();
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
        return domain == null ? own(bound, device) : domain;
    }

    private ProtectionDomain own(BoundDevice bound, Device device) {
        ProtectionDomain domain = current.get(bound.pointer());
        if (domain == null || !domain.isOpen()) {
            closeUnusedFailures();
            try (Undo undo = new Undo()) {
                Context context = Roots.unwatched(() -> undo.acquire(device::open, Context::close));
                domain = context.createProtectionDomain();
                opened.add(new Opened(bound, context, domain));
                current.put(bound.pointer(), undo.keep(domain));
            }
        }
        return domain;
    }

    /** Stops using each context whose device has failed. The device may come back as another {@link Device}. */
    private void retireFailures() {
        for (Opened own : opened) {
            if (own.context().hasFailed() && current.containsValue(own.domain())) {
                listed.remove(own.bound());
                current.remove(own.bound().pointer());
            }
        }
    }

    /** A context that has failed stays open for as long as its users have resources in it. */
    private void closeUnusedFailures() {
        for (Opened own : List.copyOf(opened)) {
            // The one resource that is left is the manager's own domain.
            if (own.context().hasFailed() && own.context().liveResources().size() <= 1) {
                own.context().close();
                opened.remove(own);
            }
        }
    }

    void close() {
        List<Opened> contexts;
        synchronized (this) {
            closed = true;
            contexts = List.copyOf(opened);
        }
        Failures failures = new Failures();
        contexts.forEach(own -> failures.run(own.context()::close));
        failures.throwIfAny();
    }
}
