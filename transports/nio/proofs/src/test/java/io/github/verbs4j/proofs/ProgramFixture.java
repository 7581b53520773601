package io.github.verbs4j.proofs;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.net.BindException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.extension.TestExecutionExceptionHandler;
import org.junit.jupiter.api.io.TempDir;

/** Starts JVMs in the test's folder, each with its own class path. A failure shows the end of what each has said. */
@OnRig(Rig.MODEL)
@Tag("one-path")
@Timeout(value = 10, unit = TimeUnit.MINUTES)
abstract class ProgramFixture {
    static final int MIB = 1 << 20;

    /** No options: a JVM that knows nothing of RDMA. */
    static final List<String> PLAIN = List.of();

    /** Keeps a loaded machine from falling back to TCP. */
    static final String LONG_WAIT = "wait=10s";

    static final List<String> AGENT = List.of(
            "-javaagent:" + Rig.root().resolve("transports/nio/target/verbs4j-agent.jar") + "=report," + LONG_WAIT);

    private static final int LINES_SHOWN = 40;
    private static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");

    /** A listener also takes a UDP port: the first of these, plus its TCP port modulo their number. */
    private static final int FIRST_UDP_PORT = 61_000;

    private static final int UDP_PORTS = 4536;

    /** Below the ports that Linux gives to clients, so that none takes a server's while it starts or restarts. */
    private static final int FIRST_PORT = 20_000;

    @TempDir
    Path folder;

    private final Map<Program, String> started = new LinkedHashMap<>();
    private int nextPort = new Random().nextInt(UDP_PORTS);

    @RegisterExtension
    final TestExecutionExceptionHandler showOutput = (context, failure) -> {
        started.forEach((program, name) -> {
            List<String> lines = program.output().lines().toList();
            System.out.println("--- " + name);
            lines.stream().skip(Math.max(0, lines.size() - LINES_SHOWN)).forEach(System.out::println);
        });
        throw failure;
    };

    @AfterEach
    void killWhatIsLeft() throws IOException {
        for (Program program : started.keySet()) {
            program.close();
        }
    }

    Program start(List<String> options, Software software, String main, Object... arguments) throws Exception {
        return start(options, software.classPath(), main, arguments);
    }

    Program start(List<String> options, String classPath, String main, Object... arguments) throws IOException {
        List<String> words = new ArrayList<>(List.of(
                jdkTool("java"), "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx512m"));
        words.add("-Djava.io.tmpdir=" + folder);
        if (System.getProperty("verbs4j.dataPath") instanceof String dataPath) {
            words.add("-Dverbs4j.dataPath=" + dataPath);
        }
        words.addAll(options);
        words.addAll(List.of("-cp", classPath, main));
        List.of(arguments).forEach(argument -> words.add(argument.toString()));
        Program program = Program.start(new ProcessBuilder(words).directory(folder.toFile()));
        started.put(program, main + " " + List.of(arguments));
        return program;
    }

    static String jdkTool(String name) {
        return Path.of(System.getProperty("java.home"), "bin", name).toString();
    }

    /** A port whose TCP and UDP sides are both free, and that shares neither with an earlier one of this test. */
    int freePort() throws IOException {
        for (int tries = 1; ; tries++) {
            int port = FIRST_PORT + nextPort++ % UDP_PORTS;
            try (ServerSocket _ = new ServerSocket(port, 1, LOOPBACK);
                    DatagramSocket _ = new DatagramSocket(FIRST_UDP_PORT + port % UDP_PORTS, LOOPBACK)) {
                return port;
            } catch (BindException taken) {
                if (tries == UDP_PORTS) {
                    throw taken;
                }
            }
        }
    }

    /** Writes bytes that cannot be compressed, and that differ for each name. The file appears all at once. */
    Path randomFile(String name, int size) throws IOException {
        byte[] bytes = new byte[size];
        new Random(name.hashCode()).nextBytes(bytes);
        return Files.move(Files.write(folder.resolve(name + ".part"), bytes), folder.resolve(name));
    }

    /** Unlike AssertJ's comparison of arrays, it does not print megabytes when it fails. */
    void assertHolds(String name, Path... parts) throws IOException {
        Path expected = Files.createTempFile(folder, "expected", "");
        for (Path part : parts) {
            Files.write(expected, Files.readAllBytes(part), StandardOpenOption.APPEND);
        }
        assertThat(Files.mismatch(folder.resolve(name), expected))
                .as("the first wrong byte of %s", name)
                .isEqualTo(-1);
    }
}
