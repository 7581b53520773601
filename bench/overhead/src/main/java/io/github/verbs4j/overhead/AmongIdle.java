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
import java.util.concurrent.TimeUnit;

/**
 * Under the agent: times a selection that finds one channel readable, among as many idle channels as its first argument
 * says and among ten, by turns. Prints the ratio as a {@link Figure#line}. The second argument is a round's
 * milliseconds.
 *
 * <p>The loop never sleeps, and the times are means. So they include the keep-alive probes of the idle channels, which
 * the model delivers between turns.
 */
final class AmongIdle {
    private static final int ROUNDS = 3;
    private static final int SELECTIONS_IN_A_TURN = 1000;
    private static final long STEP_NANOS = 50_000_000;

    private static long lastStep = System.nanoTime();

    private final Selector selector = Selector.open();

    /** What it sends is never read. It is kept, since a channel that is dropped closes. */
    @SuppressWarnings("FieldCanBeLocal")
    private final SocketChannel sender;

    private AmongIdle(ServerSocketChannel listener, int idle) throws IOException {
        for (int i = 0; i < idle; i += 2) {
            watch(SocketChannel.open(listener.getLocalAddress()));
            watch(listener.accept());
        }
        sender = SocketChannel.open(listener.getLocalAddress());
        watch(listener.accept());
        Workload.expect(1, sender.write(ByteBuffer.allocate(1)));
    }

    private void watch(SocketChannel channel) throws IOException {
        channel.configureBlocking(false).register(selector, SelectionKey.OP_READ);
    }

    static void main(String[] arguments) throws IOException {
        ServerSocketChannel listener =
                ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        AmongIdle few = new AmongIdle(listener, 10);
        // The model holds its lock while it looks at so many queues, which would hold up commands and reading events.
        Card.setPaused(true);
        AmongIdle many = new AmongIdle(listener, Integer.parseInt(arguments[0]));
        Card.progress();
        // New channels are polled for a while before they count as idle.
        many.measure();
        many.measure();
        // The first round warms up.
        double[] ratios = new double[ROUNDS + 1];
        for (int round = 0; round < ratios.length; round++) {
            long end = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(Long.parseLong(arguments[1]));
            double ofFew = 0;
            double ofMany = 0;
            do {
                stepModelIfDue();
                ofFew += few.measure();
                ofMany += many.measure();
            } while (System.nanoTime() - end < 0);
            ratios[round] = ofMany / ofFew;
        }
        System.out.println(Figure.line(Arrays.copyOfRange(ratios, 1, ratios.length)));
        // An exit would close the channels one by one.
        Runtime.getRuntime().halt(0);
    }

    private static void stepModelIfDue() {
        if (System.nanoTime() - lastStep > STEP_NANOS) {
            Card.progress();
            lastStep = System.nanoTime();
        }
    }

    private double measure() throws IOException {
        long start = System.nanoTime();
        for (int i = 0; i < SELECTIONS_IN_A_TURN; i++) {
            Workload.expect(1, selector.select(_ -> {}));
        }
        return (double) (System.nanoTime() - start);
    }
}
