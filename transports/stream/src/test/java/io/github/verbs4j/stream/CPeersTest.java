package io.github.verbs4j.stream;

import static io.github.verbs4j.testing.Hosts.at;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.testing.Program;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.channels.ReadableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The peers are rdma-core's programs, and curl. The parameter {@code verbs4j.streamMiB} sizes rcopy's files. */
@Tag("soak")
class CPeersTest extends StreamFixture {
    private static final AtomicInteger PORTS = new AtomicInteger(17_470);

    // rstream's run, after 16 bytes each way: so many rounds of so many transfers each way.
    private static final int ROUNDS = 2;
    private static final int TRANSFERS = 400;
    private static final int TRANSFER_BYTES = 333;

    // rcopy's commands.
    private static final int OPEN = 1;
    private static final int CLOSE = 2;
    private static final int WRITE = 3;
    private static final int RESPONSE = 0x80;

    @TempDir
    Path scratch;

    private long fileBytes;

    @RegisterExtension
    final BeforeEachCallback sizing = test -> fileBytes =
            test.getConfigurationParameter("verbs4j.streamMiB", Long::valueOf).orElse(2L) << 20;

    private Program start(String line) throws IOException {
        return closeLater(Program.start(line.split(" ")));
    }

    private static String rstream(int port) {
        return "rstream -T v -I " + ROUNDS + " -C " + TRANSFERS + " -S " + TRANSFER_BYTES + " -p " + port;
    }

    @ParameterizedTest
    @MethodSource("hosts")
    void rstreamAsClient(String host) throws Exception {
        RdmaServerChannel listener = listen(host, OPTIONS);
        Program client = start(rstream(listener.localAddress().getPort()) + " -s " + host);
        playRstream(patient(listener.accept(PATIENCE)), false);
        assertThat(client.succeed()).contains("custom").doesNotContain("failed");
    }

    @ParameterizedTest
    @MethodSource("hosts")
    void rstreamAsServer(String host) throws Exception {
        int port = PORTS.incrementAndGet();
        Program server = start(rstream(port) + " -b " + host);
        playRstream(connectOnceListening(at(host, port)), true);
        assertThat(server.succeed()).contains("custom").doesNotContain("failed");
    }

    /** With {@code -T v} each direction's bytes count up, and rstream checks those that it gets. */
    private static void playRstream(RdmaChannel channel, boolean first) throws IOException {
        int position = 0;
        for (int round = 0; round <= ROUNDS; round++) {
            byte[] bytes = new byte[round == 0 ? 16 : TRANSFERS * TRANSFER_BYTES];
            for (int i = 0; i < bytes.length; i++) {
                bytes[i] = (byte) position++;
            }
            for (boolean sends : new boolean[] {first, !first}) {
                for (int at = 0; sends && at < bytes.length; at += 100) {
                    channel.write(ByteBuffer.wrap(bytes, at, Math.min(100, bytes.length - at)));
                }
                if (!sends) {
                    assertThat(channel.inputStream().readNBytes(bytes.length)).isEqualTo(bytes);
                }
            }
        }
        assertThat(channel.inputStream().read()).isEqualTo(-1);
    }

    @ParameterizedTest
    @MethodSource("transports")
    void aKilledPeerResetsTheConnection(String host) throws Exception {
        RdmaServerChannel listener = listen(host, OPTIONS);
        Program peer = start(rstream(listener.localAddress().getPort()) + " -s " + host);
        InputStream input = patient(listener.accept(PATIENCE)).inputStream();
        assertThat(input.readNBytes(16)).hasSize(16);
        Future<Integer> read = blocked(input::read);
        peer.kill();
        assertThatThrownBy(() -> result(read))
                .cause()
                .isExactlyInstanceOf(SocketException.class)
                .hasMessageStartingWith("Connection reset");
    }

    @ParameterizedTest
    @MethodSource("transports")
    void rcopySendsAFile(String host) throws Exception {
        Path file = randomFile();
        RdmaServerChannel listener = listen(host, OPTIONS);
        Program client = start("rcopy " + file + " " + host + ":copy -p "
                + listener.localAddress().getPort());
        RdmaChannel channel = patient(listener.accept(PATIENCE));
        assertThat(new String(take(channel, OPEN).array(), UTF_8)).startsWith("copy\0");
        give(channel, OPEN | RESPONSE, new byte[0]);
        assertThat(take(channel, WRITE).getLong()).isEqualTo(fileBytes);
        assertThat(checksum(channel)).isEqualTo(checksum(FileChannel.open(file)));
        give(channel, WRITE | RESPONSE, new byte[0]);
        take(channel, CLOSE);
        give(channel, CLOSE | RESPONSE, new byte[0]);
        assertThat(client.succeed()).contains(fileBytes + " bytes in");
    }

