package io.github.verbs4j.internal.support;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.LoggerFactory;

/** Where the library runs what must not run on the caller's thread or the watcher's. */
public final class Background {
    private static final CommandPool COMMANDS = new CommandPool();
    private static final long RETRY_NANOS = 20_000_000;

    /** Runs callbacks and completes futures, unless the caller chooses otherwise. */
    public static final Executor CALLBACKS = Thread::startVirtualThread;

    /** Gives a task to a caller's executor, and runs it once whatever the executor does. */
    private static final class Handover implements Runnable {
        private final Executor executor;
        private final Runnable task;
        private final AtomicBoolean started = new AtomicBoolean();

        Handover(Executor executor, Runnable task) {
            this.executor = executor;
            this.task = task;
        }

        void offer() {
            try {
                if (!started.get()) {
                    executor.execute(this);
                }
            } catch (RuntimeException refused) {
                run();
            }
        }

        @Override
        public void run() {
            if (started.compareAndSet(false, true)) {
                persist(task);
            }
        }
    }

    private Background() {}

    /** For native calls that block, which would pin the carrier of a virtual thread. Its threads end when idle. */
    public static Executor commands() {
        return COMMANDS;
    }

    /** For work that blocks for seconds or for good, and so would hold up the {@link #commands}. */
    public static Thread onOwnThread(String name, Runnable task) {
        return Thread.ofPlatform()
                .name(name)
                .daemon()
                .inheritInheritableThreadLocals(false)
                .start(task);
    }

    /**
     * Has {@code executor} run {@code task} as {@link #persist} does. A caller's executor is asked from a fresh virtual
     * thread, since it may block, or run the task in place. If it refuses, that thread runs the task. The
     * {@link #commands} are asked directly, so that the library's own work never waits for a carrier.
     */
    public static void submit(Executor executor, Runnable task) {
        Handover handover = new Handover(executor, task);
        if (executor instanceof CommandPool) {
            executor.execute(handover);
        } else {
            Runnable offer = handover::offer;
            CALLBACKS.execute(() -> persist(offer));
        }
    }

    /**
     * Initialises the JDK's virtual threads ahead of a {@link #submit}. A class whose initialiser runs out of memory is
     * unusable for good.
     */
    public static void prepare() {
        Thread _ = Thread.ofVirtual().unstarted(Background::pause);
    }

    /** Runs a step that bears being repeated, until the JVM has the memory, stack or threads to finish it. */
    public static void persist(Runnable step) {
        while (true) {
            try {
                try {
                    step.run();
                    return;
                } catch (IllegalArgumentException failure) {
                    rethrowIfShortage(failure);
                    throw failure;
                }
            } catch (VirtualMachineError shortage) {
                pause();
            }
        }
    }

    /**
     * Throws the error that {@code failure} hides, if any. With a full heap the JVM throws one {@link OutOfMemoryError}
     * again and again. If both the body of a try-with-resources and its closing meet that, the statement cannot
     * suppress it in itself, and throws an {@link IllegalArgumentException} instead.
     */
    public static void rethrowIfShortage(Throwable failure) {
        if (failure instanceof IllegalArgumentException && failure.getCause() instanceof VirtualMachineError error) {
            throw error;
        }
    }

    /** Runs a task on one of the {@link #commands} threads after a delay, unless the result is cancelled first. */
    public static Future<?> after(Duration delay, Runnable task) {
        CompletableFuture<Boolean> timer = new CompletableFuture<>();
        Runnable start = () -> COMMANDS.execute(() -> persist(task));
        CompletableFuture<?> _ = timer.thenRun(() -> persist(start));
        return timer.completeOnTimeout(true, TimeUnit.NANOSECONDS.convert(delay), TimeUnit.NANOSECONDS);
    }

    /** Waits a moment before something is tried again. */
    public static void pause() {
        try {
            LockSupport.parkNanos(RETRY_NANOS);
        } catch (VirtualMachineError shortage) {
            // A virtual thread allocates to park. Trying again sooner is all that comes of that.
        }
    }

    /** Logs a failure that has no caller to be thrown at. It never throws. */
    public static void report(String activity, Throwable failure) {
        try {
            LoggerFactory.getLogger("io.github.verbs4j").warn("{} failed", activity, failure);
        } catch (RuntimeException | Error unlogged) {
            // There is nowhere left to say it, and the thread has work that others wait for.
        }
    }
}
