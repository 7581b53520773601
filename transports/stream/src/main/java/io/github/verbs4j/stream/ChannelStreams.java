package io.github.verbs4j.stream;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.function.UnaryOperator;

/**
 * A channel as the streams of {@code java.io}. The JDK's own adapters would copy through a further buffer, and know
 * nothing of {@code available}. Each takes a function that words the channel's failures for its users.
 */
final class ChannelStreams {
    private ChannelStreams() {}

    static final class Input extends InputStream {
        private final RdmaChannel channel;
        private final UnaryOperator<IOException> wording;

        /** A socket's stream goes on reporting the end after it is closed. */
        private boolean ended;

        Input(RdmaChannel channel, UnaryOperator<IOException> wording) {
            this.channel = channel;
            this.wording = wording;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            ByteBuffer target = ByteBuffer.wrap(bytes, offset, length);
            if (length == 0 || ended) {
                return length == 0 ? 0 : -1;
            }
            try {
                int count = channel.read(target);
                ended = count < 0;
                return count;
            } catch (IOException failure) {
                throw wording.apply(failure);
            }
        }

        @Override
        public int available() throws IOException {
            try {
                return channel.available();
            } catch (IOException failure) {
                throw wording.apply(failure);
            }
        }

        @Override
        public void close() {
            channel.close();
        }
    }

    static final class Output extends OutputStream {
        private final RdmaChannel channel;
        private final UnaryOperator<IOException> wording;

        Output(RdmaChannel channel, UnaryOperator<IOException> wording) {
            this.channel = channel;
            this.wording = wording;
        }

        @Override
        public void write(int value) throws IOException {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            ByteBuffer source = ByteBuffer.wrap(bytes, offset, length);
            try {
                if (length > 0) {
                    channel.write(source);
                }
            } catch (IOException failure) {
                throw wording.apply(failure);
            }
        }

        @Override
        public void close() {
            channel.close();
        }
    }
}
