package io.github.verbs4j.internal.support;

import io.github.verbs4j.bindings.Libc;

/** A flag that an event loop can watch: an eventfd that is readable while it is set. The owner locks around it. */
public final class ReadyFlag {
    private int descriptor = -1;
    private boolean set;

    /**
     * Makes the descriptor, unless there is one, and returns it or a negated errno. Without one, setting does nothing.
     */
    public int open() {
        if (descriptor < 0) {
            descriptor = Libc.eventfd();
            set = false;
        }
        return descriptor;
    }

    /** Returns whether that changed it. */
    public boolean set(boolean ready) {
        if (descriptor < 0 || ready == set) {
            return false;
        }
        if (ready) {
            Libc.eventfdWrite(descriptor);
        } else {
            Libc.eventfdRead(descriptor);
        }
        set = ready;
        return true;
    }

    public void close() {
        if (descriptor >= 0) {
            Libc.close(descriptor);
            descriptor = -1;
        }
    }
}
