package io.github.verbs4j.overhead;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.function.Consumer;

/**
 * As {@link SteppedEcho#busy}, on the JDK's own channels and two selectors. It knows nothing of verbs4j: the agent, or
 * its absence, decides what carries the bytes.
 */
final class SelectorEcho implements Workload {
    enum Mode {
        /** With no agent, and no model. */
        JDK,
        RDMA,
        /** Under the agent, with the port down. */
        FALLBACK
    }

    private static final int CONNECTIONS = 32;

    private final Mode mode;
    private final Selector server;
    private final Selector client;
    private final ByteBuffer buffer = ByteBuffer.allocateDirect(SIZE);
    private final Consumer<SelectionKey> echo = this::echo;
    private boolean serverIsNext = true;
    private int echoes;

    SelectorEcho(Mode mode) {
        this.mode = mode;
        if (mode == Mode.FALLBACK) {
            Card.setPortActive(false);
        }
        try {
            server = Selector.open();
            client = Selector.open();
            connect();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** As in a real server, the listener stays in the selector. */
    private void connect() throws IOException {
        ServerSocketChannel listener =
                ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        for (int i = 0; i < CONNECTIONS; i++) {
            SocketChannel near = SocketChannel.open(listener.getLocalAddress());
            watch(listener.accept(), server);
            watch(near, client);
            near.write(buffer.clear());
        }
        listener.configureBlocking(false).register(server, SelectionKey.OP_ACCEPT);
        if (mode == Mode.RDMA) {
            Card.setPaused(true);
        }
    }

    private static void watch(SocketChannel channel, Selector selector) throws IOException {
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true)
                .configureBlocking(false)
                .register(selector, SelectionKey.OP_READ);
    }

    @Override
    public void complete() {
        if (mode == Mode.RDMA) {
            Card.progress();
        }
    }

    @Override
    public void run() {
        echoes = 0;
        try {
            (serverIsNext ? server : client).selectNow(echo);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        serverIsNext = !serverIsNext;
    }

    private void echo(SelectionKey key) {
        try {
            SocketChannel channel = (SocketChannel) key.channel();
            Workload.expect(SIZE, channel.read(buffer.clear()));
            Workload.expect(SIZE, channel.write(buffer.flip()));
            echoes += serverIsNext ? 0 : 1;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public int messages() {
        return echoes;
    }

    @Override
    public String variant() {
        return mode == Mode.JDK ? "jdk" : "agent";
    }
}
