package io.github.verbs4j.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ExamplesTest {
    private interface Main {
        void run(String[] arguments) throws Exception;
    }

    private static String output(Main main, String... arguments) throws Exception {
        PrintStream original = System.out;
        ByteArrayOutputStream output = new ByteArrayOutputStream();
        System.setOut(new PrintStream(output, true, StandardCharsets.UTF_8));
        try {
            main.run(arguments);
        } finally {
            System.setOut(original);
        }
        return output.toString(StandardCharsets.UTF_8);
    }

    @Test
    @OnRig
    void smallExamplesRun() throws Exception {
        assertThat(output(FirstWrite::main, Rig.deviceName())).contains("Hello, RDMA\n");
        assertThat(output(Batching::main, Rig.deviceName())).contains("All blocks arrived");
        assertThat(output(SpreadDatagrams::main, Rig.deviceName())).contains("All 16 datagrams arrived", "Queue 3: ");
    }

    @Test
    @OnRig(
            value = {Rig.MODEL, Rig.VM},
            mainVmOnly = true)
    void aThousandBlocksAreShuffledBetweenTwoProcesses() throws Exception {
        try (Program mapper = shuffle("map")) {
            mapper.awaitOutput("Mapped");
            try (Program reducer = shuffle("reduce")) {
                assertThat(reducer.exitStatus()).as(reducer::output).isZero();
                assertThat(reducer.output()).contains("The sum is " + 999 * 1000 / 2);
            }
            assertThat(mapper.exitStatus()).as(mapper::output).isZero();
            assertThat(mapper.output()).contains("The reducer has finished");
        }
    }

    private static Program shuffle(String role) throws IOException {
        return Program.start(Program.command(Program.java(List.of(), Shuffle.class, role, Hosts.ROCE, "7600")));
    }

    @Test
    void javaInTheManualIsFromTheExamples() throws IOException {
        String examples = squeezed(read(Rig.root().resolve("examples/src/main"), ".java")
                + read(Rig.root().resolve("examples/outside/src"), ".java")
                + read(Rig.root().resolve("transports/nio/proofs/src/test/programs"), ".java"));
        String manual = Files.readString(Rig.root().resolve("README.md"))
                + read(Rig.root().resolve("docs"), ".md");
        List<String> blocks = Pattern.compile("(?s)```java\n(.*?)```")
                .matcher(manual)
                .results()
                .map(block -> block.group(1))
                .toList();
        assertThat(blocks).isNotEmpty().allMatch(block -> examples.contains(squeezed(block)));
    }

    private static String read(Path folder, String ending) throws IOException {
        StringBuilder text = new StringBuilder();
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file :
                    files.filter(path -> path.toString().endsWith(ending)).toList()) {
                text.append(Files.readString(file));
            }
        }
        return text.toString();
    }

    private static String squeezed(String code) {
        return code.replaceAll("\\s", "");
    }
}
