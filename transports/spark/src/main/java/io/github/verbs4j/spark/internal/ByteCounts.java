package io.github.verbs4j.spark.internal;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.apache.spark.TaskContext;
import org.apache.spark.util.LongAccumulator;
import org.apache.spark.util.TaskCompletionListener;
import org.apache.spark.util.Utils;

/** Counts each task's remote bytes by how they came, and adds them to the driver's accumulators as the task ends. */
final class ByteCounts {
    /** Any thread may add to these, and only a task's own to an accumulator. */
    record OfTask(LongAdder byRdma, LongAdder byTcp) {
        OfTask() {
            this(new LongAdder(), new LongAdder());
        }
    }

    private final byte[] accumulators;
    private final Map<Long, OfTask> tasks = new ConcurrentHashMap<>();

    /** It takes {@link Directory.Client#accumulators}. */
    ByteCounts(byte[] accumulators) {
        this.accumulators = accumulators;
    }

    /** On the task's thread, where an accumulator that is deserialized joins the task. It bears being repeated. */
    void begin(TaskContext task) {
        OfTask counts = new OfTask();
        if (tasks.putIfAbsent(task.taskAttemptId(), counts) == null) {
            LongAccumulator[] own = Utils.deserialize(accumulators);
            TaskCompletionListener report = _ -> {
                tasks.remove(task.taskAttemptId());
                own[0].add(counts.byRdma.sum());
                own[1].add(counts.byTcp.sum());
            };
            TaskContext _ = task.addTaskCompletionListener(report);
        }
    }

    /** Those of the calling thread's task. Outside a task they are reported nowhere. */
    OfTask current() {
        TaskContext task = TaskContext.get();
        OfTask counts = task == null ? null : tasks.get(task.taskAttemptId());
        return counts == null ? new OfTask() : counts;
    }
}
