package io.github.verbs4j.agent;

import static io.github.verbs4j.testing.DeviceFixture.MOMENT;
import static io.github.verbs4j.testing.DeviceFixture.PATIENCE;
import static io.github.verbs4j.testing.DeviceFixture.allocatedBy;
import static io.github.verbs4j.testing.DeviceFixture.eventually;
import static io.github.verbs4j.testing.DeviceFixture.result;
import static java.nio.channels.SelectionKey.OP_ACCEPT;
import static java.nio.channels.SelectionKey.OP_CONNECT;
import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.testing.Agent;
import io.github.verbs4j.testing.Descriptors;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.DatagramChannel;
import java.nio.channels.Pipe;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SelectorTest extends UnderAgent {
    private Selector selector;

    @BeforeEach
    void openSelector() throws IOException {
        selector = closeLater(Selector.open());
    }

    private SelectionKey watch(SelectableChannel channel, int operations) throws IOException {
        return channel.configureBlocking(false).register(selector, operations);
    }

    private record Selection(Thread thread, Future<List<SelectableChannel>> ready) {}

    /** Starts one selection with no timeout, and checks that it does not return by itself. */
    private Selection select(boolean virtual) throws Exception {
        FutureTask<List<SelectableChannel>> task = new FutureTask<>(() -> {
            List<SelectableChannel> ready = new ArrayList<>();
            selector.select(key -> ready.add(key.channel()));
            return ready;
        });
        Thread thread = (virtual ? Thread.ofVirtual() : Thread.ofPlatform().daemon()).start(task);
        thread.join(MOMENT);
        assertThat(task).isNotDone();
        return new Selection(thread, task);
    }

    private static ByteBuffer oneByte() {
        return ByteBuffer.allocate(1);
    }

    @ParameterizedTest(name = "virtual: {0}")
    @ValueSource(booleans = {false, true})
    void oneSelectorWakesForEveryKindOfChannelAndForThatAlone(boolean virtual) throws Exception {
        Ends rdma = connectByRdma();
        Ends tcp = connectByTcp();
        Pipe pipe = Pipe.open();
        closeLater(pipe.sink());
        DatagramChannel udp = closeLater(DatagramChannel.open().bind(new InetSocketAddress(Agent.RDMA_HOST, 0)));
        udp.connect(udp.getLocalAddress());
        Map<SelectableChannel, Callable<Integer>> writers = Map.of(
                rdma.server(),
                () -> rdma.client().write(oneByte()),
                tcp.server(),
                () -> tcp.client().write(oneByte()),
                closeLater(pipe.source()),
                () -> pipe.sink().write(oneByte()),
                udp,
                () -> udp.write(oneByte()));
        for (SelectableChannel channel : writers.keySet()) {
            watch(channel, OP_READ);
        }
        for (var writer : writers.entrySet()) {
            Selection selection = select(virtual);
            writer.getValue().call();
            assertThat(result(selection.ready)).containsExactly(writer.getKey());
            assertThat(((ReadableByteChannel) writer.getKey()).read(oneByte())).isOne();
        }
        ServerSocketChannel listener = listen(Agent.RDMA_HOST);
        watch(listener, OP_ACCEPT);
        Selection selection = select(virtual);
        closeLater(SocketChannel.open(listener.getLocalAddress()));
        assertThat(result(selection.ready)).containsExactly(listener);
    }

    @ParameterizedTest(name = "virtual: {0}")
    @ValueSource(booleans = {false, true})
    void aWakeUpAnInterruptAndClosingEachEndASelection(boolean virtual) throws Exception {
        Ends ends = connectByRdma();
        watch(ends.server(), OP_READ);
        Selection woken = select(virtual);
        selector.wakeup();
        assertThat(result(woken.ready)).isEmpty();
        Selection interrupted = select(virtual);
        interrupted.thread.interrupt();
        assertThat(result(interrupted.ready)).isEmpty();
        selector.selectNow();
        Selection closed = select(virtual);
        selector.close();
        assertThat(closed.thread.join(PATIENCE)).isTrue();
        assertThatThrownBy(selector::selectNow).isInstanceOf(ClosedSelectorException.class);
        ends.server().configureBlocking(true);
        assertThat(carry(ends.client(), ends.server(), 1 << 20)).isEqualTo(1 << 20);
    }

    /** Netty rebuilds a selector that returns early with nothing. */
    @Test
    void trafficThatMakesNoKeyReadyDoesNotEndASelection() throws Exception {
        Ends ends = connectByRdma();
        watch(ends.server(), 0).interestOps(OP_READ);
        selector.selectNow();
        ends.server().keyFor(selector).interestOps(0);
        Selection selection = select(false);
        ends.client().write(ByteBuffer.allocate(100_000));
        selection.thread.join(MOMENT);
        assertThat(selection.ready).isNotDone();
        selector.wakeup();
        assertThat(result(selection.ready)).isEmpty();
    }

    @Test
    void aChannelThatWasSelectedBeforeItConnectedReportsItsConnection() throws Exception {
        ServerSocketChannel listener = closeLater(ServerSocketChannel.open());
        SelectionKey accepting = watch(listener, OP_ACCEPT);
        SocketChannel client = closeLater(SocketChannel.open());
        SelectionKey connecting = watch(client, OP_CONNECT);
        selector.selectNow(_ -> {});
        listener.bind(new InetSocketAddress(Agent.RDMA_HOST, 0));
        assertThat(client.connect(listener.getLocalAddress())).isFalse();
        while (selector.selectedKeys().size() < 2) {
            selector.select();
        }
        assertThat(List.of(accepting.readyOps(), connecting.readyOps())).containsExactly(OP_ACCEPT, OP_CONNECT);
        assertThat(client.finishConnect()).isTrue();
        SocketChannel server = closeLater(listener.accept());
        connecting.cancel();
        client.configureBlocking(true);
        assertThat(carry(client, server, 100)).isEqualTo(100);
    }

    @Test
    void aRefusedConnectionIsSelectedAndThenThrows() throws Exception {
        SocketAddress nobody;
        try (ServerSocketChannel gone = listen(Agent.RDMA_HOST)) {
            nobody = gone.getLocalAddress();
        }
        SocketChannel client = closeLater(SocketChannel.open());
        watch(client, OP_CONNECT);
        client.connect(nobody);
        assertThat(selector.select(PATIENCE.toMillis())).isOne();
        assertThatThrownBy(client::finishConnect)
                .isInstanceOf(ConnectException.class)
                .hasMessage("Connection refused");
    }

    @Test
    void aFullChannelBecomesWritableOnceItsPeerReads() throws Exception {
        Ends ends = connectByRdma();
        watch(ends.client(), OP_WRITE);
        long stalls = Agent.count("Stalls");
        int written = 0;
        while (selector.select(_ -> {}, (written < 256 << 10 ? PATIENCE : MOMENT.multipliedBy(5)).toMillis()) > 0) {
            written += ends.client().write(ByteBuffer.allocate(50_000));
        }
        assertThat(written).isBetween(256 << 10, 1 << 20);
        assertThat(Agent.count("Stalls")).isGreaterThan(stalls);
        assertThat(ends.server().socket().getInputStream().readNBytes(written)).hasSize(written);
        assertThat(selector.select(_ -> {}, PATIENCE.toMillis())).isOne();
    }

    @Test
    void selectingReadingAndWritingMakeNoGarbage() throws Exception {
        Ends ends = connectByRdma();
        watch(ends.server(), OP_READ);
        ByteBuffer buffer = ByteBuffer.allocateDirect(64);
        Runnable echoes = () -> {
            try {
                for (int i = 0; i < 2000; i++) {
                    ends.client().write(buffer.clear());
                    selector.select(_ -> {});
                    ends.server().read(buffer.clear());
                }
            } catch (IOException e) {
                throw new AssertionError(e);
            }
        };
        echoes.run();
        // The JDK boxes the number of a descriptor that is ready.
        assertThat(allocatedBy(echoes)).isLessThan(2000 * 24);
    }

    @Test
    void closingLeavesNoDescriptor() throws Exception {
        Ends first = connectByRdma();
        carry(first.client(), first.server(), 1);
        int before = Descriptors.count();
        try (Selector other = Selector.open();
                ServerSocketChannel listener = listen(Agent.RDMA_HOST)) {
            Ends ends = connect(listener);
            listener.configureBlocking(false).register(other, OP_ACCEPT);
            ends.server().configureBlocking(false).register(other, OP_READ);
            other.select(1);
            ends.client().close();
            ends.server().close();
        }
        eventually("the descriptors are closed", () -> Descriptors.count() <= before);
    }
}
