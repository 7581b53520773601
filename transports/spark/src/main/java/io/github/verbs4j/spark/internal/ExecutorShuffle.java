package io.github.verbs4j.spark.internal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An executor's part. Whatever keeps it from starting leaves the executor on Spark's own shuffle, and is logged. */
public final class ExecutorShuffle implements AutoCloseable {
    static final Logger LOG = LoggerFactory.getLogger("io.github.verbs4j.spark");

    private @Nullable ByteCounts counts;
    private @Nullable RdmaNode node;

    /**
     * Before the executor's first map output is written or read. It works on a thread of its own, so that the interrupt
     * of a task that is killed meanwhile does not leave the executor on TCP for good.
     */
    public static ExecutorShuffle start(SparkEnv env, IndexShuffleBlockResolver files, Settings settings) {
        Executor ownThread = Thread.ofPlatform().name("verbs4j-shuffle-start").daemon()::start;
        return CompletableFuture.supplyAsync(() -> new ExecutorShuffle(env, files, settings), ownThread)
                .join();
    }

    private ExecutorShuffle(SparkEnv env, IndexShuffleBlockResolver files, Settings settings) {
        try {
            Directory.Client directory = new Directory.Client(env);
            counts = new ByteCounts(directory.accumulators());
            ShuffleClient client = ShuffleClient.install(env.blockManager(), counts);
            if (asksForEncryption(env)) {
                LOG.warn("verbs4j shuffles by TCP, since the network is to be encrypted and RDMA is not");
                return;
            }
            node = new RdmaNode(env, files, settings, directory);
            client.useRdma(node);
            LOG.info("verbs4j shuffles by RDMA at {}", node);
        } catch (Exception | LinkageError obstacle) {
            // Spark's RPC throws checked exceptions that Java does not see.
            LOG.warn("verbs4j shuffles by TCP. {}", obstacle.toString());
            LOG.debug("The cause", obstacle);
        }
    }

    private static boolean asksForEncryption(SparkEnv env) {
        return env.securityManager().isSslRpcEnabled()
                || env.conf().getBoolean("spark.network.crypto.enabled", false)
                || env.conf().getBoolean("spark.authenticate.enableSaslEncryption", false)
                || env.conf().getBoolean("spark.network.sasl.serverAlwaysEncrypt", false);
    }

    /** Has the remote bytes of the calling thread's task counted. */
    public void countFor(TaskContext task) {
        if (counts != null) {
            counts.begin(task);
        }
    }

    /** Frees all that it holds of a shuffle. */
    public void remove(int shuffle) {
        if (node != null) {
            node.remove(shuffle);
        }
    }

    @Override
    public void close() {
        if (node != null) {
            node.close();
        }
    }
}
