package io.github.verbs4j.overhead;

import io.github.verbs4j.DataPath;
import io.github.verbs4j.stream.RdmaChannel;
import io.github.verbs4j.stream.RdmaServerChannel;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.stream.Stream;

/** Traffic on some streams, both of whose ends this thread plays. The model delivers it between cycles. */
abstract class Streams implements Workload {
    final RdmaChannel[] clients;
    final RdmaChannel[] servers;
    private final ByteBuffer buffer;

    Streams(int count, int size) {
        clients = new RdmaChannel[count];
        servers = new RdmaChannel[count];
        buffer = ByteBuffer.allocateDirect(size);
        Card.setPaused(true);
        try (RdmaServerChannel listener = RdmaServerChannel.listen(Card.ADDRESS)) {
            for (int i = 0; i < clients.length; i++) {
                clients[i] = RdmaChannel.connect(listener.localAddress());
                servers[i] = listener.accept();
                Card.notePath(clients[i].dataPath() == DataPath.DIRECT);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    final void give(RdmaChannel channel) {
        try {
            Workload.expect(buffer.capacity(), channel.write(buffer.clear()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    final void take(RdmaChannel channel) {
        try {
            Workload.expect(buffer.capacity(), channel.read(buffer.clear()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public final void complete() {
        Card.progress();
    }

    @Override
    public final int messages() {
        return clients.length;
    }

    /** Each end reads 64 bytes and writes them back, which together is the work of one round trip. */
    static final class RoundTrips extends Streams {
        /** With fewer, reading the clock would count. With many more, either side would mostly wait for memory. */
        private static final int COUNT = 8;

        RoundTrips() {
            super(COUNT, SIZE);
            Stream.of(servers, clients).flatMap(Stream::of).forEach(this::give);
        }

        @Override
        public void run() {
            for (int i = 0; i < clients.length; i++) {
                take(servers[i]);
                give(servers[i]);
                take(clients[i]);
                give(clients[i]);
            }
        }
    }

    /** One end writes 64 KiB, and the other reads them. */
    static final class Transfers extends Streams {
        Transfers() {
            super(3, 64 << 10);
            Card.setPaused(false);
            for (int i = 0; i < clients.length; i++) {
                fillAndDrain(clients[i], servers[i]);
            }
            Card.setPaused(true);
            Card.progress();
            Stream.of(clients).forEach(this::give);
        }

        /** Makes the buffers grow to their full size, and leaves the writer at the start of a half of the ring. */
        private static void fillAndDrain(RdmaChannel writer, RdmaChannel reader) {
            ByteBuffer bytes = ByteBuffer.allocate(1 << 20);
            writer.setWriteTimeout(Duration.ofMillis(100));
            try {
                for (int round = 0; round < 2; round++) {
                    try {
                        writer.write(bytes.clear());
                    } catch (SocketTimeoutException full) {
                        reader.inputStream().skipNBytes(bytes.position());
                    }
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override
        public void run() {
            for (int i = 0; i < clients.length; i++) {
                take(servers[i]);
                give(clients[i]);
            }
        }
    }
}
