package io.github.verbs4j.stream.internal;

import io.github.verbs4j.WorkerSelector;
import io.github.verbs4j.internal.support.Background;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The one thread that polls streams whose users do not, as a kernel acknowledges TCP's segments while nobody reads. It
 * also runs short tasks, at once or in rounds that are 10 ms apart. While no task is scheduled there are no rounds.
 */
final class BackgroundPoller {
    /** Has the workers of the streams whose users are away. */
    static final WorkerSelector SELECTOR = new WorkerSelector();

    private static final long ROUND_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private static final Tasks AT_ONCE = new Tasks();
    private static final Tasks NEXT_ROUND = new Tasks();

    private static boolean started;

    /** An action that must not block, and must bear being repeated. Scheduling it allocates nothing. */
    static final class Task {
        private final Tasks list;
        private final Runnable action;
        private volatile boolean scheduled;
        private @Nullable Task next;

        private Task(Tasks list, Runnable action) {
            this.list = list;
            this.action = action;
            start();
        }

        /** Has the action run once more, starting after this call. */
        void schedule() {
            if (!scheduled) {
                list.push(this);
            }
        }
    }

    /** A stack of tasks, linked through their own fields. */
    private static final class Tasks {
        private @Nullable Task top;

        // The thread's: the tasks that it has taken off the stack, and the one that it runs again after an Error.
        private @Nullable Task taken;
        private @Nullable Task running;

        /** The thread is woken first, so that an Error cannot leave a task that it never hears of. */
        synchronized void push(Task task) {
            if (!task.scheduled) {
                if (top == null) {
                    SELECTOR.wake();
                }
                task.next = top;
                top = task;
                task.scheduled = true;
            }
        }

        synchronized boolean isEmpty() {
            return top == null && taken == null && running == null;
        }

        /** Runs the tasks that are scheduled now, and not those that are scheduled meanwhile. */
        void runAll() {
            runTaken();
            synchronized (this) {
                taken = top;
                top = null;
            }
            runTaken();
        }

        private void runTaken() {
            while (running != null || taken != null) {
                if (running != null) {
                    run(running.action);
                    running = null;
                } else if (taken != null) {
                    running = taken;
                    taken = running.next;
                    running.next = null;
                    running.scheduled = false;
                }
            }
        }

        private static void run(Runnable action) {
            try {
                action.run();
            } catch (RuntimeException failure) {
                report(failure);
            }
        }
    }

    private BackgroundPoller() {}

    static Task atOnce(Runnable action) {
        return new Task(AT_ONCE, action);
    }

    static Task inNextRound(Runnable action) {
        return new Task(NEXT_ROUND, action);
    }

    private static synchronized void start() {
        if (!started) {
            Runnable loop = BackgroundPoller::run;
            Background.onOwnThread("verbs4j-streams", () -> Background.persist(loop));
            started = true;
        }
    }

    private static void run() {
        long nextRound = System.nanoTime() + ROUND_NANOS;
        while (true) {
            AT_ONCE.runAll();
            long untilRound = nextRound - System.nanoTime();
            if (NEXT_ROUND.isEmpty()) {
                poll(Long.MAX_VALUE);
            } else if (untilRound <= 0) {
                NEXT_ROUND.runAll();
            } else {
                poll(untilRound);
                continue;
            }
            nextRound = System.nanoTime() + ROUND_NANOS;
        }
    }

    private static void poll(long nanos) {
        try {
            int _ = SELECTOR.await(nanos, TimeUnit.NANOSECONDS);
        } catch (InterruptedException ignored) {
            // Somebody has interrupted every thread. Nothing ends this one.
        } catch (RuntimeException failure) {
            report(failure);
            Background.pause();
        }
    }

    private static void report(RuntimeException failure) {
        Background.rethrowIfShortage(failure);
        Background.report("Polling a stream", failure);
    }
}
