package io.github.verbs4j.internal;

import io.github.verbs4j.bindings.Libc;

/** A flag that an event loop can watch: an eventfd that is readable while it is set. The owner locks around it. */
public final class ReadyFlag {
    private final int descriptor;
    private boolean set;
    private boolean closed;

    public ReadyFlag(Object owner) {
        descriptor = (int) Errors.check(Libc.eventfd(), "eventfd", owner);
    }

    public int descriptor() {
        return descriptor;
    }

    public void set(boolean ready) {
        if (closed || ready == set) {
            return;
        }
        set = ready;
        if (ready) {
            Libc.eventfdWrite(descriptor);
        } else {
            Libc.eventfdRead(descriptor);
        }
    }

    public void close() {
        if (!closed) {
            closed = true;
            Libc.close(descriptor);
        }
    }
}
