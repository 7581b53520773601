package io.github.verbs4j.cm;

import io.github.verbs4j.Context;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.support.Failures;
import io.github.verbs4j.internal.support.Undo;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The protection domain that a manager uses on each device: the caller's, or one on a context of its own. */
final class Domains {
    private final Map<String, ProtectionDomain> byDevice = new HashMap<>();
    private final List<Context> opened = new ArrayList<>();
    private boolean closed;

    Domains(ProtectionDomain... given) {
        for (ProtectionDomain domain : given) {
            if (byDevice.put(domain.context().device().name(), domain) != null) {
                throw new IllegalArgumentException(
                        "A connection manager takes one domain for each device, and was given two for "
                                + domain.context());
            }
        }
    }

    synchronized ProtectionDomain on(String device) {
        if (closed) {
            throw new ResourceClosedException("the connection manager");
        }
        ProtectionDomain domain = byDevice.get(device);
        if (domain != null && !domain.isOpen() && !opened.contains(domain.context())) {
            // The caller's regions would be of no use in any other.
            throw new ResourceClosedException(domain + ", which the connection manager was given,");
        }
        if (domain == null || !domain.isOpen()) {
            try (Undo undo = new Undo()) {
                Context context = undo.acquire(() -> Verbs.open(device), Context::close);
                domain = context.createProtectionDomain();
                opened.add(context);
                byDevice.put(device, undo.keep(domain));
            }
        }
        return domain;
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
