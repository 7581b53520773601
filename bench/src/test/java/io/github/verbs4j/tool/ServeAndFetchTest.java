package io.github.verbs4j.tool;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.stream.internal.Lease;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@OnRig({Rig.MODEL, Rig.VM})
@Tag("no-qemu-user")
class ServeAndFetchTest {
    private static final byte[] BYTES = DeviceFixture.random(1_500_000, 1);
    private static final String TOKEN = "made+up/for+this/test";
    private static final Set<PosixFilePermission> OWNER = PosixFilePermissions.fromString("rw-------");

    @TempDir
    Path scratch;

    private final StringWriter log = new StringWriter();
    private Path served;
    private Path copies;
    private Thread server;
    private String port;

    @BeforeEach
    void serve() throws Exception {
        served = Files.createDirectories(scratch.resolve("served/sub")).getParent();
        copies = Files.createDirectory(scratch.resolve("copies"));
        Files.write(served.resolve("sub/data.bin"), BYTES);
        PrintWriter output = new PrintWriter(log, true);
        Path token = Files.setPosixFilePermissions(Files.writeString(scratch.resolve("token"), TOKEN + "\n"), OWNER);
        String[] words = {"serve", served.toString(), "-p", "0", "--token-file", token.toString()};
        server = Thread.ofPlatform().start(() -> Main.run(output, output, words));
        DeviceFixture.eventually("it serves", () -> log.toString().contains("\n"));
        port = log.toString().strip().replaceAll(".*:", "");
    }

    @AfterEach
    void stop() throws InterruptedException {
        server.interrupt();
        server.join();
        DeviceFixture.eventually("the streams are freed", Lease::closeIfIdle);
    }

    private Invocation fetch(String name) {
        return Invocation.of("fetch 192.0.2.1:" + port + " " + name + " -o " + copies);
    }

    @Test
    void aFileArrivesOverEachTransportWithItsChecksum() throws Exception {
        String checksum =
                HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(BYTES));
        Path copy = copies.resolve("copy");
        for (String host : Hosts.ipv4()) {
            Files.writeString(copy, "an older file");
            assertThat(Invocation.of("fetch " + host + ":" + port + " /sub/data.bin -o " + copy)
                            .succeed())
                    .contains("1500000 bytes", checksum);
            assertThat(copy).hasBinaryContent(BYTES);
        }
        assertThat(copies.toFile().list()).containsExactly("copy");
    }

    @Test
    @OnRig(Rig.MODEL)
    void emptyFilesLinksWithinAndIpv6Work() throws Exception {
        Files.createFile(served.resolve("empty"));
        Files.createSymbolicLink(served.resolve("link"), Path.of("sub/data.bin"));
        fetch("empty").succeed();
        Invocation.of("fetch [2001:db8::1]:" + port + " link -o " + copies).succeed();
        assertThat(copies.resolve("empty")).isEmptyFile();
        assertThat(copies.resolve("link")).hasBinaryContent(BYTES);
    }

    @Test
    @OnRig(Rig.MODEL)
    void noNameOrLinkReachesOutsideAndNoFileIsLeft() throws Exception {
        Path secret = Files.writeString(scratch.resolve("served-secret"), "secret");
        Files.createSymbolicLink(served.resolve("out"), secret);
        Files.createSymbolicLink(served.resolve("up"), scratch);
        for (String name : List.of("../served-secret", secret.toString(), "out", "up/served-secret", "sub", "absent")) {
            fetch(name).failWith(1, "There is no file '" + name + "'");
        }
        fetch("a\033[2Jb").failWith(1, "'a?[2Jb'");
        assertThat(copies).isEmptyDirectory();
        assertThat(log.toString()).doesNotContain("\033");
    }

    @Test
    @OnRig(Rig.MODEL)
    void badTargetsAreNamedBeforeAnythingMoves() {
        String line = "fetch 192.0.2.1:" + port + " sub/data.bin -o ";
        Invocation.of(line + "/dev/null").failWith(1, "not a regular file");
        Invocation.of(line + copies.resolve("no/such")).failWith(1, "directory is missing");
        fetch("sub/").failWith(2, "does not end in the name of a file");
        Invocation.of(line + copies + "/new/").failWith(2, "ends in a slash");
        Invocation.of("fetch 192.0.2.1:x a").failWith(2, "HOST:PORT");
        Invocation.of("fetch 192.0.2.1:9 a -o " + copies).failWith(1, "Connection refused");
        Invocation.of("serve " + served.resolve("sub/data.bin")).failWith(1, "not a directory");
        assertThat(copies).isEmptyDirectory();
    }

    @Test
    @OnRig(Rig.MODEL)
    void aPrivateFileNeedsTheTokenAndStaysPrivate() throws Exception {
        Files.setPosixFilePermissions(served.resolve("sub/data.bin"), OWNER);
        fetch("sub/data.bin").failWith(1, "private and needs --token-file");
        Path other = Files.writeString(scratch.resolve("other"), TOKEN + "x");
        fetch("sub/data.bin --token-file " + other).failWith(1, "not the one that this server has");
        assertThat(copies).isEmptyDirectory();

        Path fromWindows = Files.writeString(other, "\ufeff" + TOKEN + " \r\n");
        fetch("sub/data.bin --token-file " + fromWindows).succeed();
        assertThat(copies.resolve("data.bin")).hasBinaryContent(BYTES);
        assertThat(Files.getPosixFilePermissions(copies.resolve("data.bin"))).isEqualTo(OWNER);
    }

    @Test
    @OnRig(Rig.MODEL)
    void aTokenThatIsNoSecretOrNoTokenIsRefused() throws Exception {
        Path file = scratch.resolve("other");
        for (String text : List.of("", "short", TOKEN + "\n" + TOKEN, TOKEN.repeat(1000))) {
            Invocation.of("serve " + served + " --token-file " + Files.writeString(file, text))
                    .failWith(1, "is no token");
        }
        Files.setPosixFilePermissions(Files.writeString(file, TOKEN), PosixFilePermissions.fromString("rw-r--r--"));
        Invocation.of("serve " + served + " --token-file " + file).failWith(1, "chmod o-r");
    }

    @Test
    @OnRig(Rig.MODEL)
    void namesAreTakenAsGiven() throws Exception {
        Files.writeString(served.resolve("a"), "another file");
        for (String name : List.of("a ", " a", "a\r", " ")) {
            Files.writeString(served.resolve(name), name);
            Invocation.ofWords("fetch", "192.0.2.1:" + port + "\r", name, "-o", copies.toString())
                    .succeed();
            assertThat(Files.readString(copies.resolve(name))).isEqualTo(name);
        }
        assertThat(copies.resolve("a")).doesNotExist();
    }
}
