package io.github.verbs4j.netty;

import io.github.verbs4j.testing.Rig;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@link RandomCalls}. {@code verbs4j.firstSeed} chooses other programs, and {@code verbs4j.programs} more. */
@Tag("one-path")
class NioComparisonTest extends ChannelFixture {
    private static final long FIRST_SEED = Long.getLong("verbs4j.firstSeed", 0);
    private static final int PROGRAMS = Integer.getInteger("verbs4j.programs", Rig.isThorough() ? 2000 : 150);

    @Test
    void theSameCallsHaveTheSameOutcomesAsOnNio(@TempDir Path scratch) throws Exception {
        Path file = Files.write(scratch.resolve("text"), RandomCalls.TEXT);
        InetSocketAddress loopback = new InetSocketAddress("127.0.0.1", 0);
        try (SteppedLoop nioLoop = new SteppedLoop(NioIoHandler.newFactory());
                SteppedLoop rdmaLoop = new SteppedLoop(RdmaIoHandler.newFactory())) {
            for (long seed = FIRST_SEED; seed < FIRST_SEED + PROGRAMS; seed++) {
                try (ComparedConnection nio = new ComparedConnection(
                                nioLoop, loopback, NioServerSocketChannel.class, NioSocketChannel::new);
                        ComparedConnection rdma = new ComparedConnection(
                                rdmaLoop, Loops.ANY_PORT, RdmaServerSocketChannel.class, RdmaSocketChannel::new)) {
                    new RandomCalls(nio, rdma, file, seed).run();
                }
            }
        }
    }
}
