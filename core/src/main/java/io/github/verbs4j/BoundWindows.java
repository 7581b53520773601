package io.github.verbs4j;

import io.github.verbs4j.internal.support.Failures;
import io.github.verbs4j.internal.support.LongMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The windows that may be bound to one region or queue pair. A device will not destroy either while one is. */
final class BoundWindows {
    private final Resource owner;

    /** By {@link MemoryWindow#index}. */
    private @Nullable LongMap<MemoryWindow> windows;

    BoundWindows(Resource owner) {
        this.owner = owner;
    }

    synchronized void add(MemoryWindow window) {
        if (windows == null) {
            windows = new LongMap<>();
        }
        windows.put(window.index, window);
    }

    synchronized void remove(MemoryWindow window) {
        // A window that has been destroyed may have left its index to another.
        if (windows != null && window.equals(windows.get(window.index))) {
            windows.remove(window.index);
        }
    }

    /** During a poll: the peer has invalidated this key. */
    synchronized void invalidatedByPeer(int key) {
        MemoryWindow window = windows == null ? null : windows.get(MemoryWindow.indexOf(key));
        if (window != null) {
            window.keyInvalidatedByPeer = key;
        }
    }

    /** Closes them, once no more binds can be posted. */
    void closeAll() {
        List<MemoryWindow> all;
        synchronized (this) {
            if (windows == null) {
                return;
            }
            all = windows.values();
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
