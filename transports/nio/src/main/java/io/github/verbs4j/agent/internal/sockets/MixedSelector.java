package io.github.verbs4j.agent.internal.sockets;

import io.github.verbs4j.internal.support.ReadyFlag;
import io.github.verbs4j.stream.internal.StreamSelector;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for {@code epoll_wait} in one of the JDK's selectors: it adds the endpoints' events to the kernel's. With
 * no streams it sleeps in the JDK's epoll instance, and with some in their {@link StreamSelector}, which has that
 * instance as a member. Idle descriptors of either kind cost it nothing.
 *
 * <p>The JDK lets one thread at a time select. Only {@link #lookAt} is for others.
 */
final class MixedSelector {
    private static final Table<MixedSelector> ALL = new Table<>();

    /** How often it wakes by itself while the process has had no descriptor left for the {@link #flag}. */
    private static final int UNFLAGGED_MILLIS = 10;

    final int epoll;
    final Set<Watch> watches = new HashSet<>();

    /** Those that have events, in the selection that is in progress. */
    private final List<Watch> ready = new ArrayList<>();

    private final List<Watch> beingLookedAt = new ArrayList<>();
    private @Nullable StreamSelector streams;

    /** Where in {@link #ready} to start, so that all get their turn if they do not fit the JDK's array. */
    private int rotation;

    // This object's lock guards the rest.
    /** Those that have changed, and those that were ready and are no streams. */
    private final List<Watch> listed = new ArrayList<>();

    private volatile boolean hasListed;

    /** It is in the epoll instance, where it ends a sleep for another thread's {@link #lookAt}. */
    private final ReadyFlag flag = new ReadyFlag();

    private volatile int flagNumber = -1;

    /** Whether it has ever watched an endpoint. Until then it does nothing but pass the JDK's calls on. */
    private volatile boolean isMixed;

    private MixedSelector(int epoll) {
        this.epoll = epoll;
    }

    static MixedSelector of(int epoll) {
        return ALL.obtain(epoll, MixedSelector::new);
    }

    StreamSelector streams() {
        if (streams == null) {
            StreamSelector made = new StreamSelector();
            made.wakeOn(epoll);
            streams = made;
        }
        return streams;
    }

    /** Has the watch looked at in this selection or the next, and ends a sleep for that. */
    synchronized void lookAt(Watch watch) {
        if (watch.events != 0) {
            lookAtOnOwnThread(watch);
            flag.set(true);
        }
    }

    synchronized void lookAtOnOwnThread(Watch watch) {
        isMixed = true;
        openFlag();
        if (!watch.isListed) {
            listed.add(watch);
            watch.isListed = true;
            hasListed = true;
        }
    }

    private synchronized boolean openFlag() {
        if (flagNumber < 0) {
            flagNumber = flag.open();
            if (flagNumber >= 0) {
                Jdk.epollControl(epoll, Jdk.EPOLL_CTL_ADD, flagNumber, Endpoint.POLLIN);
            }
        }
        return flagNumber >= 0;
    }

    /** How long one sleep may be, of {@code millis} that are left. -1 is for ever. */
    private int slice(int millis) {
        boolean canBeWoken = !isMixed || flagNumber >= 0 || openFlag();
        return canBeWoken ? millis : millis < 0 ? UNFLAGGED_MILLIS : Math.min(millis, UNFLAGGED_MILLIS);
    }

    void report(Watch watch, int found) {
        if (found != 0) {
            if (watch.found == 0) {
                ready.add(watch);
            }
            watch.found = found;
        }
    }

    /** As {@code epoll_wait}. */
    int select(long address, int most, int millis) throws Throwable {
        long deadline = millis > 0 ? System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis) : 0;
        StreamSelector sleptIn = null;
        for (int left = millis; ; ) {
            gather(sleptIn == null || ready.isEmpty());
            // A sleep among the streams takes the JDK's hook for interrupts away, so the later ones are there too.
            StreamSelector sleeper = sleptIn != null || (streams != null && !streams.isEmpty()) ? streams : null;
            int room = most - Math.min(ready.size(), most / 2);
            int count = Jdk.epollWait(epoll, address, room, ready.isEmpty() && sleeper == null ? slice(left) : 0);
            if (isMixed) {
                count = addReady(address, withoutFlag(address, count), most);
            }
            if (count != 0 || left == 0 || !isMixed) {
                return count;
            }
            boolean interrupted = sleeper != null && !sleep(sleeper, nanosOf(slice(left)));
            sleptIn = sleeper;
            left = interrupted ? 0 : millis < 0 ? millis : millisUntil(deadline);
        }
    }

    private static long nanosOf(int millis) {
        return millis < 0 ? Long.MAX_VALUE : TimeUnit.MILLISECONDS.toNanos(millis);
    }

    private static int millisUntil(long deadline) {
        return (int) Math.max(0, Math.ceilDiv(deadline - System.nanoTime(), TimeUnit.MILLISECONDS.toNanos(1)));
    }

    /** Fills {@link #ready}. */
    private void gather(boolean pollsStreams) {
        if (hasListed) {
            lookAtListed();
        }
        if (pollsStreams && streams != null && !streams.isEmpty()) {
            streams.poll();
        }
    }

    private void lookAtListed() {
        synchronized (this) {
            for (int i = 0; i < listed.size(); i++) {
                beingLookedAt.add(listed.get(i));
                listed.get(i).isListed = false;
            }
            listed.clear();
            hasListed = false;
            flag.set(false);
        }
        for (; !beingLookedAt.isEmpty(); beingLookedAt.removeLast()) {
            Watch watch = beingLookedAt.getLast();
            int found = watch.look();
            if (found != 0) {
                // Readiness is level-triggered.
                lookAtOnOwnThread(watch);
                report(watch, found);
            }
        }
    }

    /** Returns false if the thread has been interrupted, which it still is. */
    private static boolean sleep(StreamSelector sleeper, long nanos) {
        try {
            sleeper.await(nanos);
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    private int withoutFlag(long address, int count) {
        for (int i = 0; i < count; i++) {
            if (EventArray.descriptor(address, i) == flagNumber) {
                EventArray.copy(address, count - 1, i);
                return count - 1;
            }
        }
        return count;
    }

    private int addReady(long address, int kernels, int most) {
        if (ready.isEmpty()) {
            return kernels;
        }
        int count = Math.max(0, kernels);
        int taken = Math.min(ready.size(), most - count);
        rotation = taken == ready.size() ? 0 : (rotation + taken) % ready.size();
        for (int i = 0; i < taken; i++) {
            Watch watch = ready.get((rotation + i) % ready.size());
            EventArray.set(address, count++, watch.descriptor.number, watch.found);
        }
        clearReady();
        return count;
    }

    private void clearReady() {
        for (int i = 0; i < ready.size(); i++) {
            ready.get(i).found = 0;
        }
        ready.clear();
    }

    /**
     * For a virtual thread, which selects without waiting, and in between waits here: until a selection may find
     * something. Returns false if that can be left to the JDK.
     */
    boolean awaitEvents(long nanos) {
        if (streams == null || streams.isEmpty()) {
            return false;
        }
        boolean _ = sleep(streams, nanos);
        clearReady();
        return true;
    }

    /** Before the epoll instance is closed. */
    static void close(int epoll) {
        MixedSelector selector = ALL.remove(epoll);
        if (selector != null) {
            selector.close();
        }
    }

    private void close() {
        List.copyOf(watches).forEach(watch -> watch.descriptor.leave(this));
        if (streams != null) {
            streams.close();
        }
        synchronized (this) {
            flag.close();
        }
    }
}
