package io.github.verbs4j.blocks;

import static io.github.verbs4j.testing.Hosts.at;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** A server and a client, each with a context of its own. */
@OnRig({Rig.MODEL, Rig.VM})
abstract class BlockFixture extends DeviceFixture {
    /** Patient enough for a peer under emulation. */
    static final CmOptions OPTIONS = CmOptions.defaults().withAckTimeout(Duration.ofMillis(500));

    BlockServer server;
    BlockClient client;

    @TempDir
    Path scratch;

    private final Deque<AutoCloseable> opened = new ConcurrentLinkedDeque<>();

    static List<String> transports() {
        return Hosts.ipv4();
    }

    static BlockClientBuilder patient() {
        return BlockClient.builder().peerTimeout(PATIENCE).options(OPTIONS);
    }

    <T extends AutoCloseable> T closeLater(T resource) {
        opened.push(resource);
        return resource;
    }

    @AfterEach
    void closeAll() throws Exception {
        for (AutoCloseable each : opened) {
            each.close();
        }
    }

    void start() throws InterruptedException {
        start(Hosts.ROCE, patient());
    }

    void start(String host, BlockClientBuilder builder) throws InterruptedException {
        server = closeLater(BlockServer.listen(at(host, 0)));
        client = closeLater(builder.connect(server.localAddress()));
    }

    MemoryRegion served(byte[] bytes) {
        MemoryRegion region = server.domain().allocate(bytes.length, Access.REMOTE_READ, Access.REMOTE_WRITE);
        region.copyIn(0, MemorySegment.ofArray(bytes));
        return region;
    }

    Path file(byte[] bytes) throws IOException {
        return Files.write(Files.createTempFile(scratch, "block", ""), bytes);
    }

    static byte[] bytes(Future<Block> fetch) throws Exception {
        try (Block block = result(fetch)) {
            return block.segment().toArray(JAVA_BYTE);
        }
    }

    /** Asserts that two large arrays are equal, without printing them. */
    static void assertSame(byte[] actual, byte[] expected) {
        assertThat(Arrays.mismatch(actual, expected)).as("the first wrong byte").isEqualTo(-1);
    }

    static BlockException failure(Future<?> transfer, BlockException.Reason reason) {
        Throwable thrown = catchThrowable(() -> result(transfer));
        assertThat(thrown).hasCauseInstanceOf(BlockException.class);
        BlockException failure = (BlockException) thrown.getCause();
        assertThat(failure.reason()).as(failure::toString).isEqualTo(reason);
        return failure;
    }
}
