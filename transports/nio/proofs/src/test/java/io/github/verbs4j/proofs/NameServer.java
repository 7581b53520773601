package io.github.verbs4j.proofs;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.DatagramChannel;

/** A DNS server on loopback, for which every name has the one address 127.0.0.1. */
final class NameServer implements AutoCloseable {
    private static final int HEADER_BYTES = 12;
    private static final short AUTHORITATIVE_ANSWER = (short) 0x8400;
    private static final short NAME_OF_THE_QUESTION = (short) (0xc000 | HEADER_BYTES);
    private static final short TYPE_A = 1;
    private static final short CLASS_IN = 1;
    private static final int SECONDS_TO_LIVE = 60;

    private final DatagramChannel channel = DatagramChannel.open().bind(new InetSocketAddress("127.0.0.1", 0));

    NameServer() throws IOException {
        Thread.ofPlatform().daemon().start(this::serve);
    }

    int port() {
        return channel.socket().getLocalPort();
    }

    private void serve() {
        try {
            while (true) {
                ByteBuffer message = ByteBuffer.allocate(512);
                SocketAddress client = channel.receive(message);
                channel.send(answer(message), client);
            }
        } catch (ClosedChannelException closed) {
            // The test has ended.
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Keeps the query's id and question, and writes over what follows them. */
    private static ByteBuffer answer(ByteBuffer message) {
        int nameEnd = HEADER_BYTES;
        while (message.get(nameEnd) != 0) {
            nameEnd += 1 + message.get(nameEnd);
        }
        boolean known = message.getShort(nameEnd + 1) == TYPE_A;
        message.position(2).putShort(AUTHORITATIVE_ANSWER);
        // The numbers of questions, of answers, and of the two other kinds of record.
        message.putShort((short) 1).putShort((short) (known ? 1 : 0)).putInt(0);
        message.position(nameEnd + 5);
        if (known) {
            message.putShort(NAME_OF_THE_QUESTION)
                    .putShort(TYPE_A)
                    .putShort(CLASS_IN)
                    .putInt(SECONDS_TO_LIVE);
            message.putShort((short) 4).put(new byte[] {127, 0, 0, 1});
        }
        return message.flip();
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
