package io.github.verbs4j.overhead;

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

    @SuppressWarnings("NullAway.Init")
    private Workload workload;

    @Setup(Level.Trial)
    public void open() {
        workload = Workload.onPath(name, direct);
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
