package io.github.verbs4j.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.netty.ObservedChannel.Observations;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Model;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultFileRegion;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.timeout.IdleStateHandler;
import io.netty.util.ReferenceCounted;
import io.netty.util.concurrent.Future;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * One seeded program, whose every call is made on a connection of NIO and on one of RDMA. After each step both must
 * have shown their users the same. It steers clear of the differences that the manual lists, and says so where it does.
 */
final class RandomCalls {
    /** The contents of the file, from which every message takes its bytes. */
    static final byte[] TEXT = DeviceFixture.random(400_000, 1);

    /** Either transport takes this much for a peer that does not read. Beyond it their buffers differ. */
    private static final int MOST_UNREAD = 30_000;

    private static final int STEPS = 25;

    private final ComparedConnection nio;
    private final ComparedConnection rdma;
    private final Path file;
    private final Random random;
    private final List<String> history = new ArrayList<>();

    /** For each end, how many bytes it has written that are to arrive. */
    private final long[] sent = new long[2];

    /** The end that the step's calls are made on. */
    private int end;

    RandomCalls(ComparedConnection nio, ComparedConnection rdma, Path file, long seed) {
        this.nio = nio;
        this.rdma = rdma;
        this.file = file;
        random = new Random(seed * 0x9E3779B97F4A7C15L);
        history.add("seed " + seed);
    }

    void run() {
        while (random.nextInt(3) == 0) {
            callBeforeConnecting();
            compare();
        }
        if (!channel().isOpen()) {
            return;
        }
        connect();
        for (int step = 0; step < STEPS && (nio.ends.getFirst().channel.isOpen() || step % 4 != 0); step++) {
            end = random.nextInt(2);
            step();
            compare();
        }
        for (end = 0; end < 2; end++) {
            both("read the rest", (_, observed) -> observed.setAutoRead(true));
            compare();
        }
    }

    private SocketChannel channel() {
        return nio.ends.get(end).channel;
    }

    private ObservedChannel peer() {
        return nio.ends.get(1 - end);
    }

    private void both(String name, BiConsumer<ComparedConnection, ObservedChannel> action) {
        history.add(end + ": " + name);
        action.accept(nio, nio.ends.get(end));
        action.accept(rdma, rdma.ends.get(end));
    }

    private void call(String name, Function<SocketChannel, ChannelFuture> call) {
        both(name, (_, observed) -> observed.calls.add(call.apply(observed.channel)));
    }

    private void bind() {
        both("bind", (side, observed) -> observed.calls.add(observed.channel.bind(side.anyPort)));
    }

    private void callBeforeConnecting() {
        switch (random.nextInt(8)) {
            case 0, 1 -> bind();
            case 2 ->
                both(
                        "bind to a port in use",
                        (side, observed) -> observed.calls.add(observed.channel.bind(side.listener.localAddress())));
            case 3, 4 -> write(10, true);
            case 5 -> call("shutdownInput", SocketChannel::shutdownInput);
            case 6 -> setOption();
            default -> call("close", SocketChannel::close);
        }
    }

    private void connect() {
        both("connect", (side, observed) -> {
            observed.calls.add(side.stepped.await(observed.channel.connect(side.listener.localAddress())));
            assertThat(side.stepped.runUntil(() -> side.ends.size() == 2)).isTrue();
            assertThat(side.ends.getLast().channel.remoteAddress()).isEqualTo(observed.channel.localAddress());
        });
        for (end = 0; end < 2; end++) {
            set(ChannelOption.ALLOW_HALF_CLOSURE, random.nextBoolean());
            set(ChannelOption.AUTO_CLOSE, random.nextInt(4) > 0);
            both("time out", (_, observed) -> observed.channel.pipeline().addFirst(new IdleStateHandler(2, 3, 5)));
        }
        compare();
    }

    private void step() {
        switch (random.nextInt(20)) {
            case 0, 1, 2, 3, 4, 5, 6 -> writeSome();
            case 7, 8, 9 -> {
                boolean on = random.nextInt(3) == 0;
                both("auto-read " + on, (_, observed) -> observed.setAutoRead(on));
            }
            case 10, 11 -> {
                int bytes = 1 + random.nextInt(MOST_UNREAD / 4);
                both("read " + bytes, (_, observed) -> observed.read(bytes));
            }
            case 12, 13 -> setOption();
            case 14, 15 -> {
                int millis = random.nextInt(3000);
                both("wait " + millis, (side, _) -> side.stepped.clock.advance(millis, TimeUnit.MILLISECONDS));
            }
            case 16 -> registerAgain();
            case 17 -> bind();
            case 18 -> call("shutdownInput", SocketChannel::shutdownInput);
            default -> finish();
        }
    }

    private <T> void set(ChannelOption<T> option, T value) {
        // Listed: a closed channel still takes options.
        if (channel().isOpen()) {
            both(
                    option + " " + value,
                    (_, observed) -> observed.channel.config().setOption(option, value));
        }
    }

    private void setOption() {
        switch (random.nextInt(4)) {
            case 0 -> set(ChannelOption.SO_KEEPALIVE, random.nextBoolean());
            case 1 -> set(ChannelOption.SO_RCVBUF, (128 << 10) + random.nextInt(64 << 10));
            case 2 -> set(ChannelOption.SO_SNDBUF, (128 << 10) + random.nextInt(64 << 10));
            default -> set(ChannelOption.WRITE_SPIN_COUNT, 8 + random.nextInt(16));
        }
    }

    private void registerAgain() {
        if (channel().isOpen()) {
            both("register again", (side, observed) -> {
                observed.calls.add(side.stepped.await(observed.channel.deregister()));
                observed.calls.add(side.stepped.loop.register(observed.channel));
                // Listed: NIO forgets a read that is pending.
                observed.setAutoRead(observed.channel.config().isAutoRead());
            });
        }
    }

