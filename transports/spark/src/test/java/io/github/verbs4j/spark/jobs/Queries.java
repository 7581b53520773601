package io.github.verbs4j.spark.jobs;

import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.SparkConf;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Prints a hash of each query's rows, in their order. Its arguments are the {@link Cluster}'s traits, and "kill", which
 * kills an executor in each query once the reducers have begun.
 */
public final class Queries {
    private static final class Killer extends SparkListener {
        final AtomicBoolean isDue = new AtomicBoolean();
        final AtomicInteger killed = new AtomicInteger();

        @Override
        public void onTaskEnd(SparkListenerTaskEnd task) {
            if (task.taskInfo().successful()
                    && task.taskMetrics().shuffleReadMetrics().remoteBytesRead() > 0
                    && isDue.getAndSet(false)) {
                Cluster.processOf(task.taskInfo().executorId()).destroyForcibly();
                killed.incrementAndGet();
            }
        }
    }

    private Queries() {}

    public static void main(String[] arguments) throws Exception {
        SparkConf conf = new SparkConf()
                .set("spark.sql.shuffle.partitions", "48")
                .set("spark.sql.autoBroadcastJoinThreshold", "-1")
                .set("spark.sql.adaptive.advisoryPartitionSizeInBytes", "1m")
                .set("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", "2m");
        try (Cluster cluster = new Cluster(conf, List.of(arguments))) {
            Killer killer = new Killer();
            cluster.spark.sc().addSparkListener(killer);
            SparkSession sql = SparkSession.builder().getOrCreate();
            // A third of the sales are of one item.
            sql.sql("""
                    CREATE TEMPORARY VIEW sales AS
                    SELECT id, IF(id % 3 = 0, 7, id * 7919 % 50000) AS item, SHA2(STRING(id), 256) AS note
                    FROM RANGE(0, 300000, 1, 12)""");
            sql.sql("""
                    CREATE TEMPORARY VIEW items AS
                    SELECT id AS item, MD5(STRING(id)) AS name FROM RANGE(0, 50000, 1, 6)""");
            for (String name : List.of("sort", "join", "aggregation")) {
                killer.isDue.set(List.of(arguments).contains("kill"));
                run(sql, name);
            }
            Totals.fact("killed", killer.killed);
        }
    }

    private static void run(SparkSession sql, String name) {
        Dataset<Row> query = sql.sql(
                switch (name) {
                    case "sort" -> "SELECT note, id FROM sales ORDER BY note";
                    case "join" -> "SELECT id, note, name FROM sales JOIN items USING (item)";
                    default -> "SELECT item, COUNT(*), SUM(id), MAX(note) FROM sales GROUP BY item";
                });
        List<String> rows = query.collectAsList().stream().map(Row::toString).toList();
        List<String> ordered =
                name.equals("sort") ? rows : rows.stream().sorted().toList();
        Totals.fact(name, ordered.size() + " rows, " + ordered.hashCode());
        if (name.equals("join")) {
            Totals.fact(
                    "joinWasSplit",
                    query.queryExecution().executedPlan().toString().contains("skew=true"));
        }
    }
}
