package io.github.verbs4j.spark.internal;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.rpc.RpcCallContext;
import org.apache.spark.rpc.RpcEndpoint;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcEnv;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import org.apache.spark.util.LongAccumulator;
import org.apache.spark.util.RpcUtils;
import org.apache.spark.util.Utils;
import scala.PartialFunction;
import scala.reflect.ClassTag;
import scala.runtime.BoxedUnit;

/**
 * The driver's part. It knows on which port each executor gives out tickets, and owns the accumulators that count the
 * bytes. Its messages are of the JDK's classes, since Spark's RPC may not see this jar's.
 */
public final class Directory implements RpcEndpoint {
    private static final String NAME = "verbs4j-shuffle";
    private static final String PORTS = "ports";
    private static final String ACCUMULATORS = "accumulators";

    /** An executor's view. Each call waits for the driver. */
    static final class Client {
        private final RpcEndpointRef driver;

        Client(SparkEnv env) {
            driver = RpcUtils.makeDriverRef(NAME, env.conf(), env.rpcEnv());
        }

        void register(String executor, int port) {
            Object _ = ask(new HashMap<>(Map.of(executor, port)));
        }

        /** Of all executors at once, so that a large cluster does not ask for each pair. */
        @SuppressWarnings("unchecked")
        Map<String, Integer> ports() {
            return (Map<String, Integer>) ask(PORTS);
        }

        /** Those for bytes by RDMA and by TCP, as a serialized array. */
        byte[] accumulators() {
            return (byte[]) ask(ACCUMULATORS);
        }

        private Object ask(Object message) {
            return driver.askSync(message, ClassTag.Any());
        }
    }

    private final RpcEnv env;
    private final Map<String, Integer> ports = new ConcurrentHashMap<>();

    /** Spark forgets an accumulator that nobody holds. */
    private final LongAccumulator[] accumulators;

    private Directory(SparkContext driver) {
        env = driver.env().rpcEnv();
        accumulators = new LongAccumulator[] {
            driver.longAccumulator("verbs4j: shuffle bytes by RDMA"),
            driver.longAccumulator("verbs4j: shuffle bytes by TCP")
        };
    }

    /** It ends with the context. */
    public static Directory open(SparkContext driver) {
        Directory directory = new Directory(driver);
        driver.addSparkListener(new SparkListener() {
            @Override
            public void onExecutorRemoved(SparkListenerExecutorRemoved event) {
                directory.ports.remove(event.executorId());
            }
        });
        directory.env.setupEndpoint(NAME, directory);
        return directory;
    }

    @Override
    public RpcEnv rpcEnv() {
        return env;
    }

    @Override
    public PartialFunction<Object, BoxedUnit> receiveAndReply(RpcCallContext call) {
        return PartialFunction.fromFunction(message -> {
            call.reply(answer(message));
            return BoxedUnit.UNIT;
        });
    }

    private Object answer(Object message) {
        if (message instanceof Map<?, ?> registered) {
            registered.forEach((executor, port) -> ports.put((String) executor, (Integer) port));
            return true;
        }
        return message.equals(PORTS) ? new HashMap<>(ports) : Utils.serialize(accumulators);
    }
}
