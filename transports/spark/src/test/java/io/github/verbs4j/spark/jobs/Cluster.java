package io.github.verbs4j.spark.jobs;

import io.github.verbs4j.testing.Model;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Function1;
import scala.Tuple2;
import scala.collection.Iterator;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;
import scala.reflect.ClassTag;

/** A job's context, with all its executors up. Closing it prints the {@link Totals}. */
final class Cluster implements AutoCloseable {
    interface Task<T> extends Callable<T>, Serializable {}

    final JavaSparkContext spark;

    /** Each of {@code traits} that it knows makes the executors' hosts differ. */
    Cluster(SparkConf conf, List<String> traits) throws InterruptedException {
        spark = new JavaSparkContext(conf.set("spark.extraListeners", Totals.class.getName()));
        spark.setLogLevel("WARN");
        int expected = spark.isLocal() ? 0 : Integer.parseInt(spark.master().split("[\\[,]")[1]);
        while (executors().size() < expected) {
            Thread.sleep(50);
        }
        boolean limit = traits.contains("limit");
        boolean noPaging = traits.contains("no-paging");
        boolean noDevice = traits.contains("no-device");
        if (limit || noPaging || noDevice) {
            onEachExecutor(() -> {
                Model.setLockedMemoryLimit(limit ? 8 << 20 : -1);
                Model.setQuirks(noPaging ? new Model.Quirk[] {Model.Quirk.NO_PAGING} : new Model.Quirk[0]);
                if (noDevice && SparkEnv.get().executorId().equals("0")) {
                    Model.clearGids();
                }
                return true;
            });
        }
    }

    List<String> executors() {
        return spark.isLocal()
                ? List.of()
                : CollectionConverters.asJava(spark.sc().getExecutorIds()).stream()
                        .sorted()
                        .toList();
    }

    /**
     * One partition for each of {@code executors}, which holds its index. It runs there if the wait for locality is
     * long.
     */
    JavaRDD<Integer> placedOn(List<String> executors) {
        List<Tuple2<Integer, Seq<String>>> places = new ArrayList<>();
        for (String executor : executors) {
            places.add(new Tuple2<>(places.size(), locationOf(executor)));
        }
        ClassTag<Integer> tag = ClassTag.apply(Integer.class);
        return spark.sc()
                .makeRDD(CollectionConverters.asScala(places).toSeq(), tag)
                .toJavaRDD();
    }

    static Seq<String> locationOf(String executor) {
        return CollectionConverters.asScala(List.of("executor_127.0.0.1_" + executor))
                .toSeq();
    }

    /** Each executor has one core, and so gets one task of a barrier stage. */
    <T> Map<String, T> onEachExecutor(Task<T> task) {
        int count = executors().size();
        ClassTag<Tuple2<String, T>> tag = ClassTag.apply(Tuple2.class);
        return spark
                .parallelize(Collections.nCopies(count, 0), count)
                .rdd()
                .barrier()
                .mapPartitions(new Once<>(task), false, tag)
                .toJavaRDD()
                .collect()
                .stream()
                .collect(Collectors.toMap(Tuple2::_1, Tuple2::_2));
    }

    private record Once<T>(Task<T> task)
            implements Function1<Iterator<Integer>, Iterator<Tuple2<String, T>>>, Serializable {
        @Override
        public Iterator<Tuple2<String, T>> apply(Iterator<Integer> unused) {
            try {
                return Iterator.single(new Tuple2<>(SparkEnv.get().executorId(), task.call()));
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }
    }

    /** The executors are children of this process, and each has its id on its command line. */
    static ProcessHandle processOf(String executor) {
        return ProcessHandle.current()
                .children()
                .filter(child -> commandOf(child).contains("--executor-id\0" + executor + "\0"))
                .findFirst()
                .orElseThrow();
    }

    private static String commandOf(ProcessHandle process) {
        try {
            return Files.readString(Path.of("/proc/" + process.pid() + "/cmdline"));
        } catch (IOException ended) {
            return "";
        }
    }

    @Override
    public void close() {
        spark.stop();
        Totals.print();
    }
}
