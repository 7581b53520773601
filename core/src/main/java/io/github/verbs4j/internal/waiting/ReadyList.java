package io.github.verbs4j.internal.waiting;

import io.github.verbs4j.internal.support.ReadyFlag;
import io.github.verbs4j.internal.support.Signal;
import org.jspecify.annotations.Nullable;

/**
 * The members of a channel that may have completions, in turn. A thread claims one to serve it. It stays in the list
 * until it is found empty, so nothing that a handler throws can lose it.
 *
 * <p>A flag is set while an unclaimed member waits. That costs system calls, so a thread that is about to serve a
 * member itself adds it without {@link #publish}.
 */
public final class ReadyList<T> {
    /** One member's place. */
    public static final class Entry<T> {
        public final T member;

        /** The thread that serves the member clears this with a store, which cannot overflow the stack. */
        public volatile boolean claimed;

        private boolean listed;
        private boolean addedSinceClaim;
        private @Nullable Entry<T> previous;
        private @Nullable Entry<T> next;

        public Entry(T member) {
            this.member = member;
        }
    }

    private final ReadyFlag flag;
    private final Signal signal;
    private @Nullable Entry<T> first;
    private @Nullable Entry<T> last;
    private volatile int size;

    /** {@code signal} is raised whenever there is new work for a waiter. It sets {@code flag} under its own lock. */
    public ReadyList(Signal signal, ReadyFlag flag) {
        this.signal = signal;
        this.flag = flag;
    }

    public int size() {
        return size;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate")
    public synchronized void add(Entry<T> entry) {
        entry.addedSinceClaim = true;
        if (entry.listed) {
            return;
        }
        entry.previous = last;
        if (last == null) {
            first = entry;
        } else {
            last.next = entry;
        }
        last = entry;
        entry.listed = true;
        size++;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate")
    public synchronized void remove(Entry<T> entry) {
        if (!entry.listed) {
            return;
        }
        if (entry.previous == null) {
            first = entry.next;
        } else {
            entry.previous.next = entry.next;
        }
        if (entry.next == null) {
            last = entry.previous;
        } else {
            entry.next.previous = entry.previous;
        }
        entry.previous = null;
        entry.next = null;
        entry.listed = false;
        size--;
    }

    /** Claims the member whose turn it is, if there is one, and tells other threads of any that remain. */
    public synchronized @Nullable Entry<T> claim() {
        Entry<T> entry = unclaimedFrom(first);
        if (entry == null) {
            return null;
        }
        boolean others = unclaimedFrom(entry.next) != null;
        if (flag.set(others) && others) {
            signal.raise();
        }
        rotatePast(entry);
        entry.addedSinceClaim = false;
        entry.claimed = true;
        return entry;
    }

    /** Makes {@code entry} the last, keeping the order of the round. */
    private void rotatePast(Entry<T> entry) {
        Entry<T> following = entry.next;
        if (following != null && first != null && last != null) {
            last.next = first;
            first.previous = last;
            following.previous = null;
            entry.next = null;
            first = following;
            last = entry;
        }
    }

    /** Removes a claimed member that was found empty, unless there has been news of it since. */
    public synchronized void finish(Entry<T> entry) {
        if (!entry.addedSinceClaim) {
            remove(entry);
        }
    }

    /** Brings the flag up to date, and returns it. With {@code wake}, also wakes waiters if it is set. */
    public synchronized boolean publish(boolean wake) {
        boolean waiting = unclaimedFrom(first) != null;
        flag.set(waiting);
        if (waiting && wake) {
            signal.raise();
        }
        return waiting;
    }

    private static <T> @Nullable Entry<T> unclaimedFrom(@Nullable Entry<T> start) {
        Entry<T> entry = start;
        while (entry != null && entry.claimed) {
            entry = entry.next;
        }
        return entry;
    }
}
