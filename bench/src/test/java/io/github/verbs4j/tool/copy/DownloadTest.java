package io.github.verbs4j.tool.copy;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.blocks.BlockServer;
import io.github.verbs4j.blocks.Export;
import io.github.verbs4j.stream.RdmaChannel;
import io.github.verbs4j.stream.RdmaServerChannel;
import io.github.verbs4j.stream.internal.Lease;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import io.github.verbs4j.tool.Main;
import io.github.verbs4j.tool.copy.Protocol.Offer;
import io.github.verbs4j.tool.copy.Protocol.Version;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code fetch}, against a server that each test plays step by step. */
@OnRig(Rig.MODEL)
class DownloadTest {
    private static final byte[] BYTES = DeviceFixture.random(1000, 1);

    @TempDir
    Path scratch;

    private final StringWriter said = new StringWriter();
    private RdmaServerChannel listener;
    private BlockServer blocks;
    private Export export;
    private Path target;
    private Future<Integer> status;
    private RdmaChannel client;
    private DataInputStream requests;

    @BeforeEach
    void startFetch() throws Exception {
        listener = RdmaServerChannel.listen(Hosts.at(Hosts.ROCE, 0));
        blocks = BlockServer.builder().admit((_, _) -> true).listen(Hosts.at(Hosts.ROCE, 0));
        export = blocks.export(Files.write(scratch.resolve("source"), BYTES));
        target = Files.writeString(scratch.resolve("target"), "older");
        String[] words = {"fetch", Addresses.format(listener.localAddress()), "a", "-o", target.toString()};
        status = DeviceFixture.inBackground(() -> Main.run(new PrintWriter(said), new PrintWriter(said), words));
    }

    @AfterEach
    void stop() throws InterruptedException {
        client.close();
        listener.close();
        blocks.close();
        DeviceFixture.eventually("the streams are freed", Lease::closeIfIdle);
        assertThat(scratch.toFile().list()).containsExactlyInAnyOrder("source", "target");
    }

    private void grant(Protocol.Message contents) throws IOException {
        Protocol.send(client, out -> out.writeUTF(Protocol.GRANTED));
        Protocol.send(client, contents);
    }

    private void offer(long modified) throws IOException {
        offer(new Version(BYTES.length, modified));
    }

    private void offer(Version version) throws IOException {
        client = listener.accept(DeviceFixture.PATIENCE);
        requests = new DataInputStream(client.inputStream());
        assertThat(requests.readUTF()).isEqualTo(Protocol.NAME);
        grant(out -> out.write(new byte[Protocol.SECRET_BYTES]));
        assertThat(requests.readUTF()).isEqualTo("a");
        assertThat(requests.readBoolean()).isFalse();
        grant(new Offer(version, 0, blocks.localAddress().getPort(), new byte[Protocol.SECRET_BYTES]));
    }

    /** Returns once the client has read the part, and has asked for what follows. */
    private void givePart(int start, int end) throws IOException {
        assertThat(requests.readLong()).isEqualTo(start);
        grant(out -> out.write(export.slice(start, end - start).toBytes()));
        assertThat(requests.readLong()).isEqualTo(end);
    }

    private void assertFails(String words) throws Exception {
        assertThat(DeviceFixture.result(status)).isEqualTo(1);
        assertThat(said.toString()).contains(words);
        assertThat(target).hasContent("older");
    }

    @Test
    void clientThatIsDroppedAndTurnedAwayGoesOnWhereItWas() throws Exception {
        offer(1);
        givePart(0, 400);
        client.close(Duration.ZERO);
        try (RdmaChannel turnedAway = listener.accept(DeviceFixture.PATIENCE)) {
            Protocol.send(turnedAway, out -> out.writeUTF(Protocol.BUSY));
        }
        offer(1);
        givePart(400, 1000);
        Protocol.send(client, out -> out.writeUTF(Protocol.WORKING));
        grant(out -> out.write(Checksum.newDigest().digest(BYTES)));
        assertThat(DeviceFixture.result(status)).as(said::toString).isZero();
        assertThat(said.toString()).contains("the server is busy");
        assertThat(target).hasBinaryContent(BYTES);
    }

    @Test
    void fileThatChangedBetweenTwoConnectionsIsRefused() throws Exception {
        offer(1);
        givePart(0, 400);
        client.close(Duration.ZERO);
        offer(2);
        assertFails("changed while it was copied");
    }

    @Test
    void wrongChecksumLeavesTheOlderFileAlone() throws Exception {
        offer(1);
        givePart(0, 1000);
        grant(out -> out.write(new byte[Checksum.BYTES]));
        assertFails("checksum is not the server's");
    }

    @Test
    void negativeSizeIsRefused() throws Exception {
        offer(new Version(-1, 1));
        assertFails("a size of -1 bytes");
    }

    @Test
    void partThatWouldNeverFinishTheFileIsRefused() throws Exception {
        offer(1);
        assertThat(requests.readLong()).isZero();
        grant(out -> out.write(export.slice(0, 0).toBytes()));
        assertFails("for the last 1000 bytes");
    }
}
