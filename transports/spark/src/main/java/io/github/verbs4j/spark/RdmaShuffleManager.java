package io.github.verbs4j.spark;

import io.github.verbs4j.spark.internal.Directory;
import io.github.verbs4j.spark.internal.ExecutorShuffle;
import io.github.verbs4j.spark.internal.Settings;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.jspecify.annotations.Nullable;

/**
 * Spark's sort shuffle, whose reducers read remote map outputs by RDMA where they can, and Spark's own way where they
 * cannot. Name it in {@code spark.shuffle.manager}. Only Spark calls it.
 */
public final class RdmaShuffleManager extends SortShuffleManager {
    private final Settings settings;

    // Spark makes the manager before the rest of its process is ready, so each of these starts at its first use.
    private @Nullable Directory directory;
    private @Nullable ExecutorShuffle executor;

    /** @throws IllegalArgumentException if a setting of {@code spark.shuffle.rdma} is wrong */
    public RdmaShuffleManager(SparkConf conf) {
        super(conf);
        settings = Settings.of(conf);
    }

    @Override
    public <K, V, C> ShuffleHandle registerShuffle(int shuffleId, ShuffleDependency<K, V, C> dependency) {
        openDirectory(dependency.rdd().sparkContext());
        return super.registerShuffle(shuffleId, dependency);
    }

    private synchronized void openDirectory(SparkContext driver) {
        if (directory == null && !driver.isLocal()) {
            directory = Directory.open(driver);
        }
    }

    @Override
    public <K, V> ShuffleWriter<K, V> getWriter(
            ShuffleHandle handle, long mapId, TaskContext context, ShuffleWriteMetricsReporter metrics) {
        joinExecutor(context, false);
        return super.getWriter(handle, mapId, context, metrics);
    }

    @Override
    public <K, C> ShuffleReader<K, C> getReader(
            ShuffleHandle handle,
            int startMapIndex,
            int endMapIndex,
            int startPartition,
            int endPartition,
            TaskContext context,
            ShuffleReadMetricsReporter metrics) {
        joinExecutor(context, true);
        return super.getReader(handle, startMapIndex, endMapIndex, startPartition, endPartition, context, metrics);
    }

    /** The driver runs tasks only in local mode, where no block is remote. */
    private synchronized void joinExecutor(TaskContext task, boolean isReader) {
        SparkEnv env = SparkEnv.get();
        if (executor == null && !env.blockManager().blockManagerId().isDriver()) {
            executor = ExecutorShuffle.start(env, shuffleBlockResolver(), settings);
        }
        if (executor != null && isReader) {
            executor.countFor(task);
        }
    }

    @Override
    public boolean unregisterShuffle(int shuffleId) {
        // The files go first, so that no late request can export one again.
        try {
            return super.unregisterShuffle(shuffleId);
        } finally {
            ExecutorShuffle started = executor();
            if (started != null) {
                started.remove(shuffleId);
            }
        }
    }

    @Override
    public void stop() {
        try (ExecutorShuffle _ = executor()) {
            super.stop();
        }
    }

    private synchronized @Nullable ExecutorShuffle executor() {
        return executor;
    }
}
