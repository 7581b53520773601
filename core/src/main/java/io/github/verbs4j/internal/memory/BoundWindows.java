package io.github.verbs4j.internal.memory;

import io.github.verbs4j.internal.support.Failures;
import io.github.verbs4j.internal.support.LongMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The windows that may be bound to one region or queue pair. A device will not destroy either while one is. */
public final class BoundWindows {
    /** A type 2 memory window. */
    public interface Window {
        /** The {@linkplain #indexOf index} that all its keys have. */
        int index();

        /** Notes that the peer has invalidated {@code key}. A poll calls this, so it must not wait for a lock. */
        void invalidatedByPeer(int key);

        boolean mayBeBoundTo(Object regionOrQueuePair);

        void close();
    }

    private final Object owner;

    /** By {@link Window#index}. */
    private @Nullable LongMap<Window> windows;

    public BoundWindows(Object owner) {
        this.owner = owner;
    }

    /** The part of a window's key that stays the same from one binding to the next. */
    public static int indexOf(int key) {
        return key >>> Byte.SIZE;
    }

    public synchronized void add(Window window) {
        if (windows == null) {
            windows = new LongMap<>();
        }
        windows.put(window.index(), window);
    }

    public synchronized void remove(Window window) {
        // If this window has been destroyed, the device may have given its index to a new one.
        if (windows != null && window.equals(windows.get(window.index()))) {
            windows.remove(window.index());
        }
    }

    /** Tells the window that has this key that the peer has invalidated it. A poll calls this. */
    public synchronized void invalidatedByPeer(int key) {
        Window window = windows == null ? null : windows.get(indexOf(key));
        if (window != null) {
            window.invalidatedByPeer(key);
        }
    }

    /** Closes the windows that may still be bound. Call it once no more binds can be posted. */
    public void closeAll() {
        List<Window> all;
        synchronized (this) {
            if (windows == null) {
                return;
            }
            all = windows.values();
        }
        Failures failures = new Failures();
        for (Window window : all) {
            if (window.mayBeBoundTo(owner)) {
                failures.run(window::close);
            }
        }
        failures.throwIfAny();
    }
}
