package io.github.verbs4j.internal.waiting;

import io.github.verbs4j.internal.ownership.Lifetime;
import java.util.Arrays;

/** A worker's completion channel, and all who wait for its events: its own waiters, selectors and a loop. */
public final class EventSource {
    /** A selector's interest in a worker. Its methods run on any thread, and must bear being repeated. */
    public interface Subscriber {
        void hasNews();

        /** The channel is about to close. */
        void losesChannel();
    }

    public final NativeChannel channel;
    public final ChannelSet waiters;
    public final LoopDescriptor loop;

    /** It is copied as it changes, under this object's lock, so that an event takes no lock and makes no garbage. */
    private volatile Subscriber[] subscribers = {};

    /** It closes with {@code lifetime}, which is being created. */
    public EventSource(Lifetime lifetime, long context, Object device) {
        channel = new NativeChannel(lifetime, context, device);
        waiters = new ChannelSet(device);
        loop = new LoopDescriptor(channel, device);
        lifetime.onClose(this::close);
        waiters.add(channel);
    }

    /** Makes everybody look again. */
    public void announce() {
        waiters.raise();
        loop.raise();
        for (Subscriber subscriber : subscribers) {
            subscriber.hasNews();
        }
    }

    public synchronized void subscribe(Subscriber subscriber) {
        Subscriber[] more = Arrays.copyOf(subscribers, subscribers.length + 1);
        more[more.length - 1] = subscriber;
        subscribers = more;
    }

    public synchronized void unsubscribe(Subscriber subscriber) {
        subscribers = Arrays.stream(subscribers)
                .filter(other -> !other.equals(subscriber))
                .toArray(Subscriber[]::new);
    }

    private void close() {
        announce();
        for (Subscriber subscriber : subscribers) {
            subscriber.losesChannel();
        }
        waiters.remove(channel);
        loop.close();
    }
}
