package io.github.verbs4j.internal.waiting;

import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Guard;
import io.github.verbs4j.internal.support.LongMap;
import io.github.verbs4j.internal.support.Signal;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Signal} whose waiters read the events of some completion channels themselves. A platform thread sleeps in
 * {@code epoll_wait}, so an event wakes it with no other thread in between. Any further waiters park, and one of them
 * takes over when the sleeper leaves.
 *
 * <p>A virtual thread must not block in native code. Once one has waited here, the {@link Watcher} reads the channels,
 * and every waiter parks.
 *
 * <p>It has descriptors of its own only from the first sleep until its last channel has been removed.
 */
public final class ChannelSet {
    /**
     * An {@link Error} can keep a sleeper from handing over, so those that rely on it look for themselves this often.
     */
    private static final long FOLLOWER_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Signal signal = new Signal();
    private final Object owner;

    /** The thread that is in {@code epoll_wait}, or about to be. It clears this with a store, which cannot fail. */
    private volatile @Nullable Thread sleeper;

    /** Whether a thread has parked, and relies on the sleeper to read its events. */
    private volatile boolean followed;

    /** The sleeper's. After an {@link Error} this channel may have given an event that it has not yet passed on. */
    private @Nullable Source beingRead;

    /** The sleeper's. */
    private @Nullable InterruptHook interrupts;

    // This object's lock guards the rest.
    private final LongMap<Source> channels = new LongMap<>();
    private final Epoll epoll = new Epoll();

    /** Whether the epoll instance is open, and has every channel. */
    private boolean isOpen;

    private volatile boolean leftToWatcher;

    /** Errors name {@code owner}. */
    public ChannelSet(Object owner) {
        this.owner = owner;
    }

    /** If it throws, {@link #remove} the channel. */
    void add(Source channel) {
        boolean watch;
        synchronized (this) {
            channels.put(channel.token(), channel);
            if (isOpen) {
                epoll.add(channel.descriptor(), Libc.EPOLLIN, channel.token(), owner);
            }
            watch = leftToWatcher;
            if (channels.size() == 1) {
                // Whoever waits had no channel to sleep on.
                signal.raise();
            }
        }
        if (watch) {
            channel.leaveToWatcher();
        }
    }

    /** Call it before the channel is closed. It can be repeated. */
    void remove(Source channel) {
        synchronized (this) {
            if (channels.get(channel.token()) != null) {
                epoll.remove(channel.descriptor());
                channels.remove(channel.token());
            }
        }
        for (int attempt = 0; !closeIfEmpty(); ) {
            attempt = Guard.backOff(attempt);
        }
    }

    /** Returns false if it has to be tried again, once the sleeper has left. */
    private synchronized boolean closeIfEmpty() {
        if (channels.size() > 0) {
            return true;
        }
        if (sleeper != null) {
            epoll.flag.set(true);
            return false;
        }
        isOpen = false;
        epoll.close();
        return true;
    }

    private void openEpoll() {
        int _ = epoll.open(owner);
        for (Source channel : channels.values()) {
            epoll.add(channel.descriptor(), Libc.EPOLLIN, channel.token(), owner);
        }
        isOpen = true;
    }

    public long ticket() {
        return signal.ticket();
    }

    public boolean isWoken() {
        return signal.isWoken();
    }

    /** Makes every waiter look again. */
    public void raise() {
        signal.raise();
        endSleep();
    }

    /** Makes one waiter, now or later, give up. */
    public void wake() {
        signal.wake();
        endSleep();
    }

    @SuppressWarnings("ReferenceEquality")
    private synchronized void endSleep() {
        Thread asleep = sleeper;
        if (asleep != null && asleep != Thread.currentThread()) {
            epoll.flag.set(true);
        }
    }

    /** As {@link Signal#await(long, long)}. In {@code epoll_wait} the time is rounded up to a millisecond. */
    public boolean await(long ticket, long deadline) throws InterruptedException {
        if (!signal.mayWait(deadline)) {
            return false;
        }
        if (Thread.currentThread().isVirtual()) {
            leaveToWatcher();
        }
        long millis = Math.ceilDiv(deadline - System.nanoTime(), TimeUnit.MILLISECONDS.toNanos(1));
        if (read(ticket, Math.clamp(millis, 0, Integer.MAX_VALUE))) {
            return signal.mayWait(deadline);
        }
        return signal.await(ticket, deadline, leftToWatcher || !followed ? Signal.NO_RETRY : FOLLOWER_NANOS);
    }

    /** From now on the {@link Watcher} reads the channels. */
    void leaveToWatcher() {
        if (leftToWatcher) {
            return;
        }
        List<Source> all;
        synchronized (this) {
            all = channels.values();
            leftToWatcher = true;
        }
        try {
            all.forEach(Source::leaveToWatcher);
        } catch (Throwable thrown) {
            leftToWatcher = false;
            throw thrown;
        }
    }

    /** As {@link Signal#await(long, long, long)}, while another thread is polling and no event is to be expected. */
    public boolean pause(long ticket, long deadline, long retryNanos) throws InterruptedException {
        return signal.await(ticket, deadline, retryNanos);
    }

    /** Reads the events that are there, unless some other thread does that. */
    public void readNow() {
        boolean _ = read(signal.ticket(), 0);
    }

    /** Returns false if there are no channels, or another thread reads them. */
    @SuppressWarnings("ReferenceEquality")
    private boolean read(long ticket, int millis) {
        Thread self = Thread.currentThread();
        try {
            if (leftToWatcher || !becomeSleeper(self)) {
                return false;
            }
            if (beingRead != null) {
                readFrom(beingRead);
            }
            if (signal.ticket() == ticket) {
                readReady(millis == 0 ? epoll.await(0) : sleep(millis));
            }
            return true;
        } catch (VerbsException outOfDescriptors) {
            // The watcher has its own already.
            leaveToWatcher();
            return false;
        } finally {
            if (sleeper == self) {
                sleeper = null;
                if (followed) {
                    followed = false;
                    signal.raise();
                }
            }
        }
    }

    private synchronized boolean becomeSleeper(Thread self) {
        if (sleeper != null) {
            followed = true;
        }
        // The sleeper leaves with no lock, and may have done so too early to see that.
        if (sleeper != null || channels.size() == 0) {
            return false;
        }
        if (!isOpen) {
            openEpoll();
        }
        epoll.flag.set(false);
        sleeper = self;
        return true;
    }

    private int sleep(int millis) {
        InterruptHook hook = interrupts == null ? new InterruptHook(this::raise) : interrupts;
        interrupts = hook;
        try {
            hook.install();
            return Thread.currentThread().isInterrupted() ? 0 : epoll.await(millis);
        } finally {
            hook.uninstall();
        }
    }

    private void readReady(int count) {
        for (int i = 0; i < count; i++) {
            Source channel;
            synchronized (this) {
                channel = channels.get(epoll.token(i));
                if (channel != null && epoll.hasFailed(i)) {
                    // The channel of a removed device stays ready for good, and would end every sleep.
                    epoll.remove(channel.descriptor());
                }
            }
            if (channel != null) {
                readFrom(channel);
            }
        }
    }

    private void readFrom(Source channel) {
        beingRead = channel;
        channel.deliver();
        beingRead = null;
    }
}
