package io.github.verbs4j.spark.jobs;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.spark.ShuffleSuite;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.scalatest.Reporter;
import org.scalatest.events.Event;
import org.scalatest.events.ExceptionalEvent;
import org.scalatest.events.RunAborted;
import org.scalatest.events.TestIgnored;
import org.scalatest.events.TestSucceeded;
import org.scalatest.tools.Runner;

/** Spark's own tests of a shuffle manager. */
public final class RdmaShuffleSuite extends ShuffleSuite {
    private static final AtomicInteger PASSED = new AtomicInteger();
    private static final List<String> FAILED = new ArrayList<>();

    /** Anything but a pass counts as a failure. */
    public static final class Outcomes implements Reporter {
        @Override
        public void apply(Event event) {
            if (event instanceof TestSucceeded) {
                PASSED.incrementAndGet();
            } else if (event instanceof ExceptionalEvent
                    || event instanceof TestIgnored
                    || event instanceof RunAborted) {
                FAILED.add(event.toString().replace('\n', ' '));
            }
        }
    }

    public RdmaShuffleSuite() {
        conf().set("spark.shuffle.manager", "io.github.verbs4j.spark.RdmaShuffleManager")
                .set("spark.shuffle.readHostLocalDisk", "false")
                .set("spark.extraListeners", Totals.class.getName())
                .set("spark.ui.enabled", "false");
        Stream.of("spark.executor.extraClassPath", "spark.executor.extraJavaOptions", "spark.local.dir")
                .forEach(key -> conf().set(key, System.getProperty(key)));
    }

    public static void main(String[] arguments) throws Exception {
        System.setProperty("spark.test.home", System.getenv("SPARK_HOME"));
        Runner.run(new String[] {"-s", RdmaShuffleSuite.class.getName(), "-C", Outcomes.class.getName()});
        Totals.fact("passed", PASSED);
        Totals.fact("failed", FAILED);
        Totals.fact("unwrapped", methodsThatOurClientDoesNotPassOn());
        Totals.print();
    }

    /** A new version of Spark may add one. */
    private static List<String> methodsThatOurClientDoesNotPassOn() throws ClassNotFoundException {
        Class<?> ours = Class.forName("io.github.verbs4j.spark.internal.ShuffleClient");
        return Stream.of(ours.getMethods())
                .filter(method -> method.getDeclaringClass() == BlockStoreClient.class)
                .filter(method -> !Modifier.isStatic(method.getModifiers()))
                .map(Method::getName)
                .toList();
    }
}
