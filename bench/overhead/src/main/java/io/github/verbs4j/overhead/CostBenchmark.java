package io.github.verbs4j.overhead;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** The time for one cycle of a {@link Workload}. */
@State(Scope.Thread)
public class CostBenchmark {
    @Param("write-1")
    public String name = "";

    @Param("false")
    public boolean direct;

    @Param("1000")
    public int warmUpMillis;

    @SuppressWarnings("NullAway.Init")
    private Workload workload;

    /** Warms up by CPU time. JMH goes by the clock, and on a busy machine would measure before C2 had had its turn. */
    @Setup(Level.Trial)
    public void open() {
        workload = Workload.onPath(name, direct);
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long end = threads.getCurrentThreadCpuTime() + TimeUnit.MILLISECONDS.toNanos(warmUpMillis);
        while (threads.getCurrentThreadCpuTime() < end) {
            workload.complete();
            workload.run();
        }
    }

    /** An invocation takes tens of microseconds, so the clock readings around it do not count. */
    @Setup(Level.Invocation)
    public void complete() {
        workload.complete();
    }

    @Benchmark
    public void cycle() {
        workload.run();
    }
}
