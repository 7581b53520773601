package io.github.verbs4j.internal.support;

import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * The threads behind {@link Background#commands}, which start as needed and end when idle.
 *
 * <p>The JDK's pools will not do. A caller whose stack overflows inside one can leave its queue's lock held for good,
 * and every connection in the process would then hang. The JVM releases a monitor whatever is thrown.
 */
final class CommandPool implements Executor {
    private static final int MAX_THREADS = 16;
    private static final long IDLE_MILLIS = 1000;

    private static final class Node {
        final Runnable task;

        @Nullable
        Node next;

        Node(Runnable task) {
            this.task = task;
        }
    }

    // This object's lock guards them.
    private @Nullable Node first;
    private @Nullable Node last;
    private int queued;
    private int threads;
    private int idle;

    /** If it throws an {@link Error}, the task has not been taken. */
    @Override
    public synchronized void execute(Runnable task) {
        Node node = new Node(task);
        if (idle > queued) {
            notify();
        } else if (threads < MAX_THREADS) {
            startThread();
        }
        if (last == null) {
            first = node;
        } else {
            last.next = node;
        }
        last = node;
        queued++;
    }

    private void startThread() {
        try {
            Runnable work = this::work;
            Background.onOwnThread("verbs4j-command", () -> Background.persist(work));
            threads++;
        } catch (OutOfMemoryError noThread) {
            if (threads == 0) {
                throw noThread;
            }
        }
    }

    private void work() {
        while (runNext()) {
            // The task has gone with the frame that ran it, so an idle thread keeps nothing reachable.
        }
    }

    private boolean runNext() {
        Runnable task = take();
        try {
            if (task != null) {
                task.run();
            }
        } catch (RuntimeException | Error failure) {
            Background.report("A command", failure);
        }
        return task != null;
    }

    /** The next task, or null if the thread is to end. */
    @SuppressWarnings("WaitNotInLoop") // Waking early only ends the thread early.
    private synchronized @Nullable Runnable take() {
        if (first == null) {
            idle++;
            try {
                wait(IDLE_MILLIS);
            } catch (InterruptedException early) {
                // It looks for a task all the same.
            } finally {
                idle--;
            }
        }
        Node node = first;
        if (node == null) {
            threads--;
            return null;
        }
        first = node.next;
        last = first == null ? null : last;
        queued--;
        return node.task;
    }
}
