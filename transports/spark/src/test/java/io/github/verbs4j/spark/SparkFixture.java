package io.github.verbs4j.spark;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Submits the programs of the package {@code jobs}, which are named in text since Spark is not on this class path. */
@OnRig(Rig.MODEL)
@Tag("one-path")
@Timeout(value = 15, unit = TimeUnit.MINUTES)
abstract class SparkFixture {
    static final String TWO_EXECUTORS = "local-cluster[2,1,1024]";
    static final String THREE_EXECUTORS = "local-cluster[3,1,1024]";

    private static final String QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData";

    @TempDir
    Path folder;

    /** What a job has printed in lines of the form {@code fact NAME VALUE}. */
    record Facts(Map<String, String> values) {
        long number(String name) {
            assertThat(values).containsKey(name);
            return Long.parseLong(values.get(name));
        }

        /** The accumulators must agree with Spark's own metric, which leaves out what a failed task never read. */
        double shareByRdma() {
            long counted = number("byRdma") + number("byTcp");
            assertThat(number("remote")).isGreaterThan(1 << 20).isBetween(counted * 8 / 10, counted);
            return (double) number("byRdma") / counted;
        }
    }

    /** The options of the first {@code spark-submit} in docs/spark.md. */
    static List<String> optionsInTheManual() throws Exception {
        String manual = Files.readString(Rig.root().resolve("docs/spark.md"));
        String command = manual.substring(manual.indexOf("spark-submit \\"), manual.indexOf("my-job.jar"));
        return Pattern.compile("[^\\s\\\\]+")
                .matcher(command)
                .results()
                .skip(1)
                .map(word -> word.group().replace("verbs4j-spark.jar", SparkHome.JAR.toString()))
                .toList();
    }

    /** Each of {@code settings} is {@code KEY=VALUE}. */
    Facts run(SparkHome spark, String master, String job, String... settings) throws Exception {
        List<String> options = new ArrayList<>(optionsInTheManual());
        List.of(settings).forEach(setting -> options.addAll(List.of("--conf", setting)));
        return submit(spark, master, job, options);
    }

    /** {@code job} is a class, and any arguments. */
    Facts submit(SparkHome spark, String master, String job, List<String> options) throws Exception {
        List<String> words = List.of(job.split(" "));
        String jvm = QUICK_JVM + " -Dverbs4j.dataPath=" + System.getProperty("verbs4j.dataPath", "verbs");
        List<String> arguments = new ArrayList<>(List.of("--master", master, "--driver-java-options", jvm));
        arguments.addAll(List.of("--conf", "spark.executor.extraJavaOptions=" + jvm));
        arguments.addAll(options);
        arguments.addAll(List.of("--class", "io.github.verbs4j.spark.jobs." + words.getFirst(), "spark-internal"));
        arguments.addAll(words.subList(1, words.size()));
        try (Program driver = Program.start(spark.submit(folder, arguments))) {
            return new Facts(Pattern.compile("(?m)^fact (\\S+) (.*)$")
                    .matcher(SparkHome.awaitEnd(driver))
                    .results()
                    .collect(Collectors.toMap(fact -> fact.group(1), fact -> fact.group(2))));
        }
    }
}
