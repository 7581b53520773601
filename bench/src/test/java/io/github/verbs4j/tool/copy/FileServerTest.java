package io.github.verbs4j.tool.copy;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.blocks.BlockClient;
import io.github.verbs4j.blocks.BlockException;
import io.github.verbs4j.blocks.Ticket;
import io.github.verbs4j.stream.RdmaChannel;
import io.github.verbs4j.stream.RdmaServerChannel;
import io.github.verbs4j.stream.internal.Lease;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import io.github.verbs4j.tool.Main;
import io.github.verbs4j.tool.copy.Protocol.Offer;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real server, and clients that stop between the steps of a fetch. */
@OnRig(Rig.MODEL)
@Tag("one-path")
@Tag("no-qemu-user")
class FileServerTest {
    private static final long USUAL_LIMIT = 8 << 20;
    private static final byte[] BYTES = DeviceFixture.random(9_000_000, 1);

    @TempDir
    Path scratch;

    private final List<AutoCloseable> opened = new ArrayList<>();
    private Path file;
    private Token token;
    private InetSocketAddress address;

    @BeforeEach
    void makeFiles() throws IOException {
        file = Files.write(Files.createDirectory(scratch.resolve("served")).resolve("data"), BYTES);
        token = Token.read(Files.writeString(scratch.resolve("token"), "made+up/for+this/test"));
    }

    @AfterEach
    void stop() throws Exception {
        for (AutoCloseable resource : opened.reversed()) {
            resource.close();
        }
        DeviceFixture.eventually("the streams are freed", Lease::closeIfIdle);
    }

    private void serve() throws IOException {
        RdmaServerChannel listener = RdmaServerChannel.listen(Hosts.at(Hosts.ROCE, 0), FileServer.STREAM);
        address = listener.localAddress();
        FileServer server =
                new FileServer(ServedFolder.of(file.getParent()), token, new Capacity(USUAL_LIMIT), _ -> {}, _ -> {});
        Future<?> running = DeviceFixture.inBackground(() -> {
            server.run(listener);
            return server;
        });
        opened.add(() -> {
            listener.close();
            DeviceFixture.eventually("it stops", running::isDone);
        });
    }

    private RdmaChannel connect() throws IOException {
        RdmaChannel client = RdmaChannel.connect(address, FileServer.STREAM);
        opened.add(client);
        return client;
    }

    private static BlockClient connect(int port, byte[] credential) throws InterruptedException {
        return BlockClient.builder().credential(credential).connect(Hosts.at(Hosts.ROCE, port));
    }

    @Test
    void checksumIsOfTheFileAsItIsAfterTheLastPart() throws Exception {
        serve();
        RdmaChannel client = connect();
        Download.askForOffer(client, "data", null);
        Download.askForPart(client, BYTES.length - 1);
        FileTime before = Files.getLastModifiedTime(file);
        byte[] changed = DeviceFixture.random(BYTES.length, 2);
        Files.setLastModifiedTime(Files.write(file, changed), before);
        assertThat(Download.askForChecksum(client, BYTES.length))
                .isEqualTo(Checksum.newDigest().digest(changed));
    }

    @Test
    void fileThatGrowsMeanwhileIsRefused() throws Exception {
        serve();
        RdmaChannel client = connect();
        Download.askForOffer(client, "data", null);
        Program.shell("echo more >>" + file);
        assertThatThrownBy(() -> Download.askForChecksum(client, BYTES.length))
                .hasMessageContaining("changed while it was copied");
    }

    @Test
    void fileThatIsReplacedMeanwhileArrivesAsItWas() throws Exception {
        serve();
        RdmaChannel client = connect();
        Offer offer = Download.askForOffer(client, "data", null);
        Program.shell("cd " + file.getParent() + "; (umask 077; echo secret >new); mv new data");
        try (BlockClient blocks = connect(offer.port(), offer.credential())) {
            Ticket last = Download.askForPart(client, BYTES.length - 5);
            assertThat(BYTES).endsWith(blocks.fetch(last).get().segment().toArray(JAVA_BYTE));
        }
        assertThat(Download.askForChecksum(client, BYTES.length))
                .isEqualTo(Checksum.newDigest().digest(BYTES));
    }

    @Test
    void strangerCannotConnectToWhereAPrivateFileIsExported() throws Exception {
        Files.setPosixFilePermissions(
                Files.writeString(file.resolveSibling("private"), "secret"),
                PosixFilePermissions.fromString("rw-------"));
        serve();
        Offer holders = Download.askForOffer(connect(), "private", token);
        Offer strangers = Download.askForOffer(connect(), "data", null);
        for (byte[] credential : List.of(new byte[0], strangers.credential())) {
            assertThatThrownBy(() -> connect(holders.port(), credential))
                    .isInstanceOfSatisfying(
                            BlockException.class,
                            refusal -> assertThat(refusal.reason()).isEqualTo(BlockException.Reason.REJECTED));
        }
    }

    /** The tool, on a model that enforces the usual limit. */
    static final class UnderUsualLimit {
        static void main(String[] arguments) {
            Model.setLockedMemoryLimit(USUAL_LIMIT);
            Main.main(arguments);
        }
    }

    @Test
    @Tag("soak")
    void stalledClientsHoldUpNoOtherUnderTheUsualLimit() throws Exception {
        List<String> words = new ArrayList<>(List.of("prlimit", "--memlock=" + USUAL_LIMIT));
        words.addAll(Program.java(List.of(), UnderUsualLimit.class, "serve", "" + file.getParent(), "-p", "0"));
        Program server = Program.start(Program.command(words));
        opened.add(server);
        server.awaitOutput("Serving");
        address = Hosts.at(Hosts.ROCE, Integer.parseInt(server.output().strip().replaceAll("(?s).*:", "")));
        // These take every place, and stop with an offer or with a part exported.
        for (int i = 0; i < 16; i++) {
            RdmaChannel client = connect();
            Offer offer = Download.askForOffer(client, "data", null);
            if (i % 2 == 0) {
                opened.add(connect(offer.port(), offer.credential()));
                Download.askForPart(client, 0);
            }
        }
        assertThat(new DataInputStream(connect().inputStream()).readUTF()).isEqualTo(Protocol.BUSY);
        // These never say a word.
        for (int i = 0; i < 40; i++) {
            connect();
        }
        Path copy = scratch.resolve("copy");
        try (FileChannel target = FileChannel.open(copy, CREATE, READ, WRITE)) {
            DeviceFixture.result(
                    DeviceFixture.inBackground(() -> new Download(address, "data", null, target).run(_ -> {})));
        }
        assertThat(copy).hasBinaryContent(BYTES);
        assertThat(server.output()).doesNotContain("locked");
    }
}
