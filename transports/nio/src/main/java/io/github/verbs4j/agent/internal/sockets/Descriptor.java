package io.github.verbs4j.agent.internal.sockets;

import io.github.verbs4j.stream.internal.pairing.Dial;
import io.github.verbs4j.stream.internal.pairing.Fallback;
import java.io.FileDescriptor;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the agent knows of one descriptor: its endpoint, if it has one, and the selectors that watch it. While it has an
 * endpoint it is kept out of their epoll instances, where an unconnected socket would be ready for ever.
 *
 * <p>The object stays when the descriptor is closed, for the next that has the number.
 */
final class Descriptor {
    private static final Table<Descriptor> ALL = new Table<>();

    final int number;

    /** For a socket that is connecting by TCP after all: what to tell the outcome. */
    volatile @Nullable Dial fallenBack;

    /** For an ordinary listener: why its connections are on TCP. */
    volatile @Nullable Fallback whyTcp;

    // These change under this object's lock, as do the watches' events.
    boolean isBlocking = true;
    private volatile @Nullable Endpoint endpoint;
    private final List<Watch> watches = new ArrayList<>(1);

    private Descriptor(int number) {
        this.number = number;
    }

    static Descriptor of(int number) {
        return ALL.obtain(number, Descriptor::new);
    }

    static @Nullable Descriptor find(FileDescriptor socket) {
        return ALL.get(Jdk.number(socket));
    }

    /** Null if the kernel serves it. */
    static @Nullable Endpoint endpointOf(int number) {
        Descriptor known = ALL.get(number);
        return known == null ? null : known.endpoint;
    }

    static @Nullable Endpoint endpointOf(FileDescriptor socket) {
        return endpointOf(Jdk.number(socket));
    }

    @Nullable
    Endpoint endpoint() {
        return endpoint;
    }

    /** Null stands for the kernel. */
    synchronized void setEndpoint(@Nullable Endpoint to) {
        Endpoint from = endpoint;
        endpoint = to;
        for (Watch watch : watches) {
            if (watch.events != 0 && (from == null || to == null)) {
                int operation = to == null ? Jdk.EPOLL_CTL_ADD : Jdk.EPOLL_CTL_DEL;
                Jdk.epollControl(watch.selector.epoll, operation, number, watch.events);
            }
        }
        notifySelectors();
    }

    /** The endpoint may have become ready. A stream tells its selectors by itself. */
    synchronized void notifySelectors() {
        watches.forEach(watch -> watch.selector.lookAt(watch));
    }

    /** Stands in for {@code epoll_ctl}. */
    synchronized int control(MixedSelector selector, int operation, int events) {
        Watch watch = watchOf(selector);
        if (watch == null) {
            watch = new Watch(selector, this);
            watches.add(watch);
            selector.watches.add(watch);
        }
        watch.events = operation == Jdk.EPOLL_CTL_DEL ? 0 : events;
        if (endpoint == null) {
            return Jdk.epollControl(selector.epoll, operation, number, events);
        }
        selector.lookAtOnOwnThread(watch);
        return 0;
    }

    private @Nullable Watch watchOf(MixedSelector selector) {
        for (int i = 0; i < watches.size(); i++) {
            if (watches.get(i).selector.equals(selector)) {
                return watches.get(i);
            }
        }
        return null;
    }

    /** The selector has let go of the channel. */
    void leave(MixedSelector selector) {
        Watch watch;
        synchronized (this) {
            watch = watchOf(selector);
            watches.remove(watch);
        }
        if (watch != null) {
            selector.watches.remove(watch);
            watch.cancel();
        }
    }

    /** The JDK is about to free the number, which no selector has any longer. */
    synchronized void forget() {
        isBlocking = true;
        endpoint = null;
        fallenBack = null;
        whyTcp = null;
    }
}
