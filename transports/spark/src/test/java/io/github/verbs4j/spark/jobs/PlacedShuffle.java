package io.github.verbs4j.spark.jobs;

import org.apache.spark.Partition;
import org.apache.spark.Partitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.rdd.ShuffledRDD;
import scala.Product2;
import scala.collection.immutable.Seq;
import scala.reflect.ClassTag;

/** A shuffle whose reducers all prefer one executor. */
final class PlacedShuffle extends ShuffledRDD<Integer, byte[], byte[]> {
    private static final long serialVersionUID = 1;

    private final String executor;

    PlacedShuffle(JavaPairRDD<Integer, byte[]> records, Partitioner partitioner, String executor) {
        super(
                (RDD<? extends Product2<Integer, byte[]>>) records.rdd(),
                partitioner,
                ClassTag.apply(Integer.class),
                ClassTag.apply(byte[].class),
                ClassTag.apply(byte[].class));
        this.executor = executor;
    }

    /** Runs the map stage alone. */
    @SuppressWarnings("unchecked")
    void writeMapOutputs() throws Exception {
        var shuffle =
                (ShuffleDependency<Integer, byte[], byte[]>) dependencies().head();
        sparkContext().submitMapStage(shuffle).get();
    }

    @Override
    public Seq<String> getPreferredLocations(Partition partition) {
        return Cluster.locationOf(executor);
    }
}
