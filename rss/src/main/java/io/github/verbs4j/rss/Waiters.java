package io.github.verbs4j.rss;

import io.github.verbs4j.CompletionQueue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The queues that wait on one feed. One of them, the leader, waits on the completion queue and dispatches for all. The
 * others sleep until they have packets or the lead is free, so a packet wakes no thread but the leader's and its own.
 */
final class Waiters {
    /** A leader's turn at the completion queue. */
    interface Lead {
        void take(Duration timeout) throws InterruptedException;
    }

    private record Follower(Inbox inbox, Condition turn) {}

    private final ReentrantLock lock;
    private final CompletionQueue completions;
    private final List<Follower> followers = new ArrayList<>();
    private @Nullable Inbox leader;
    private @Nullable Thread leaderThread;

    Waiters(ReentrantLock lock, CompletionQueue completions) {
        this.lock = lock;
        this.completions = completions;
    }

    /** Returns true once {@code inbox} has a packet or {@code over} holds; false once woken or out of time. */
    boolean await(Inbox inbox, long deadline, BooleanSupplier over, Lead lead) throws InterruptedException {
        lock.lockInterruptibly();
        try {
            while (inbox.ready.size() == 0 && !over.getAsBoolean()) {
                long left = deadline - System.nanoTime();
                if (inbox.wakePending || left <= 0) {
                    inbox.wakePending = false;
                    return false;
                }
                if (leader == null) {
                    lead(inbox, lead, left);
                } else {
                    follow(inbox, left);
                }
            }
            return true;
        } finally {
            if (leader == null && !followers.isEmpty()) {
                followers.getFirst().turn().signal();
            }
            lock.unlock();
        }
    }

    private void lead(Inbox inbox, Lead lead, long nanos) throws InterruptedException {
        leader = inbox;
        leaderThread = Thread.currentThread();
        lock.unlock();
        try {
            lead.take(Duration.ofNanos(nanos));
        } finally {
            lock.lock();
            leader = null;
            leaderThread = null;
        }
    }

    /** The caller loops. */
    @SuppressWarnings("WaitNotInLoop")
    private void follow(Inbox inbox, long nanos) throws InterruptedException {
        Follower follower = new Follower(inbox, lock.newCondition());
        followers.add(follower);
        try {
            long _ = follower.turn().awaitNanos(nanos);
        } finally {
            followers.remove(follower);
        }
    }

    /** Under the lock: rouses those that have packets, or all. */
    void wakeThose(boolean all) {
        for (int i = 0; i < followers.size(); i++) {
            Follower follower = followers.get(i);
            if (all || follower.inbox().wakePending || follower.inbox().ready.size() > 0) {
                follower.turn().signal();
            }
        }
        if (leader != null
                && !Thread.currentThread().equals(leaderThread)
                && (all || leader.wakePending || leader.ready.size() > 0)) {
            completions.wake();
        }
    }

    void wake(Inbox inbox) {
        lock.lock();
        try {
            inbox.wakePending = true;
            wakeThose(false);
        } finally {
            lock.unlock();
        }
    }
}