    private void finish() {
        switch (random.nextInt(6)) {
            case 0 -> {
                // With bytes unread, it is a race within NIO whether a lingering close sends a reset.
                set(ChannelOption.SO_LINGER, nio.ends.get(end).received == sent[1 - end] ? random.nextInt(2) * 30 : 0);
                both("linger", (side, observed) -> observed.calls.add(side.stepped.await(observed.channel.close())));
            }
            case 1 -> call("shutdown", SocketChannel::shutdown);
            default -> endOutput();
        }
    }

    private void endOutput() {
        switch (random.nextInt(4)) {
            case 0 -> call("close", SocketChannel::close);
            case 1 -> {
                call("shutdownOutput", SocketChannel::shutdownOutput);
                call("close", SocketChannel::close);
            }
            default -> call("shutdownOutput", SocketChannel::shutdownOutput);
        }
    }

    private void writeSome() {
        if (channel().isOutputShutdown()) {
            write(10, true);
        } else if (!peer().channel.isOpen()) {
            writeUntilItFails();
        } else if (peer().channel.isShutdown()) {
            // Listed: Linux answers this with a reset, and RDMA drops it.
            history.add("no write");
        } else if (peer().channel.config().isAutoRead()
                && !peer().channel.isInputShutdown()
                && random.nextInt(5) == 0) {
            write(random.nextInt(TEXT.length), true);
        } else {
            writeBurst();
        }
    }

    /** Nothing waits between these calls, so the last often comes before the stream has taken the bytes. */
    private void writeBurst() {
        int largest = random.nextBoolean() ? 100 : MOST_UNREAD;
        for (int left = 1 + random.nextInt(8); left > 0; left--) {
            int room = (int) (MOST_UNREAD - (sent[end] - peer().received));
            write(random.nextInt(1 + Math.min(largest, room)), left == 1 || random.nextBoolean());
        }
        if (random.nextInt(6) == 0) {
            write(0, false);
            endOutput();
            write(10, true);
        }
    }

    /** Listed: how many writes succeed after the peer has closed. */
    private void writeUntilItFails() {
        set(ChannelOption.AUTO_CLOSE, true);
        both("write until it fails", (side, observed) -> {
            SocketChannel writer = observed.channel;
            assertThat(side.stepped.runUntil(
                            () -> writer.writeAndFlush(Unpooled.copyInt(1)).isDone() && !writer.isOpen()))
                    .isTrue();
        });
    }

    private void write(int length, boolean flush) {
        int offset = random.nextInt(TEXT.length - length + 1);
        int kind = random.nextInt(8);
        Sharing sharing = Sharing.values()[random.nextInt(Sharing.values().length)];
        sent[end] += channel().isOutputShutdown() ? 0 : length;
        both("write " + length + " of kind " + kind + (flush ? " and flush" : ""), (_, observed) -> {
            SocketChannel writer = observed.channel;
            ReferenceCounted contents = switch (kind) {
                case 0 -> new DefaultFileRegion(file.toFile(), offset, length);
                case 1, 2 -> writer.alloc().directBuffer(length).writeBytes(TEXT, offset, length);
                case 3 -> writer.alloc().heapBuffer(length).writeBytes(TEXT, offset, length);
                case 4, 5 -> Unpooled.directBuffer(length).writeBytes(TEXT, offset, length);
                default -> Unpooled.wrappedBuffer(TEXT, offset, length);
            };
            boolean shared = kind > 4 && length > 1;
            if (kind == 0 || kind > 3) {
                observed.written.add(contents);
            }
            Object message = shared ? sharing.of((ByteBuf) contents) : contents;
            observed.calls.add(flush ? writer.writeAndFlush(message) : writer.write(message));
        });
    }

    /** Loopback has no latency, so NIO has finished a step as soon as its calls are done and it finds no more work. */
    private void compare() {
        assertThat(nio.stepped.runUntil(this::nioHasFinished)).as("%s", history).isTrue();
        List<Observations> expected = nio.observations();
        rdma.stepped.runUntil(() -> {
            Model.progress();
            return rdma.stepped.loop.runNow() == 0 && rdma.observations().equals(expected);
        });
        if (!rdma.observations().equals(expected)) {
            assertThat(rdma.observations())
                    .as(String.join("\n", history))
                    .usingRecursiveComparison()
                    .isEqualTo(expected);
        }
    }

    private boolean nioHasFinished() {
        boolean finished = true;
        for (int index = 0; index < nio.ends.size(); index++) {
            ObservedChannel observed = nio.ends.get(index);
            SocketChannel channel = observed.channel;
            boolean hasReadAll = observed.received == sent[1 - index];
            boolean peerHasEnded =
                    nio.ends.size() == 2 && nio.ends.get(1 - index).channel.isOutputShutdown();
            if (channel.isActive()
                    && channel.config().isAllowHalfClosure()
                    && (channel.isInputShutdown() || (hasReadAll && peerHasEnded))) {
                // Listed: the end of the input is reported unasked. NIO takes a read for each of the two events.
                for (int event = 0; event < 2; event++) {
                    channel.read();
                    nio.stepped.loop.runNow();
                }
            }
            finished &= observed.calls.stream().allMatch(Future::isDone)
                    && channel.isOpen() == channel.isRegistered()
                    && (hasReadAll
                            || channel.isInputShutdown()
                            || !channel.config().isAutoRead());
        }
        List<Observations> before = nio.observations();
        nio.stepped.loop.runNow();
        nio.stepped.loop.runNow();
        return finished && nio.observations().equals(before);
    }
}
