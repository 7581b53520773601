package io.github.verbs4j.netty;

import static io.netty.channel.ChannelOption.SO_RCVBUF;
import static io.netty.channel.ChannelOption.SO_SNDBUF;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.HotSpotDiagnosticMXBean;
import io.github.verbs4j.testing.Descriptors;
import io.github.verbs4j.testing.Model;
import io.netty.buffer.Unpooled;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.net.SocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("soak")
@Tag("one-path")
class IdleConnectionsTest extends ChannelFixture {
    private static final int CONNECTIONS = 1000;
    private static final int BUFFER = 4096;
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    /** The accepted ends are on one event loop, and the connecting ends on another. */
    @Test
    void aThousandTakeNoCpuNoThreadAndOneDescriptorEach(@TempDir Path scratch) throws Exception {
        server.option(SO_RCVBUF, BUFFER).option(SO_SNDBUF, BUFFER);
        client.option(SO_RCVBUF, BUFFER).option(SO_SNDBUF, BUFFER);
        SocketAddress address = listen().localAddress();
        long threadsBefore = threads(scratch.resolve("before"));
        int descriptorsBefore = Descriptors.targets().size();
        long pinnedBefore = Model.pinnedBytes();

        List<Recorder[]> pairs = new ArrayList<>();
        for (int i = 0; i < CONNECTIONS; i++) {
            pairs.add(new Recorder[] {connect(address), accept()});
        }
        assertCarries(pairs.getFirst()[0], pairs.getFirst()[1], 10);

        assertThat(threads(scratch.resolve("after")) - threadsBefore).isLessThan(CONNECTIONS / 10);
        assertThat(Descriptors.targets().size() - descriptorsBefore).isLessThan(2 * CONNECTIONS + 100);
        // The buffers and the page of their tables.
        assertThat((Model.pinnedBytes() - pinnedBefore) / (2 * CONNECTIONS)).isEqualTo(3L * BUFFER);
        assertThat(quietestCpuIn(Duration.ofMillis(300))).isLessThan(Duration.ofMillis(3));

        for (Recorder[] pair : pairs) {
            pair[1].channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[] {7}));
        }
        for (Recorder[] pair : pairs) {
            assertThat(pair[0].take(1)).containsExactly(7);
        }
    }

    /** Virtual ones too, which only a dump shows. */
    private static long threads(Path dump) throws Exception {
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                .dumpThreads(dump.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
        return Pattern.compile("(?m)^#\\d+ ")
                .matcher(Files.readString(dump))
                .results()
                .count();
    }

    /** What all the other Java threads use, in the best of three spans, since earlier work may still be ending. */
    private static Duration quietestCpuIn(Duration span) throws InterruptedException {
        long self = Thread.currentThread().threadId();
        long[] others = Arrays.stream(THREADS.getAllThreadIds())
                .filter(id -> id != self)
                .toArray();
        long least = Long.MAX_VALUE;
        for (int i = 0; i < 3; i++) {
            long[] before = Arrays.stream(others).map(THREADS::getThreadCpuTime).toArray();
            Thread.sleep(span);
            long used = 0;
            for (int t = 0; t < others.length; t++) {
                used += Math.max(0, THREADS.getThreadCpuTime(others[t]) - before[t]);
            }
            least = Math.min(least, used);
        }
        return Duration.ofNanos(least);
    }
}
