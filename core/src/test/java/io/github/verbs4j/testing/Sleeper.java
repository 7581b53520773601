package io.github.verbs4j.testing;

import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;

/** A thread that has gone to sleep in a call, whether it parks or waits on descriptors. */
public record Sleeper<T>(Thread thread, Future<T> task) {
    /** Returns once the call sleeps, or has ended. */
    public static <T> Sleeper<T> start(boolean virtual, Callable<T> call) throws InterruptedException {
        FutureTask<T> task = new FutureTask<>(call);
        Thread thread = (virtual ? Thread.ofVirtual() : Thread.ofPlatform().daemon()).start(task);
        DeviceFixture.eventually("the thread sleeps", () -> isAsleep(thread) || task.isDone());
        return new Sleeper<>(thread, task);
    }

    public static boolean isAsleep(Thread thread) {
        return thread.getState() == Thread.State.TIMED_WAITING
                || isInEpoll(thread)
                || isIn(thread, "Descriptors", "isReadable");
    }

    /** Java calls a thread runnable while it is in native code. */
    public static boolean isInEpoll(Thread thread) {
        return isIn(thread, "ChannelSet", "sleep");
    }

    private static boolean isIn(Thread thread, String type, String method) {
        return Stream.of(thread.getStackTrace())
                .anyMatch(frame -> frame.getClassName().endsWith("." + type)
                        && frame.getMethodName().equals(method));
    }

    public T result() throws Exception {
        return DeviceFixture.result(task);
    }
}
