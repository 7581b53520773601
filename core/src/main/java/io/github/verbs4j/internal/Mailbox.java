package io.github.verbs4j.internal;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.event.EventQueue;
import io.github.verbs4j.internal.support.Deadline;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Carries events from the watcher thread to whoever takes them. */
public final class Mailbox<E> implements EventQueue<E> {
    private final String name;
    private final int capacity;
    private final Runnable closeSource;
    private final Lifetime lifetime = new Lifetime(this, Lifetime.Rank.ORDINARY, this::destroy);
    private final ArrayDeque<E> events = new ArrayDeque<>(2);
    private final Signal signal = new Signal();

    private @Nullable ReadyFlag flag;
    private @Nullable Runnable startListener;
    private boolean listenerRunning;

    public Mailbox(String name, int capacity) {
        this(name, capacity, () -> {});
    }

    /** For a source that has no other outlet, and so closes with it. */
    public Mailbox(String name, int capacity, Runnable closeSource) {
        this.closeSource = closeSource;
        this.name = name;
        this.capacity = capacity;
    }

    /** A subscription closes just before its resource, so to depend on it is to depend on the resource. */
    public static Lifetime lifetimeOf(EventQueue<?> subscription) {
        return ((Mailbox<?>) subscription).lifetime;
    }

    public Lifetime lifetime() {
        return lifetime;
    }

    /** Returns false, keeping nothing, if the mailbox is full or closed. */
    public synchronized boolean offer(E event) {
        if (!lifetime.isOpen() || events.size() == capacity) {
            return false;
        }
        events.add(event);
        announce();
        return true;
    }

    private void announce() {
        if (flag != null) {
            flag.set(!events.isEmpty());
        }
        if (startListener != null && !listenerRunning && !events.isEmpty()) {
            listenerRunning = true;
            startListener.run();
        }
        signal.raise();
    }

    @Override
    public synchronized Optional<E> poll() {
        E event = take();
        if (event == null) {
            lifetime.requireOpen();
        }
        return Optional.ofNullable(event);
    }

    /** The next event, or null, whether or not the mailbox is closed. */
    public synchronized @Nullable E take() {
        E event = events.poll();
        if (flag != null) {
            flag.set(!events.isEmpty());
        }
        return event;
    }

    @Override
    public Optional<E> await(Duration timeout) throws InterruptedException {
        Deadline deadline = new Deadline(Deadline.ofWait(timeout));
        while (true) {
            long ticket = signal.ticket();
            Optional<E> event = poll();
            if (event.isPresent() || !signal.await(ticket, deadline)) {
                return event;
            }
        }
    }

    @Override
    public void wake() {
        signal.wake();
    }

    @Override
    public synchronized int descriptor() {
        lifetime.requireOpen();
        if (flag == null) {
            flag = new ReadyFlag(this);
            flag.set(!events.isEmpty());
        }
        return flag.descriptor();
    }

    @Override
    public synchronized void listen(Consumer<? super E> listener, Executor executor) {
        requireNonNull(listener, "listener");
        requireNonNull(executor, "executor");
        lifetime.requireOpen();
        if (startListener != null) {
            throw new IllegalStateException(name + " already has a listener");
        }
        startListener = () -> Background.submit(executor, () -> deliver(listener));
        announce();
    }

    private void deliver(Consumer<? super E> listener) {
        for (E event = nextForListener(); event != null; event = nextForListener()) {
            try {
                listener.accept(event);
            } catch (RuntimeException | Error failure) {
                Background.report("A listener to " + name, failure);
            }
        }
    }

    private synchronized @Nullable E nextForListener() {
        E event = take();
        listenerRunning = event != null;
        return event;
    }

    @Override
    public void close() {
        lifetime.close();
        closeSource.run();
    }

    private synchronized void destroy() {
        if (flag != null) {
            flag.close();
        }
        signal.raise();
    }

    @Override
    public String toString() {
        return name;
    }
}
