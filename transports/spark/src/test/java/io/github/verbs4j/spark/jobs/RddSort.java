package io.github.verbs4j.spark.jobs;

import io.github.verbs4j.testing.Model;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.network.TransportContext;
import org.apache.spark.network.client.TransportClientBootstrap;
import org.apache.spark.network.client.TransportClientFactory;
import org.apache.spark.network.crypto.AuthClientBootstrap;
import org.apache.spark.network.server.NoOpRpcHandler;
import org.apache.spark.network.util.MapConfigProvider;
import org.apache.spark.network.util.TransportConf;
import org.apache.spark.util.RpcUtils;
import scala.reflect.ClassTag;

/** Sorts 32 MiB, and then removes the shuffle. Its arguments are the {@link Cluster}'s traits, and "stranger". */
public final class RddSort {
    private static final int RECORDS = 8192;
    private static final int BYTES = 4096;
    private static final AtomicLong MOST_PINNED = new AtomicLong();

    private RddSort() {}

    public static void main(String[] arguments) throws Exception {
        try (Cluster cluster = new Cluster(new SparkConf(), List.of(arguments))) {
            cluster.onEachExecutor(RddSort::watchPinnedMemory);
            List<Integer> maps = IntStream.range(0, 8).boxed().toList();
            JavaPairRDD<Integer, byte[]> sorted = Records.of(
                            cluster.spark.parallelize(maps, maps.size()), RECORDS, BYTES)
                    .sortByKey(true, 8);
            Records.requireAllInOrder(Records.checkedKeys(sorted, BYTES).collect(), RECORDS);
            if (List.of(arguments).contains("stranger")) {
                Totals.fact("strangerIsAnswered", isAnswered(false));
                Totals.fact("memberIsAnswered", isAnswered(true));
            }
            Totals.fact("mappedBefore", most(cluster, RddSort::mappedFiles));
            sorted.rdd().cleanShuffleDependencies(true);
            Totals.fact("mappedAfter", most(cluster, RddSort::mappedFiles));
            Totals.fact("mostPinned", most(cluster, () -> MOST_PINNED.get()));
        }
    }

    private static long most(Cluster cluster, Cluster.Task<Long> measure) {
        return Collections.max(cluster.onEachExecutor(measure).values());
    }

    private static boolean watchPinnedMemory() {
        Thread.ofPlatform().daemon().start(() -> {
            while (true) {
                MOST_PINNED.accumulateAndGet(Model.pinnedBytes(), Math::max);
                LockSupport.parkNanos(1_000_000);
            }
        });
        return true;
    }

    /** Spark itself unmaps what it has read locally only at a collection, and it maps no block as small as these. */
    private static long mappedFiles() throws Exception {
        return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(mapping -> mapping.contains("/shuffle_"))
                .count();
    }

    /** Asks an executor of this job for a ticket, with or without the application's secret. */
    private static boolean isAnswered(boolean knowsSecret) throws Exception {
        SparkEnv env = SparkEnv.get();
        Map<String, Integer> ports = RpcUtils.makeDriverRef("verbs4j-shuffle", env.conf(), env.rpcEnv())
                .askSync("ports", ClassTag.apply(Map.class));
        TransportConf conf = new TransportConf("test", MapConfigProvider.EMPTY);
        List<TransportClientBootstrap> greeting = knowsSecret
                ? List.of(new AuthClientBootstrap(conf, env.conf().getAppId(), env.securityManager()))
                : List.of();
        try (TransportContext context = new TransportContext(conf, new NoOpRpcHandler());
                TransportClientFactory clients = context.createClientFactory(greeting)) {
            var client = clients.createClient("127.0.0.1", ports.get("0"));
            ByteBuffer request = StandardCharsets.UTF_8.encode("shuffle_0_0_0");
            try {
                return client.sendRpcSync(request, 30_000).hasRemaining();
            } catch (RuntimeException refused) {
                return false;
            }
        }
    }
}
