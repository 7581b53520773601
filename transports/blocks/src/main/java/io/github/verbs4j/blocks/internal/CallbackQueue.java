package io.github.verbs4j.blocks.internal;

import io.github.verbs4j.internal.support.Background;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Runs the tasks that may call a caller's code, such as completing a future, so that none holds up another.
 *
 * <p>Virtual threads take the tasks from one queue, and start another thread before a task that is known to block. The
 * queue can still stop: a stage may be attached just as its future completes, or busy virtual threads may occupy every
 * carrier. A watchdog then starts a platform thread to take over.
 */
public final class CallbackQueue {
    /** It is run again after a {@link VirtualMachineError}. */
    public interface Task extends Runnable {
        default boolean mayBlock() {
            return true;
        }
    }

    private static final long WATCH_MILLIS = 20;
    private static final Queue<Task> WAITING = new ConcurrentLinkedQueue<>();
    private static final Runnable DRAIN = CallbackQueue::drain;

    /** Whether a thread has been started that has not yet looked at the queue. */
    private static final AtomicBoolean THREAD_DUE = new AtomicBoolean();

    private static volatile @Nullable Thread watchdog;
    private static volatile boolean watchdogIsParked;

    private CallbackQueue() {}

    /** Starts the watchdog. Clients and servers call it as they start, before the JVM can be short of anything. */
    public static synchronized void prepare() {
        if (watchdog == null) {
            Background.prepare();
            watchdog = Background.onOwnThread("verbs4j-block-watchdog", CallbackQueue::watch);
        }
    }

    public static void start(Task task) {
        add(task);
        dispatch();
    }

    /** Queues a task, of several that share one {@link #dispatch}. */
    public static void add(Task task) {
        WAITING.add(task);
    }

    /** Has a thread take the queued tasks. */
    public static void dispatch() {
        if (WAITING.isEmpty()) {
            return;
        }
        if (watchdogIsParked) {
            LockSupport.unpark(watchdog);
        }
        if (THREAD_DUE.compareAndSet(false, true)) {
            Thread.startVirtualThread(DRAIN);
        }
    }

    private static void drain() {
        Task task = null;
        boolean isDue = true;
        while (true) {
            try {
                if (isDue) {
                    THREAD_DUE.set(false);
                    isDue = false;
                }
                if (task == null) {
                    task = WAITING.poll();
                    if (task == null) {
                        return;
                    }
                    if (task.mayBlock()) {
                        dispatch();
                    }
                }
                // An interrupt that one caller's stage left behind would close the next caller's file.
                Thread.interrupted();
                run(task);
                task = null;
            } catch (VirtualMachineError shortage) {
                Background.pause();
            }
        }
    }

    private static void run(Task task) {
        try {
            task.run();
        } catch (RuntimeException failure) {
            Background.rethrowIfShortage(failure);
            Background.report("Ending a block transfer", failure);
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private static void watch() {
        while (true) {
            try {
                Task first = WAITING.peek();
                Thread.sleep(WATCH_MILLIS);
                if (first != null && first == WAITING.peek()) {
                    Thread _ = Background.onOwnThread("verbs4j-block-callbacks", DRAIN);
                }
                parkWhileIdle();
            } catch (InterruptedException | VirtualMachineError cutShort) {
                // The next round makes up for it.
            }
        }
    }

    /** The time is limited, since an {@link Error} may strike a thread between queueing a task and dispatching it. */
    private static void parkWhileIdle() {
        watchdogIsParked = true;
        if (WAITING.isEmpty()) {
            LockSupport.parkNanos(1_000_000_000);
        }
        watchdogIsParked = false;
    }
}
