package io.github.verbs4j.internal.waiting;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.event.EventQueue;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.internal.support.ReadyFlag;
import io.github.verbs4j.internal.support.Signal;
import java.time.Duration;
import java.util.LinkedList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Carries events from the watcher thread to whoever takes them. Users hold it as an {@link EventQueue} and could lock
 * it, so it has a private lock.
 */
public final class Mailbox<E> implements EventQueue<E> {
    private final String name;
    private final int capacity;
    private final @Nullable E lossNotice;
    private final Lifetime lifetime;
    private final Signal signal = new Signal();

    /** Guards the fields below. */
    private final Object lock = new Object();

    private final ReadyFlag flag = new ReadyFlag();

    /** Linked, since an ArrayDeque that runs out of memory as it grows loses what it holds. */
    @SuppressWarnings("JdkObsolete")
    private final LinkedList<E> events = new LinkedList<>();

    private @Nullable E lastAccepted;
    private @Nullable Runnable startListener;
    private boolean listenerRunning;

    /** A mailbox that closes with {@code lifetime}, and closes it. Make it while creating that, or in a call on it. */
    public Mailbox(Lifetime lifetime, String name, int capacity) {
        this(lifetime, name, capacity, null);
    }

    private Mailbox(Lifetime lifetime, String name, int capacity, @Nullable E lossNotice) {
        this.lifetime = lifetime;
        this.name = name;
        this.capacity = capacity;
        this.lossNotice = lossNotice;
        lifetime.onClose(this::shut);
    }

    /**
     * A mailbox for the events of {@code source}, which closes before that does. If it overflows it closes, so that its
     * reader learns of the loss.
     */
    public static <E> Mailbox<E> subscribe(Lifetime source, int capacity) {
        return subscribe(source, capacity, null);
    }

    /**
     * The same, but given a {@code lossNotice} it stays open when it overflows: it drops its older half, and adds the
     * notice. That suits events of which the latest tell the present state.
     */
    public static <E> Mailbox<E> subscribe(Lifetime source, int capacity, @Nullable E lossNotice) {
        return Lifetime.create(
                Lifetime.Rank.SUBSCRIPTION,
                List.of(source),
                lifetime -> new Mailbox<>(lifetime, "the subscription to " + source, capacity, lossNotice));
    }

    /**
     * Gives an event to every subscription to {@code source}, all of which are for its type. After an {@link Error},
     * publish the same event again.
     */
    @SuppressWarnings("unchecked")
    public static <E> void publish(Lifetime source, E event) {
        for (Mailbox<E> subscription : source.dependants(Lifetime.Rank.SUBSCRIPTION, Mailbox.class)) {
            if (!subscription.offer(event)) {
                subscription.overflow(event);
            }
        }
    }

    private void overflow(E event) {
        if (lossNotice == null) {
            close();
            return;
        }
        synchronized (lock) {
            if (lifetime.isOpen() && events.size() >= capacity) {
                // The notice goes in first, so that an Error cannot leave a loss unreported.
                events.add(lossNotice);
                while (events.size() > capacity / 2) {
                    events.removeFirst();
                }
            }
            offer(event);
        }
    }

    /**
     * Returns false, keeping nothing, if the mailbox is full or closed. After an {@link Error}, offer the same event
     * again: it is not kept twice.
     */
    @SuppressWarnings("ReferenceEquality")
    public boolean offer(E event) {
        synchronized (lock) {
            if (event != lastAccepted) {
                if (!lifetime.isOpen() || events.size() >= capacity) {
                    return false;
                }
                events.add(event);
                lastAccepted = event;
            }
            announce();
            return true;
        }
    }

    private void announce() {
        flag.set(!events.isEmpty());
        signal.raise();
        if (startListener != null && !listenerRunning && !events.isEmpty()) {
            startListener.run();
            listenerRunning = true;
        }
    }

    @Override
    public Optional<E> poll() {
        synchronized (lock) {
            Optional<E> event = Optional.ofNullable(events.peek());
            if (event.isEmpty()) {
                requireOpen();
            }
            take();
            return event;
        }
    }

    /** The next event, or null, whether or not the mailbox is closed. */
    public @Nullable E take() {
        synchronized (lock) {
            flag.set(events.size() > 1);
            return events.poll();
        }
    }

    @Override
    public Optional<E> await(Duration timeout) throws InterruptedException {
        long deadline = Deadline.ofWait(timeout);
        while (true) {
            long ticket = signal.ticket();
            synchronized (lock) {
                if (!events.isEmpty() || !lifetime.isOpen()) {
                    return poll();
                }
            }
            if (!signal.await(ticket, deadline)) {
                return Optional.empty();
            }
        }
    }

    @Override
    public void wake() {
        signal.wake();
    }

    @Override
    public int descriptor() {
        synchronized (lock) {
            requireOpen();
            int descriptor = (int) Errors.check(flag.open(), "eventfd", this);
            flag.set(!events.isEmpty());
            return descriptor;
        }
    }

    @Override
    public void listen(Consumer<? super E> listener, Executor executor) {
        requireNonNull(listener, "listener");
        requireNonNull(executor, "executor");
        Background.prepare();
        String activity = "A listener to " + name;
        Runnable delivery = () -> deliver(listener, activity);
        synchronized (lock) {
            requireOpen();
            if (startListener != null) {
                throw new IllegalStateException(name + " already has a listener");
            }
            startListener = () -> Background.submit(executor, delivery);
            try {
                announce();
            } catch (Error unstarted) {
                startListener = null;
                throw unstarted;
            }
        }
    }

    private void deliver(Consumer<? super E> listener, String activity) {
        for (E event = nextForListener(); event != null; event = nextForListener()) {
            try {
                listener.accept(event);
            } catch (RuntimeException | Error failure) {
                Background.report(activity, failure);
            }
        }
    }

    private @Nullable E nextForListener() {
        synchronized (lock) {
            E event = take();
            listenerRunning = event != null;
            return event;
        }
    }

    @Override
    public void close() {
        lifetime.close();
    }

    private void requireOpen() {
        if (!lifetime.isOpen()) {
            throw new ResourceClosedException(name);
        }
    }

    private void shut() {
        synchronized (lock) {
            flag.close();
            signal.raise();
        }
    }

    @Override
    public String toString() {
        return name;
    }
}
