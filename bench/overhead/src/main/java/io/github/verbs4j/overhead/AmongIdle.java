package io.github.verbs4j.overhead;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Arrays;

/**
 * Under the agent: times a selection that finds one message, among as many idle channels as its first argument says and
 * among ten, by turns. Prints the ratio as a {@link Figure#line}. The second argument is the number of samples.
 */
final class AmongIdle {
    private static final int ROUNDS = 3;

    private final Selector selector = Selector.open();
    private final ByteBuffer buffer = ByteBuffer.allocateDirect(Workload.SIZE);
    private final SocketChannel sender;
    private final SocketChannel receiver;

    private AmongIdle(ServerSocketChannel listener, int idle) throws IOException {
        for (int i = 0; i < idle; i += 2) {
            watch(SocketChannel.open(listener.getLocalAddress()));
            watch(listener.accept());
        }
        sender = SocketChannel.open(listener.getLocalAddress());
        receiver = listener.accept();
        watch(receiver);
        selector.select(1);
    }

    private void watch(SocketChannel channel) throws IOException {
        channel.configureBlocking(false).register(selector, SelectionKey.OP_READ);
    }

    static void main(String[] arguments) throws IOException {
        ServerSocketChannel listener =
                ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        AmongIdle few = new AmongIdle(listener, 10);
        AmongIdle many = new AmongIdle(listener, Integer.parseInt(arguments[0]));
        Card.setPaused(true);
        // The first round warms up.
        double[] ratios = new double[ROUNDS + 1];
        double[][] nanos = new double[2][Integer.parseInt(arguments[1])];
        for (int round = 0; round < ratios.length; round++) {
            for (int sample = 0; sample < nanos[0].length; sample++) {
                nanos[0][sample] = few.measure();
                nanos[1][sample] = many.measure();
            }
            ratios[round] = Samples.median(nanos[1]) / Samples.median(nanos[0]);
        }
        System.out.println(Figure.line(Arrays.copyOfRange(ratios, 1, ratios.length)));
        // An exit would wait for the paused model.
        Runtime.getRuntime().halt(0);
    }

    private double measure() throws IOException {
        Workload.expect(Workload.SIZE, sender.write(buffer.clear()));
        Card.progress();
        long start = System.nanoTime();
        Workload.expect(1, selector.select(_ -> {}));
        long end = System.nanoTime();
        Workload.expect(Workload.SIZE, receiver.read(buffer.clear()));
        return (double) (end - start);
    }
}
