package io.github.verbs4j;

import io.github.verbs4j.internal.support.Failures;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The windows that may be bound to one region or queue pair. A device will not destroy either while one is. */
final class BoundWindows {
    private final Resource owner;
    private @Nullable Set<MemoryWindow> windows;

    BoundWindows(Resource owner) {
        this.owner = owner;
    }

    synchronized void add(MemoryWindow window) {
        if (windows == null) {
            windows = new HashSet<>();
        }
        windows.add(window);
    }

    synchronized void remove(MemoryWindow window) {
        if (windows != null) {
            windows.remove(window);
        }
    }

    /** Closes them, once no more binds can be posted. */
    void closeAll() {
        List<MemoryWindow> all;
        synchronized (this) {
            if (windows == null) {
                return;
            }
            all = List.copyOf(windows);
        }
        Failures failures = new Failures();
        for (MemoryWindow window : all) {
            if (window.mayBeBoundTo(owner)) {
                failures.run(window::close);
            }
        }
        failures.throwIfAny();
    }
}
