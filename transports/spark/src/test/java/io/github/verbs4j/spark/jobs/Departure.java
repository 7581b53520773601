package io.github.verbs4j.spark.jobs;

import java.util.List;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.network.TransportContext;
import org.apache.spark.network.server.TransportServer;
import org.apache.spark.network.shuffle.ExternalBlockHandler;
import org.apache.spark.network.util.MapConfigProvider;
import org.apache.spark.network.util.TransportConf;
import org.apache.spark.scheduler.ExecutorDecommissionInfo;
import org.apache.spark.scheduler.cluster.CoarseGrainedSchedulerBackend;
import scala.Option;

/**
 * Reads a shuffle after an executor that wrote a part of it has gone. With "service" that one is killed, and an
 * external shuffle service has its files. With "decommission" it first moves them to the others.
 */
public final class Departure {
    private static final int RECORDS = 4096;
    private static final int BYTES = 4096;

    private Departure() {}

    public static void main(String[] arguments) throws Exception {
        if (arguments[0].equals("decommission")) {
            run(
                    new SparkConf()
                            .set("spark.decommission.enabled", "true")
                            .set("spark.storage.decommission.enabled", "true"),
                    true);
            return;
        }
        TransportConf conf = new TransportConf("shuffle", MapConfigProvider.EMPTY);
        try (TransportContext context = new TransportContext(conf, new ExternalBlockHandler(conf, null));
                TransportServer service = context.createServer("127.0.0.1", 0, List.of())) {
            run(
                    new SparkConf()
                            .set("spark.shuffle.service.enabled", "true")
                            .set("spark.shuffle.service.port", Integer.toString(service.getPort())),
                    false);
        }
    }

    private static void run(SparkConf conf, boolean isDecommissioned) throws Exception {
        try (Cluster cluster = new Cluster(conf.set("spark.locality.wait", "1h"), List.of())) {
            JavaPairRDD<Integer, byte[]> records = Records.of(cluster.placedOn(List.of("0", "1", "2")), RECORDS, BYTES);
            PlacedShuffle shuffled = new PlacedShuffle(records, new HashPartitioner(4), "2");
            shuffled.writeMapOutputs();
            ProcessHandle leaving = Cluster.processOf("0");
            if (isDecommissioned) {
                ((CoarseGrainedSchedulerBackend) cluster.spark.sc().schedulerBackend())
                        .decommissionExecutor("0", new ExecutorDecommissionInfo("A test", Option.empty()), true, false);
            } else {
                leaving.destroyForcibly();
            }
            leaving.onExit().get();
            List<Integer> keys = Records.checkedKeys(JavaPairRDD.fromJavaRDD(shuffled.toJavaRDD()), BYTES)
                    .collect();
            Records.requireAllInOrder(keys.stream().sorted().toList(), RECORDS);
        }
    }
}
