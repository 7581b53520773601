package io.github.verbs4j.stream;

import io.github.verbs4j.internal.support.Fields;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A channel as the streams of {@code java.io}. The JDK's own adapters would copy through a further buffer, and know
 * nothing of {@code available}. Each takes a function that words the channel's failures for its users.
 */
@SuppressWarnings("ByteBufferBackingArray") // Each buffer here wraps a whole array.
final class ChannelStreams {
    private ChannelStreams() {}

    /** Lends one buffer to call after call, so that they make no garbage. Calls that overlap get new ones. */
    private static final class Wrapper {
        /** A larger array is not kept from the garbage collector. */
        private static final int LARGEST = 64 << 10;

        private static final VarHandle IDLE = Fields.handle(MethodHandles.lookup(), "idle", ByteBuffer.class);

        /** A call gives its buffer back with a store here. A method could overflow the stack after bytes have moved. */
        @SuppressWarnings("UnusedVariable") // It is read through its handle.
        volatile @Nullable ByteBuffer idle;

        /** It needs a new buffer only for another array than the last. */
        @SuppressWarnings("ReferenceEquality")
        ByteBuffer wrap(byte[] bytes, int offset, int length) {
            Objects.checkFromIndexSize(offset, length, bytes.length);
            ByteBuffer last = take();
            ByteBuffer whole = last != null && last.array() == bytes ? last : ByteBuffer.wrap(bytes);
            return whole.limit(offset + length).position(offset);
        }

        /** For a wrapper that is never given a caller's array. */
        ByteBuffer oneByte() {
            ByteBuffer last = take();
            return last == null ? ByteBuffer.allocate(1) : last.clear();
        }

        private @Nullable ByteBuffer take() {
            return (ByteBuffer) IDLE.getAndSet(this, (ByteBuffer) null);
        }
    }

    static final class Input extends InputStream {
        private final RdmaChannel channel;
        private final UnaryOperator<IOException> wording;
        private final Wrapper arrays = new Wrapper();
        private final Wrapper singles = new Wrapper();

        /** A socket's stream goes on reporting the end after it is closed. */
        private boolean ended;

        Input(RdmaChannel channel, UnaryOperator<IOException> wording) {
            this.channel = channel;
            this.wording = wording;
        }

        @Override
        public int read() throws IOException {
            ByteBuffer one = singles.oneByte();
            byte[] array = one.array();
            int value = ended || read(one) < 0 ? -1 : array[0] & 0xff;
            singles.idle = one;
            return value;
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            ByteBuffer target = arrays.wrap(bytes, offset, length);
            int count = length == 0 ? 0 : ended ? -1 : read(target);
            arrays.idle = bytes.length <= Wrapper.LARGEST ? target : null;
            return count;
        }

        private int read(ByteBuffer target) throws IOException {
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
        private final Wrapper arrays = new Wrapper();
        private final Wrapper singles = new Wrapper();

        Output(RdmaChannel channel, UnaryOperator<IOException> wording) {
            this.channel = channel;
            this.wording = wording;
        }

        @Override
        public void write(int value) throws IOException {
            ByteBuffer one = singles.oneByte().put(0, (byte) value);
            write(one);
            singles.idle = one;
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            ByteBuffer source = arrays.wrap(bytes, offset, length);
            write(source);
            arrays.idle = bytes.length <= Wrapper.LARGEST ? source : null;
        }

        private void write(ByteBuffer source) throws IOException {
            try {
                if (source.hasRemaining()) {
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
