package io.github.verbs4j.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.internal.ownership.OwnershipStress;
import io.github.verbs4j.internal.queue.QueueStress;
import io.github.verbs4j.testing.Program;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs each jcstress test for a moment. Set {@code verbs4j.stressMillis} for a longer run. */
class OrderingTest {
    private static final Pattern PASSED =
            Pattern.compile("(\\d+) planned; (\\d+) passed, 0 failed, 0 soft errs, 0 hard errs");

    @Test
    void racesHaveOnlyTheOutcomesThatAreListed(@TempDir Path folder) throws Exception {
        Assumptions.assumeTrue(Runtime.getRuntime().availableProcessors() > 1, "jcstress needs a CPU for each actor");
        String options = "-m quick -f 1 -fsm 1 -iters 1 -sc false -af NONE -c 2 -hs 128 -pth false"
                + " -strideSize 32 -strideCount 4 -spinStyle THREAD_YIELD -jvmArgs -XX:+UseSerialGC -time "
                + Integer.getInteger("verbs4j.stressMillis", 700);
        // Its forks inherit these. C1 puts a fence after an opaque store, which would hide one that is missing.
        List<String> withC2 = List.of("-XX:TieredStopAtLevel=4", "--enable-native-access=ALL-UNNAMED");
        List<String> command = Program.java(withC2, org.openjdk.jcstress.Main.class, options.split(" "));
        String output = Program.run(Program.command(command).directory(folder.toFile()));
        int count = OwnershipStress.class.getClasses().length + QueueStress.class.getClasses().length;
        assertThat(PASSED.matcher(output).results().map(line -> line.group(1) + " " + line.group(2)))
                .as(output)
                .endsWith(count + " " + count);
    }
}
