package io.github.verbs4j.agent;

import static io.github.verbs4j.testing.DeviceFixture.PATIENCE;
import static io.github.verbs4j.testing.DeviceFixture.random;
import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Agent;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;

/**
 * Gives the same seeded calls to non-blocking channels and their selector on RDMA and on TCP, and compares outcomes.
 */
class ChannelsLikeTcpTest extends UnderAgent {
    private static final int PROGRAMS = Integer.getInteger("verbs4j.programs", Rig.isThorough() ? 2000 : 100);
    private static final int CALLS = 40;

    /** So few bytes are unread at a time that TCP takes every write whole. */
    private static final int MOST_UNREAD = 40_000;

    private static final byte[] TEXT = random(MOST_UNREAD, 1);

    private interface Call {
        Object on(Side side, SocketChannel channel) throws Exception;
    }

    /** One transport's two ends, with one selector for both. */
    private record Side(List<SocketChannel> ends, Selector selector) implements AutoCloseable {
        static Side of(Ends ends) throws IOException {
            Side side = new Side(List.of(ends.client(), ends.server()), Selector.open());
            for (SocketChannel end : side.ends) {
                end.configureBlocking(false);
            }
            return side;
        }

        /** What is ready of each end. */
        List<Integer> selectNow() throws IOException {
            Integer[] ready = {0, 0};
            selector.selectNow(key -> ready[ends.indexOf(key.channel())] = key.readyOps());
            return List.of(ready);
        }

        @Override
        public void close() throws IOException {
            selector.close();
            ends.getFirst().close();
            ends.getLast().close();
        }
    }

    private final List<String> history = new ArrayList<>();
    private final int[] unread = new int[2];
    private Random random;
    private Side tcp;
    private Side rdma;

    @Test
    void randomCallsHaveTheSameOutcomes() throws Exception {
        ServerSocketChannel tcpListener = listen(Agent.TCP_HOST);
        ServerSocketChannel rdmaListener = listen(Agent.RDMA_HOST);
        long before = Agent.count("RdmaConnections");
        long firstSeed = Long.getLong("verbs4j.firstSeed", 0);
        for (long seed = firstSeed; seed < firstSeed + PROGRAMS; seed++) {
            random = new Random(seed);
            history.clear();
            history.add("seed " + seed);
            Arrays.fill(unread, 0);
            try (Side _ = tcp = Side.of(connect(tcpListener));
                    Side _ = rdma = Side.of(connect(rdmaListener))) {
                for (int call = 0; call < CALLS; call++) {
                    step(random.nextInt(2));
                    compareReadiness();
                }
            }
        }
        assertThat(Agent.count("RdmaConnections") - before).isEqualTo(2L * PROGRAMS);
    }

    private void step(int end) throws Exception {
        int choice = random.nextInt(100);
        boolean peerIsOpen = tcp.ends.get(1 - end).isOpen();
        int operations = random.nextInt(4) == 0
                ? 0
                : List.of(OP_READ, OP_WRITE, OP_READ | OP_WRITE).get(random.nextInt(3));
        if (choice < 30 && peerIsOpen) {
            write(end);
        } else if (choice < 60) {
            read(end);
        } else if (choice < 82) {
            compare(
                    "register " + operations,
                    end,
                    (side, channel) ->
                            channel.register(side.selector, operations).interestOps());
        } else if (choice < 88) {
            compare("cancel", end, (side, channel) -> {
                SelectionKey key = channel.keyFor(side.selector);
                if (key != null) {
                    key.cancel();
                }
                return channel.isRegistered();
            });
        } else if (choice < 92 && peerIsOpen) {
            compare(
                    "shutdownOutput",
                    end,
                    (_, channel) -> channel.shutdownOutput().isConnected());
        } else if (choice < 95 && unread[end] == 0) {
            // With bytes unread it would be a reset, which TCP reports to one call alone.
            compare("close", end, (_, channel) -> {
                channel.close();
                return channel.isOpen();
            });
        } else {
            compare(
                    "state",
                    end,
                    (side, channel) -> List.of(
                            channel.isConnected(),
                            channel.finishConnect(),
                            channel.socket().isOutputShutdown(),
                            channel.getLocalAddress()
                                    .equals(side.ends.get(1 - end).socket().getRemoteSocketAddress())));
        }
    }

