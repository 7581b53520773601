package io.github.verbs4j.spark.jobs;

import java.util.List;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.serializer.KryoSerializer;

/** One map task gives one reducer of four, on the other executor, a block of more than 2 GiB. */
public final class HugePartition {
    private static final int RECORDS = 2100;
    private static final int BYTES = 1 << 20;

    private static final class AllToOne extends HashPartitioner {
        private static final long serialVersionUID = 1;

        AllToOne() {
            super(4);
        }

        @Override
        public int getPartition(Object key) {
            return 2;
        }
    }

    private HugePartition() {}

    public static void main(String[] arguments) throws Exception {
        try (Cluster cluster = new Cluster(new SparkConf().set("spark.locality.wait", "1h"), List.of())) {
            JavaPairRDD<Integer, byte[]> records = Records.of(cluster.placedOn(List.of("0")), RECORDS, BYTES);
            var shuffled = new PlacedShuffle(records, new AllToOne(), "1")
                    .setSerializer(new KryoSerializer(cluster.spark.getConf()));
            Records.requireAllInOrder(
                    Records.checkedKeys(JavaPairRDD.fromJavaRDD(shuffled.toJavaRDD()), BYTES)
                            .collect(),
                    RECORDS);
        }
    }
}
