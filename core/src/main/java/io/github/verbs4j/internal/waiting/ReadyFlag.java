package io.github.verbs4j.internal.waiting;

import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.internal.Errors;

/** A flag that an event loop can watch: an eventfd that is readable while it is set. The owner locks around it. */
public final class ReadyFlag {
    private int descriptor = -1;
    private boolean set;

    /** Makes the descriptor, unless there is one. Until then, and after {@link #close}, setting does nothing. */
    public int open(Object owner) {
        if (descriptor < 0) {
            descriptor = Libc.eventfd();
            set = false;
        }
        return (int) Errors.check(descriptor, "eventfd", owner);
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
