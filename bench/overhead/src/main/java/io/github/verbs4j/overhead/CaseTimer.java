package io.github.verbs4j.overhead;

import com.sun.management.ThreadMXBean;
import io.netty.util.concurrent.FastThreadLocalThread;
import java.lang.management.ManagementFactory;
import java.util.concurrent.TimeUnit;

/**
 * The program that times a case for a {@link Contender}, as {@code timing.h} times C. Its arguments are the case's name
 * and the most milliseconds to warm up for.
 */
final class CaseTimer {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    /** The code is warm once the JIT has had next to nothing to do for this long. */
    private static final long QUIET_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private static final long STALL_NANOS = TimeUnit.SECONDS.toNanos(30);

    private final Workload workload;
    private final boolean countsCpu;

    // The sums over the cycles of the last call of runCycles.
    private long timedNanos;
    private long modelNanos;
    private long messages;

    CaseTimer(Case timed) {
        workload = timed.open();
        // In a program that has run for long, the garbage of setting up no longer lies between the live objects.
        System.gc();
        countsCpu = timed.task().kind == Task.Kind.SOCKETS;
    }

    static void main(String[] arguments) {
        runAndHalt(() -> serve(Case.named(arguments[0]), Long.parseLong(arguments[1])));
    }

    /**
     * Runs a program on Netty's own kind of thread, since on any other Netty does without its pools. The JVM then
     * halts, because an exit would wait for a paused model to deliver what streams have written.
     */
    static void runAndHalt(Runnable program) {
        Thread thread = new FastThreadLocalThread(() -> {
            program.run();
            Runtime.getRuntime().halt(0);
        });
        thread.setUncaughtExceptionHandler((_, failure) -> fail(failure));
        thread.start();
    }

    static void fail(Throwable failure) {
        failure.printStackTrace();
        Runtime.getRuntime().halt(1);
    }

    private static void serve(Case timed, long warmUpMillis) {
        CaseTimer timer;
        try {
            timer = new CaseTimer(timed);
            timer.warmUp(TimeUnit.MILLISECONDS.toNanos(warmUpMillis));
        } catch (NoClassDefFoundError | IncompatibleClassChangeError lacking) {
            IO.println(Contender.UNSUPPORTED + lacking);
            return;
        }
        IO.println(ThreadTimes.callerId());
        for (String millis = IO.readln(); millis != null; millis = IO.readln()) {
            IO.println(timer.turn(TimeUnit.MILLISECONDS.toNanos(Long.parseLong(millis)))
                    .line());
        }
    }

    void warmUp(long mostNanos) {
        if (mostNanos > 0) {
            workload.warmUp();
        }
        long start = System.nanoTime();
        ThreadTimes threads;
        do {
            threads = new ThreadTimes();
            runCycles(Math.min(mostNanos, QUIET_NANOS));
        } while (threads.ofCompilers() > QUIET_NANOS / 20 && System.nanoTime() - start < mostNanos);
        workload.pause();
    }

    /** Some cycles come first that do not count, since other processes have had the caches since the last turn. */
    Turn turn(long nanos) {
        runCycles(nanos / 4);
        ThreadTimes threads = countsCpu ? new ThreadTimes() : null;
        long allocatedBefore = THREADS.getTotalThreadAllocatedBytes();
        runCycles(nanos);
        double bytes = (double) (THREADS.getTotalThreadAllocatedBytes() - allocatedBefore);
        double total = (double) (timedNanos + (threads == null ? 0 : threads.ofTheRest()));
        workload.pause();
        return new Turn(total / messages, (double) modelNanos / messages, bytes / messages, workload.variant());
    }

    /** Ends with a cycle that finished a message, so that no part of one is counted. */
    private void runCycles(long nanos) {
        timedNanos = 0;
        modelNanos = 0;
        messages = 0;
        long start = System.nanoTime();
        while (cycle() == 0 || System.nanoTime() - start < nanos) {
            if (System.nanoTime() - start > nanos + STALL_NANOS) {
                throw new IllegalStateException("The workload has stalled");
            }
        }
    }

    private int cycle() {
        long start = now();
        workload.complete();
        long ready = now();
        workload.run();
        timedNanos += now() - ready;
        modelNanos += ready - start;
        int finished = workload.messages();
        messages += finished;
        return finished;
    }

    private long now() {
        return countsCpu ? THREADS.getCurrentThreadCpuTime() : System.nanoTime();
    }
}
