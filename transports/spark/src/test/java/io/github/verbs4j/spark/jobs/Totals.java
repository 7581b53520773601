package io.github.verbs4j.spark.jobs;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.FetchFailed;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;

/** Adds up the tasks of all this JVM's contexts, from what Spark's UI is told of them. */
public final class Totals extends SparkListener {
    private static final Map<String, String> ACCUMULATORS =
            Map.of("verbs4j: shuffle bytes by RDMA", "byRdma", "verbs4j: shuffle bytes by TCP", "byTcp");
    private static final Map<String, Long> SUMS =
            new ConcurrentHashMap<>(Map.of("byRdma", 0L, "byTcp", 0L, "fetchFailures", 0L));

    @Override
    public void onTaskEnd(SparkListenerTaskEnd task) {
        add("fetchFailures", task.reason() instanceof FetchFailed ? 1 : 0);
        if (!task.taskInfo().successful()) {
            return;
        }
        add("remote", task.taskMetrics().shuffleReadMetrics().remoteBytesRead());
        add("remoteBlocks", task.taskMetrics().shuffleReadMetrics().remoteBlocksFetched());
        task.taskInfo().accumulables().foreach(counted -> {
            if (counted.name().isDefined() && ACCUMULATORS.get(counted.name().get()) instanceof String name) {
                add(name, (Long) counted.update().get());
            }
            return null;
        });
    }

    private static void add(String name, long more) {
        SUMS.merge(name, more, Long::sum);
    }

    static long of(String name) {
        return SUMS.getOrDefault(name, 0L);
    }

    /** Once the context has stopped, and so has told of every task. */
    static void print() {
        SUMS.forEach(Totals::fact);
    }

    static void fact(String name, Object value) {
        System.out.println("fact " + name + " " + value);
    }
}
