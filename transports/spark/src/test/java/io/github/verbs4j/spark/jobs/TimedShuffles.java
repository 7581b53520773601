package io.github.verbs4j.spark.jobs;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import scala.Tuple2;

/**
 * For each line "MAPS REDUCERS BYTES" of its input, one executor writes a new shuffle with blocks of so many bytes, and
 * the other reads it. Of the reading it prints the executors' CPU time, how much of that the tasks' own threads took,
 * the elapsed time, and the bytes by RDMA.
 */
public final class TimedShuffles {
    private record ExecutorThread(Path folder, String name) {}

    private TimedShuffles() {}

    public static void main(String[] arguments) throws Exception {
        SparkConf conf = new SparkConf().set("spark.locality.wait", "1h").set("spark.shuffle.compress", "false");
        try (Cluster cluster = new Cluster(conf, List.of());
                BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))) {
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                int[] shape = Arrays.stream(line.split(" "))
                        .mapToInt(Integer::parseInt)
                        .toArray();
                time(cluster, shape[0], shape[1], shape[2]);
            }
        }
    }

    private static void time(Cluster cluster, int maps, int reducers, int bytes) throws Exception {
        JavaPairRDD<Integer, byte[]> blocks = cluster.placedOn(Collections.nCopies(maps, "0"))
                .flatMapToPair(_ -> {
                    byte[] block = new byte[bytes];
                    return IntStream.range(0, reducers)
                            .mapToObj(key -> new Tuple2<>(key, block))
                            .iterator();
                });
        PlacedShuffle shuffle = new PlacedShuffle(blocks, new HashPartitioner(reducers), "1");
        shuffle.setSerializer(new RawSerializer());
        shuffle.writeMapOutputs();
        long rdmaBefore = Totals.of("byRdma");
        Map<ExecutorThread, Long> before = cpuNanosOfThreads();
        long start = System.nanoTime();
        long read = shuffle.toJavaRDD().map(record -> (long) record._1()).fold(0L, Long::sum);
        long elapsed = System.nanoTime() - start;
        Map<ExecutorThread, Long> used = cpuNanosOfThreads();
        Map<Path, Long> earlier = new HashMap<>();
        before.forEach((thread, nanos) -> earlier.put(thread.folder, nanos));
        used.replaceAll((thread, nanos) -> nanos - earlier.getOrDefault(thread.folder, 0L));
        long cpu = sum(used, "(?!mlx5-|.*CompilerThre).*");
        long ofTasks = sum(used, "Executor task.*");
        if (read != (long) maps * reducers * bytes) {
            throw new IllegalStateException("The reducers have read " + read + " bytes");
        }
        shuffle.cleanShuffleDependencies(true);
        cluster.spark.sc().listenerBus().waitUntilEmpty();
        Totals.fact("timed", cpu + " " + ofTasks + " " + elapsed + " " + (Totals.of("byRdma") - rdmaBefore));
    }

    private static long sum(Map<ExecutorThread, Long> nanos, String names) {
        return nanos.keySet().stream()
                .filter(thread -> thread.name.matches(names))
                .mapToLong(nanos::get)
                .sum();
    }

    private static Map<ExecutorThread, Long> cpuNanosOfThreads() throws IOException {
        Map<ExecutorThread, Long> times = new HashMap<>();
        for (String executor : List.of("0", "1")) {
            try (Stream<Path> threads =
                    Files.list(Path.of("/proc/" + Cluster.processOf(executor).pid() + "/task"))) {
                threads.forEach(folder -> add(folder, times));
            }
        }
        return times;
    }

    private static void add(Path folder, Map<ExecutorThread, Long> times) {
        try {
            times.put(
                    new ExecutorThread(
                            folder, Files.readString(folder.resolve("comm")).strip()),
                    Long.parseLong(Files.readString(folder.resolve("schedstat")).split(" ")[0]));
        } catch (IOException ended) {
            // Only a thread that has long been idle ends.
        }
    }
}
