package io.github.verbs4j.stream.internal;

import io.github.verbs4j.internal.support.Background;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The one thread that polls streams whose users do not, as a kernel acknowledges TCP's segments while nobody reads. It
 * has a round every 10 ms while any stream asks for one, and otherwise sleeps. Asking allocates nothing.
 */
final class BackgroundPoller {
    private static final long ROUND_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private static final Queue NOW = new Queue();
    private static final Queue NEXT_ROUND = new Queue();

    private static volatile @Nullable Thread thread;

    /** A stream's way of asking for a visit. The visit must not block, and must bear being repeated. */
    static final class Request {
        private final Node now;
        private final Node nextRound;

        Request(Runnable visit) {
            now = new Node(visit);
            nextRound = new Node(visit);
            start();
        }

        void visitNow() {
            NOW.add(now);
        }

        void visitInNextRound() {
            NEXT_ROUND.add(nextRound);
        }
    }

    private static final class Node {
        final Runnable visit;
        volatile boolean queued;

        @Nullable
        Node next;

        Node(Runnable visit) {
            this.visit = visit;
        }
    }

    /** Linked through its nodes, each of which it holds once at most. */
    private static final class Queue {
        private @Nullable Node first;
        private @Nullable Node last;
        private int size;

        void add(Node node) {
            if (!node.queued) {
                link(node);
            }
        }

        /** The thread is woken first, so that an Error cannot leave a node that it never hears of. */
        private synchronized void link(Node node) {
            if (node.queued) {
                return;
            }
            if (last == null) {
                LockSupport.unpark(thread);
                first = node;
            } else {
                last.next = node;
            }
            last = node;
            node.queued = true;
            size++;
        }

        synchronized int size() {
            return size;
        }

        synchronized @Nullable Runnable take() {
            Node node = first;
            if (node == null) {
                return null;
            }
            first = node.next;
            last = first == null ? null : last;
            node.next = null;
            node.queued = false;
            size--;
            return node.visit;
        }
    }

    /** The visit that is being made, which is made again after an Error. Only the thread uses it. */
    private static @Nullable Runnable current;

    private BackgroundPoller() {}

    private static synchronized void start() {
        if (thread == null) {
            Runnable loop = BackgroundPoller::run;
            thread = Background.onOwnThread("verbs4j-streams", () -> Background.persist(loop));
        }
    }

    private static void run() {
        visitCurrent();
        long nextRound = System.nanoTime() + ROUND_NANOS;
        while (true) {
            // Somebody may interrupt every thread, and this one would then never sleep.
            Thread.interrupted();
            visitAll(NOW);
            long untilRound = nextRound - System.nanoTime();
            if (NOW.size() == 0 && NEXT_ROUND.size() == 0) {
                LockSupport.park();
                nextRound = System.nanoTime() + ROUND_NANOS;
            } else if (untilRound <= 0) {
                visitAll(NEXT_ROUND);
                nextRound = System.nanoTime() + ROUND_NANOS;
            } else if (NOW.size() == 0) {
                LockSupport.parkNanos(untilRound);
            }
        }
    }

    /** Visits those that are in the queue now, and not those that join it meanwhile. */
    private static void visitAll(Queue queue) {
        for (int left = queue.size(); left > 0; left--) {
            current = queue.take();
            visitCurrent();
        }
    }

    private static void visitCurrent() {
        try {
            if (current != null) {
                current.run();
            }
        } catch (RuntimeException failure) {
            Background.rethrowIfShortage(failure);
            Background.report("Polling a stream", failure);
        }
        current = null;
    }
}
