package io.github.verbs4j.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.DefaultFileRegion;
import io.netty.channel.FileRegion;
import java.io.IOException;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileRegionTest extends ChannelFixture {
    private final byte[] bytes = random(8 << 20, 1);
    private Path file;
    private Channel near;
    private Recorder far;

    @BeforeEach
    void writeFileAndConnect(@TempDir Path scratch) throws Exception {
        file = Files.write(scratch.resolve("file"), bytes);
        near = connect(listen().localAddress()).channel;
        far = accept();
    }

    @Test
    void aFileIsReadInLargePieces() throws Exception {
        // Loading classes reads too.
        near.writeAndFlush(new DefaultFileRegion(file.toFile(), 0, 1000)).sync();
        assertThat(far.take(1000)).isEqualTo(Arrays.copyOf(bytes, 1000));

        FileRegion region = new DefaultFileRegion(file.toFile(), 7, bytes.length - 10);
        long before = readsOfTheEventLoop();
        near.writeAndFlush(region).sync();
        assertThat(readsOfTheEventLoop() - before).isBetween(1L, bytes.length / (16L << 10));
        assertThat(far.take(bytes.length - 10)).isEqualTo(Arrays.copyOfRange(bytes, 7, bytes.length - 3));
        assertThat(region.transferred()).isEqualTo(region.count());
        assertThat(region.refCnt()).isZero();
    }

    private long readsOfTheEventLoop() throws Exception {
        return result(near.eventLoop().submit(() -> Files.readAllLines(Path.of("/proc/thread-self/io")))).stream()
                .filter(line -> line.startsWith("syscr: "))
                .mapToLong(line -> Long.parseLong(line.substring("syscr: ".length())))
                .sum();
    }

    @Test
    void aRegionWithATransferOfItsOwnIsLeftToIt() throws Exception {
        AtomicLong seen = new AtomicLong();
        near.writeAndFlush(new DefaultFileRegion(file.toFile(), 0, 300_000) {
                    @Override
                    public long transferTo(WritableByteChannel target, long position) throws IOException {
                        long sent = super.transferTo(target, position);
                        seen.addAndGet(sent);
                        return sent;
                    }
                })
                .sync();
        assertThat(seen).hasValue(300_000);
        assertThat(far.take(300_000)).isEqualTo(Arrays.copyOf(bytes, 300_000));
    }

    @Test
    void aRegionBeyondTheEndOfItsFileFailsAndClosesTheChannel() throws Exception {
        near.write(Unpooled.wrappedBuffer(bytes, 0, 5));
        assertThat(near.writeAndFlush(new DefaultFileRegion(file.toFile(), bytes.length - 5, 6))
                        .await()
                        .cause())
                .isExactlyInstanceOf(IOException.class)
                .hasMessageContaining("has only " + bytes.length);
        assertThat(far.takeToTheEnd()).hasSize(10);
    }
}
