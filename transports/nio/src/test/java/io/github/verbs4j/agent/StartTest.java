package io.github.verbs4j.agent;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Agent;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.logging.LogManager;
import org.junit.jupiter.api.Test;

/** Starts JVMs that have the agent's jar, and nothing else of verbs4j. */
class StartTest extends UnderAgent {
    private static Program start(List<String> flags, Class<?> main, String... arguments) throws IOException {
        List<String> words = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                Rig.root().resolve("transports/nio/target/test-classes").toString()));
        words.addAll(flags);
        words.add(main.getName());
        words.addAll(List.of(arguments));
        return Program.start(Program.command(words));
    }

    static final class OneByte {
        static void main() throws IOException {
            try (ServerSocket listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
                    Socket client = new Socket(listener.getInetAddress(), listener.getLocalPort());
                    Socket server = listener.accept()) {
                client.getOutputStream().write(7);
                System.out.println("read " + server.getInputStream().read());
            }
        }
    }

    /**
     * An application server takes {@code java.util.logging} over, which it can only do before anybody has used that.
     */
    public static final class OwnLogging extends LogManager {
        static final class Main {
            static void main() throws IOException {
                OneByte.main();
                System.setProperty("java.util.logging.manager", OwnLogging.class.getName());
                System.out.println(LogManager.getLogManager().getClass().getSimpleName());
            }
        }
    }

    @Test
    void itNeedsNoOtherFlagSaysOneLineAndLeavesLoggingAlone() throws Exception {
        List<String> flags = List.of(Agent.flag("wait=10s, report"), "--illegal-native-access=deny");
        assertThat(closeLater(start(flags, OwnLogging.Main.class))
                        .succeed()
                        .replace("%ib0", "")
                        .lines())
                .containsExactly(
                        "verbs4j: using RDMA at 192.0.2.1, 2001:db8:0:0:0:0:0:1 with peers that can,"
                                + " and TCP with the others",
                        "read 7",
                        "OwnLogging",
                        "verbs4j: 2 connections by RDMA sent 1 bytes and received 1; 0 by TCP {}");
    }

    @Test
    void withNoDeviceAndRdmaRequiredItPromisesNoTcp() throws Exception {
        ProcessBuilder offTheModel = Program.command(Program.java(List.of(Agent.flag("require")), OneByte.class));
        offTheModel.environment().remove("LD_PRELOAD");
        offTheModel.environment().put("SYSFS_PATH", "/nonexistent");
        Program program = closeLater(Program.start(offTheModel));
        assertThat(program.exitStatus()).isOne();
        assertThat(program.output()).startsWith("verbs4j: unable to use RDMA, which is required. No RDMA device");
    }

    @Test
    void withNoDeviceItSaysWhyAndUsesTcp() throws Exception {
        ProcessBuilder offTheModel = Program.command(Program.java(List.of(Agent.flag("report")), OneByte.class));
        offTheModel.environment().remove("LD_PRELOAD");
        offTheModel.environment().put("SYSFS_PATH", "/nonexistent");
        assertThat(Program.run(offTheModel))
                .startsWith("verbs4j: using TCP. No RDMA device was found.")
                .contains("read 7", "0 connections by RDMA", "2 by TCP {NO_DEVICE=2}");
    }

    @Test
    void aBadOptionStopsTheStart() throws Exception {
        Program program = closeLater(start(List.of(Agent.flag("port=80")), OneByte.class));
        assertThat(program.exitStatus()).isOne();
        assertThat(program.output().lines())
                .containsExactly("verbs4j: bad option of the agent: there is no option 'port'."
                        + " There are peers=, ports=, wait=, require and report.");
    }

    static final class NoSocket {
        static void main() throws IOException {
            try (Selector selector = Selector.open()) {
                selector.selectNow();
            }
            Thread.getAllStackTraces().keySet().forEach(thread -> System.out.println(thread.getName()));
            System.out.println(Files.readString(Path.of("/proc/self/maps")));
        }
    }

    @Test
    void aJvmThatOpensNoSocketOpensNoDeviceAndStartsNoThread() throws Exception {
        assertThat(closeLater(start(List.of(Agent.flag("")), NoSocket.class)).succeed())
                .contains("libnio.so")
                .doesNotContain("libibverbs", "librdmacm", "\nverbs4j");
    }

    /** Writes without waiting until the channel has taken nothing for a while, and ends. */
    static final class Writer {
        static void main(String[] arguments) throws Exception {
            SocketChannel channel =
                    SocketChannel.open(new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0])));
            channel.configureBlocking(false);
            ByteBuffer bytes = ByteBuffer.wrap(text());
            for (int refusals = 0; refusals < 20; ) {
                if (channel.write(bytes.limit(bytes.position() + 1000)) == 0) {
                    refusals++;
                    Thread.sleep(10);
                }
            }
            if (Boolean.parseBoolean(arguments[1])) {
                channel.close();
            }
            System.out.println("wrote " + bytes.position());
        }

        static byte[] text() {
            byte[] bytes = new byte[4 << 20];
            new Random(1).nextBytes(bytes);
            return bytes;
        }
    }

    @Test
    void whatANonBlockingWriteHasTakenArrivesAfterTheWriterHasGone() throws Exception {
        ServerSocket listener = closeLater(new ServerSocket(0, 0, Agent.RDMA_HOST));
        for (String closes : List.of("true", "false")) {
            long before = Agent.count("BytesReceived");
            String output = closeLater(
                            start(List.of(Agent.flag("wait=10s")), Writer.class, "" + listener.getLocalPort(), closes))
                    .succeed();
            int written = Integer.parseInt(output.replaceAll("(?s).*wrote (\\d+).*", "$1"));
            assertThat(written).isGreaterThan(128 << 10);
            assertThat(ByteBuffer.wrap(
                            closeLater(listener.accept()).getInputStream().readAllBytes()))
                    .isEqualTo(ByteBuffer.wrap(Writer.text(), 0, written));
            assertThat(Agent.count("BytesReceived") - before).isEqualTo(written);
        }
    }
}
