package io.github.verbs4j.internal;

import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.LoggerFactory;

/** Where the library runs what must not run on the caller's thread or the watcher's. */
public final class Background {
    private static final int COMMAND_THREADS = 16;

    /** Runs callbacks and completes futures, unless the caller chooses otherwise. */
    public static final Executor CALLBACKS = Thread::startVirtualThread;

    private Background() {}

    /** For native calls that block, which would pin the carrier of a virtual thread. Its threads end when idle. */
    public static ExecutorService commands() {
        return Commands.POOL;
    }

    /** Hands {@code task} over from a fresh thread, since a caller's executor may block, or run it in place. */
    public static void submit(Executor executor, Runnable task) {
        CALLBACKS.execute(() -> {
            try {
                executor.execute(task);
            } catch (RejectedExecutionException shutDown) {
                task.run();
            }
        });
    }

    /** Logs a failure that has no caller to be thrown at. */
    public static void report(String activity, Throwable failure) {
        LoggerFactory.getLogger("io.github.verbs4j").warn("{} failed", activity, failure);
    }

    private static final class Commands {
        static final ThreadPoolExecutor POOL = new ThreadPoolExecutor(
                COMMAND_THREADS,
                COMMAND_THREADS,
                1,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(),
                Thread.ofPlatform().name("verbs4j-command-", 0).daemon().factory());

        static {
            POOL.allowCoreThreadTimeOut(true);
        }
    }
}
