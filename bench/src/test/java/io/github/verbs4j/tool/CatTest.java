package io.github.verbs4j.tool;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.stream.RdmaServerChannel;
import io.github.verbs4j.stream.internal.Lease;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@OnRig(Rig.MODEL)
@Tag("soak")
@Tag("one-path")
class CatTest {
    @TempDir
    Path scratch;

    private Process cat(String name, String... arguments) throws IOException {
        String[] words = Stream.concat(Stream.of("cat"), Stream.of(arguments)).toArray(String[]::new);
        return Program.command(Program.java(List.of(), Main.class, words))
                .redirectInput(scratch.resolve(name + ".in").toFile())
                .redirectOutput(scratch.resolve(name + ".out").toFile())
                .start();
    }

    private static String portOf(Process listener) throws IOException {
        return listener.errorReader().readLine().replaceAll(".*:", "");
    }

    @Test
    void twoCatsSwapTheirInputsAndExitWhenBothHaveEnded() throws Exception {
        byte[] up = DeviceFixture.random(3_000_000, 1);
        byte[] down = DeviceFixture.random(10, 2);
        Files.write(scratch.resolve("client.in"), up);
        Files.write(scratch.resolve("server.in"), down);
        Process server = cat("server", "-l", "::", "0");
        try {
            assertThat(cat("client", "[2001:db8::1]", portOf(server)).waitFor()).isZero();
            assertThat(server.waitFor()).isZero();
        } finally {
            server.destroyForcibly();
        }
        assertThat(scratch.resolve("server.out")).hasBinaryContent(up);
        assertThat(scratch.resolve("client.out")).hasBinaryContent(down);
    }

    @Test
    void aPeerThatDiesIsAFailureEvenWhileTheInputIsSilent() throws Exception {
        Process server = Program.command(Program.java(List.of(), Main.class, "cat", "-l", "192.0.2.1", "0"))
                .start();
        try {
            Files.createSymbolicLink(scratch.resolve("client.in"), Path.of("/dev/zero"));
            Process client = cat("client", "192.0.2.1", portOf(server));
            assertThat(server.getInputStream().read()).isZero();
            client.destroyForcibly();
            server.getInputStream().transferTo(OutputStream.nullOutputStream());
            assertThat(server.waitFor()).isEqualTo(1);
            assertThat(server.errorReader().readLine()).startsWith("verbs4j: Connection ");
        } finally {
            server.destroyForcibly();
        }
    }

    @Test
    void aSenderThatIsStoppedByASignalDoesNotPassForOneThatHasEnded() throws Exception {
        Files.createFile(scratch.resolve("server.in"));
        Process server = cat("server", "-l", "192.0.2.1", "0");
        Process client = Program.command(Program.java(List.of(), Main.class, "cat", "192.0.2.1", portOf(server)))
                .start();
        try {
            client.getOutputStream().write('a');
            client.getOutputStream().flush();
            DeviceFixture.eventually(
                    "it has come", () -> scratch.resolve("server.out").toFile().length() == 1);
            // The process's own destroy would also end its input.
            client.toHandle().destroy();
            assertThat(server.waitFor()).isEqualTo(1);
        } finally {
            client.destroyForcibly();
            server.destroyForcibly();
        }
    }

    @Test
    void inputThatComesAfterThePeerHasClosedIsAFailure() throws Exception {
        try (RdmaServerChannel listener = RdmaServerChannel.listen(Hosts.at(Hosts.ROCE, 0))) {
            String port = "" + listener.localAddress().getPort();
            Process client = Program.command(Program.java(List.of(), Main.class, "cat", Hosts.ROCE, port))
                    .start();
            try (OutputStream input = client.getOutputStream()) {
                assertThat(listener.accept().close(DeviceFixture.PATIENCE)).isTrue();
                input.write('a');
            }
            assertThat(client.waitFor()).isEqualTo(1);
        }
        DeviceFixture.eventually("the device is closed", Lease::closeIfIdle);
    }

    @Test
    void badAddressesAreNamed() throws InterruptedException {
        Invocation.of("cat 192.0.2.1 9").failWith(1, "Connection refused");
        Invocation.of("cat -l 127.0.0.1 9").failWith(1, "loopback");
        Invocation.of("cat 192.0.2.1 70000").failWith(2, "A port is from 0 to 65535");
        Invocation.of("cat 192.0.2.1").failWith(2, "PORT");
        DeviceFixture.eventually("the device is closed", Lease::closeIfIdle);
    }
}