    @ParameterizedTest
    @MethodSource("transports")
    void rcopyReceivesAFile(String host) throws Exception {
        Path file = randomFile();
        Path copy = Files.createFile(scratch.resolve("copy"));
        int port = PORTS.incrementAndGet();
        start("rcopy -p " + port);
        RdmaChannel channel = connectOnceListening(at(host, port));
        give(channel, OPEN, (copy + "\0").getBytes(UTF_8));
        take(channel, OPEN | RESPONSE);
        give(channel, WRITE, nativeBytes(8).putLong(fileBytes).array());
        Files.copy(file, channel.outputStream());
        take(channel, WRITE | RESPONSE);
        give(channel, CLOSE, new byte[0]);
        take(channel, CLOSE | RESPONSE);
        assertThat(checksum(FileChannel.open(copy))).isEqualTo(checksum(FileChannel.open(file)));
    }

    /** rcopy's header has a version, a command, the whole length in 2 bytes, a status in 4, and 8 more. */
    private static void give(RdmaChannel channel, int command, byte[] body) throws IOException {
        ByteBuffer header = nativeBytes(16).put(1, (byte) command).putShort(2, (short) (16 + body.length));
        channel.write(new ByteBuffer[] {header, ByteBuffer.wrap(body)});
    }

    private static ByteBuffer take(RdmaChannel channel, int command) throws IOException {
        ByteBuffer header = nativeBytes(16).put(channel.inputStream().readNBytes(16));
        assertThat(header.get(1)).isEqualTo((byte) command);
        assertThat(command < RESPONSE || header.getInt(4) == 0).as("success").isTrue();
        int length = header.getShort(2) - 16;
        return nativeBytes(length).put(channel.inputStream().readNBytes(length)).flip();
    }

    private static ByteBuffer nativeBytes(int size) {
        return ByteBuffer.allocate(size).order(ByteOrder.nativeOrder());
    }

    /** Each MiB differs from the others, though it is not made anew. */
    private Path randomFile() throws IOException {
        Path file = scratch.resolve("original");
        byte[] bytes = random(2 << 20, 1);
        try (OutputStream output = Files.newOutputStream(file)) {
            for (int mib = 0; mib < fileBytes >> 20; mib++) {
                output.write(bytes, 7 * mib, 1 << 20);
            }
        }
        return file;
    }

    /** Of a file's worth of bytes. It closes a file. */
    private long checksum(ReadableByteChannel source) throws IOException {
        CRC32C sum = new CRC32C();
        ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 20);
        for (long left = fileBytes; left > 0; left -= buffer.limit()) {
            assertThat(source.read(buffer.clear().limit((int) Math.min(left, 1 << 20))))
                    .isPositive();
            sum.update(buffer.flip());
        }
        if (source instanceof FileChannel) {
            source.close();
        }
        return sum.getValue();
    }

    @ParameterizedTest
    @MethodSource("transports")
    void curlUnderLibrspreloadFetchesAPage(String host) throws Exception {
        RdmaServerChannel listener = listen(host, OPTIONS);
        Path page = scratch.resolve("page");
        String url = "http://" + host + ":" + listener.localAddress().getPort() + "/page";
        ProcessBuilder curl = Program.command(List.of("curl", "-sS", "--noproxy", "*", "-o", page.toString(), url));
        // The model is preloaded too.
        curl.environment().merge("LD_PRELOAD", preloadLibrary(), (model, own) -> own + " " + model);
        Program client = closeLater(Program.start(curl));
        byte[] body = random(300_000, 1);
        try (RdmaChannel channel = patient(listener.accept(PATIENCE))) {
            assertThat(new String(channel.inputStream().readNBytes(18), UTF_8)).isEqualTo("GET /page HTTP/1.1");
            channel.outputStream().write("HTTP/1.1 200 OK\r\nContent-Length: 300000\r\n\r\n".getBytes(UTF_8));
            channel.outputStream().write(body);
            client.succeed();
        }
        assertThat(page).hasBinaryContent(body);
    }

    private static String preloadLibrary() throws Exception {
        return Program.shell("ls /usr/lib*/rsocket/librspreload.so /usr/lib/*/rsocket/librspreload.so 2>&- | head -n 1")
                .strip();
    }
}
