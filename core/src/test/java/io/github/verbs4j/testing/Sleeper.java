package io.github.verbs4j.testing;

import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;

/** A thread that has gone to sleep in a call, whether it parks or waits in {@code epoll_wait}. */
public record Sleeper<T>(Thread thread, Future<T> task) {
    /** Returns once the call sleeps, or has ended. */
    public static <T> Sleeper<T> start(boolean virtual, Callable<T> call) throws InterruptedException {
        FutureTask<T> task = new FutureTask<>(call);
        Thread thread = (virtual ? Thread.ofVirtual() : Thread.ofPlatform().daemon()).start(task);
        DeviceFixture.eventually("the thread sleeps", () -> isAsleep(thread) || task.isDone());
        return new Sleeper<>(thread, task);
    }

    public static boolean isAsleep(Thread thread) {
        return thread.getState() == Thread.State.TIMED_WAITING || isInEpoll(thread);
    }

    /** Java calls a thread runnable while it is in native code. */
    public static boolean isInEpoll(Thread thread) {
        return Stream.of(thread.getStackTrace())
                .anyMatch(frame -> frame.getClassName().endsWith(".ChannelSet")
                        && frame.getMethodName().equals("sleep"));
    }

    public T result() throws Exception {
        return DeviceFixture.result(task);
    }
}
