package io.github.verbs4j.internal.waiting;

import io.github.verbs4j.bindings.Libc;

/**
 * What a user's own event loop sleeps on: a descriptor that is readable while a channel has an event, and after a
 * {@link #raise}. The worker's other waiters have another, since each side clears its flag before it sleeps.
 */
public final class LoopDescriptor {
    private final NativeChannel channel;
    private final Object owner;

    /** Whether the loop may be asleep, and has not been told of anything since. */
    private volatile boolean listens;

    // This object's lock guards the rest.
    private final Epoll epoll = new Epoll();
    private boolean raised;

    /** Errors name {@code owner}. */
    LoopDescriptor(NativeChannel channel, Object owner) {
        this.channel = channel;
        this.owner = owner;
    }

    /** The first call makes it. The channel must stay open meanwhile. */
    public synchronized int descriptor() {
        int descriptor = epoll.open(owner);
        epoll.add(channel.descriptor, Libc.EPOLLIN, channel.token(), owner);
        epoll.flag.set(raised);
        return descriptor;
    }

    /** Reads the channel's events, and forgets earlier raises. The caller must then look for work before it sleeps. */
    public void rearm() {
        listens = false;
        channel.deliver();
        synchronized (this) {
            epoll.flag.set(false);
            raised = false;
            listens = true;
        }
    }

    public void raise() {
        if (listens) {
            synchronized (this) {
                epoll.flag.set(true);
                raised = true;
                listens = false;
            }
        }
    }

    synchronized void close() {
        epoll.close();
    }
}
