package io.github.verbs4j.tool;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.blocks.BlockServer;
import io.github.verbs4j.stream.RdmaServerChannel;
import io.github.verbs4j.stream.internal.Lease;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.io.DataOutputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@OnRig({Rig.MODEL, Rig.VM})
class ServeAndFetchTest {
    private static final byte[] BYTES = DeviceFixture.random(1_500_000, 1);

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
        server = Thread.ofPlatform().start(() -> Main.run(output, output, "serve", served.toString(), "-p", "0"));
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
        Invocation.of("fetch 192.0.2.1:x a").failWith(2, "HOST:PORT");
        Invocation.of("fetch 192.0.2.1:9 a -o " + copies).failWith(1, "Connection refused");
        Invocation.of("serve " + served.resolve("sub/data.bin")).failWith(1, "not a directory");
        assertThat(copies).isEmptyDirectory();
    }

    @Test
    @OnRig(Rig.MODEL)
    void aWrongChecksumLeavesTheOlderFileAlone() throws Exception {
        Path older = Files.writeString(copies.resolve("a"), "older");
        try (RdmaServerChannel listener = RdmaServerChannel.listen(Hosts.at(Hosts.ROCE, 0));
                BlockServer blocks = BlockServer.listen(Hosts.at(Hosts.ROCE, 0))) {
            port = "" + listener.localAddress().getPort();
            Future<Invocation> fetched = DeviceFixture.inBackground(() -> fetch("a"));
            try (DataOutputStream answer =
                    new DataOutputStream(listener.accept().outputStream())) {
                answer.writeUTF("");
                answer.writeShort(blocks.localAddress().getPort());
                answer.write(
                        blocks.export(served.resolve("sub/data.bin")).ticket().toBytes());
                answer.write(new byte[32]);
                DeviceFixture.result(fetched).failWith(1, "checksum is not the server's");
            }
        }
        assertThat(older).hasContent("older");
        assertThat(copies.toFile().list()).containsExactly("a");
    }
}