    /** Up to three buffers, direct or not, of {@code size} bytes in all. */
    private static ByteBuffer[] buffers(int size, long seed) {
        Random shape = new Random(seed);
        ByteBuffer[] buffers = new ByteBuffer[1 + shape.nextInt(3)];
        for (int i = 0, left = size; i < buffers.length; i++) {
            int part = i == buffers.length - 1 ? left : shape.nextInt(left + 1);
            buffers[i] = shape.nextBoolean() ? ByteBuffer.allocate(part) : ByteBuffer.allocateDirect(part);
            left -= part;
        }
        return buffers;
    }

    private void write(int end) throws Exception {
        int size = Math.min(random.nextInt(1 << random.nextInt(17)), MOST_UNREAD - unread[1 - end]);
        long seed = random.nextLong();
        String outcome = compare("write " + size, end, (_, channel) -> {
            ByteBuffer[] sources = buffers(size, seed);
            for (ByteBuffer source : sources) {
                source.put(0, TEXT, TEXT.length - source.capacity(), source.capacity());
            }
            return sources.length == 1 ? channel.write(sources[0]) : channel.write(sources);
        });
        unread[1 - end] += outcome.equals(Integer.toString(size)) ? size : 0;
    }

    private void read(int end) throws Exception {
        awaitArrival(end);
        int size = random.nextInt(1 << random.nextInt(17));
        long seed = random.nextLong();
        String outcome = compare("read " + size, end, (_, channel) -> {
            ByteBuffer[] targets = buffers(size, seed);
            long count = targets.length == 1 ? channel.read(targets[0]) : channel.read(targets);
            return count + " "
                    + Arrays.stream(targets)
                            .map(target -> target.flip().hashCode())
                            .toList();
        });
        unread[end] -= Character.isDigit(outcome.charAt(0)) ? Integer.parseInt(outcome.split(" ")[0]) : 0;
    }

    /** Waits, in a second selector, for all that the peer has written, and for its end if it has shut down. */
    private void awaitArrival(int end) throws Exception {
        SocketChannel peer = tcp.ends.get(1 - end);
        boolean hasEnded = !peer.isOpen() || peer.socket().isOutputShutdown();
        for (Side side : List.of(tcp, rdma)) {
            SocketChannel channel = side.ends.get(end);
            if (channel.isOpen() && (unread[end] > 0 || hasEnded)) {
                try (Selector second = Selector.open()) {
                    channel.register(second, OP_READ);
                    assertThat(second.select(PATIENCE.toMillis()))
                            .as("after %s", history)
                            .isOne();
                }
                assertBecomes(
                        unread[end], () -> channel.socket().getInputStream().available());
            }
        }
    }

    private void compareReadiness() throws Exception {
        // TCP on loopback can be late too, so both are asked until they agree.
        assertBecomes(true, () -> tcp.selectNow().equals(rdma.selectNow()));
    }

    private <T> void assertBecomes(T expected, Callable<T> actual) throws Exception {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!actual.call().equals(expected)) {
            assertThat(System.nanoTime() - deadline)
                    .as("waiting for %s after %s", expected, history)
                    .isNegative();
            Thread.sleep(0, 100_000);
        }
    }

    private String compare(String name, int end, Call call) {
        String expected = outcome(call, tcp, end);
        history.add(end + ": " + name + " gives " + expected);
        assertThat(outcome(call, rdma, end)).as("after %s", history).isEqualTo(expected);
        return expected;
    }

    private static String outcome(Call call, Side side, int end) {
        try {
            return String.valueOf(call.on(side, side.ends.get(end)));
        } catch (Exception failure) {
            return failure.getClass().getSimpleName();
        }
    }
}
