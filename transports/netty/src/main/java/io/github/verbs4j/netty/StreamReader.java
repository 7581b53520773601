package io.github.verbs4j.netty;

import io.github.verbs4j.stream.internal.Stream;
import io.netty.buffer.ByteBuf;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Gives a channel's pipeline the bytes that arrive on its stream, and then their end. */
@SuppressWarnings("deprecation") // Netty's own API returns the deprecated RecvByteBufAllocator.Handle.
final class StreamReader {
    private final RdmaSocketChannel channel;
    private final Stream stream;

    StreamReader(RdmaSocketChannel channel, Stream stream) {
        this.channel = channel;
        this.stream = stream;
    }

    /** The bits of the stream's readiness to wait for. */
    int interest() {
        if (channel.isInputShutdown()) {
            return 0;
        }
        if (channel.reading) {
            return Stream.READABLE;
        }
        // Netty's tests expect the peer's half-closure to be reported unasked, once its bytes have been read.
        return channel.config().isAllowHalfClosure() && stream.available() == 0 ? Stream.INPUT_ENDED : 0;
    }

    /** Whether bytes have arrived that the pipeline can still be given. */
    boolean hasUnread() {
        return !channel.isInputShutdown() && stream.available() > 0;
    }

    void ready(int readiness) {
        if ((readiness & interest()) == 0) {
            return;
        }
        RecvByteBufAllocator.Handle quota = channel.unsafe().recvBufAllocHandle();
        quota.reset(channel.config());
        Exception failure = null;
        int count = 0;
        try {
            do {
                count = readOnce(quota);
            } while (count > 0 && !channel.isInputShutdown() && quota.continueReading());
        } catch (IOException | RuntimeException thrown) {
            failure = thrown;
        }
        quota.readComplete();
        channel.pipeline().fireChannelReadComplete();
        if (failure != null) {
            channel.pipeline().fireExceptionCaught(failure);
        }
        if (count < 0 || failure instanceof IOException) {
            endInput();
        }
        channel.finishReading();
    }

    private int readOnce(RecvByteBufAllocator.Handle quota) throws IOException {
        ByteBuf buffer = quota.allocate(channel.config().getAllocator());
        int count = 0;
        try {
            quota.attemptedBytesRead(buffer.writableBytes());
            count = fill(buffer);
            quota.lastBytesRead(count);
            quota.incMessagesRead(count > 0 ? 1 : 0);
        } finally {
            // The stream no longer has these bytes, so they are delivered even if a user's allocator has thrown.
            if (count > 0) {
                channel.deliver(buffer);
            } else {
                buffer.release();
            }
        }
        return count;
    }

    private int fill(ByteBuf buffer) throws IOException {
        if (buffer.writableBytes() <= Scratch.SIZE) {
            return fillSmall(buffer);
        }
        int index = buffer.writerIndex();
        ByteBuffer room = buffer.nioBufferCount() == 1
                ? buffer.internalNioBuffer(index, buffer.writableBytes())
                : buffer.nioBuffers(index, buffer.writableBytes())[0];
        int count = stream.read(room);
        buffer.writerIndex(index + Math.max(0, count));
        return count;
    }

    @SuppressWarnings("ByteBufferBackingArray") // It starts at the start of its array.
    private int fillSmall(ByteBuf buffer) throws IOException {
        ByteBuffer scratch = Scratch.take(buffer.writableBytes());
        int count = stream.read(scratch);
        try {
            buffer.writeBytes(scratch.array(), 0, scratch.position());
        } catch (RuntimeException refused) {
            // The stream no longer has these bytes.
            stream.errorFlag.raised = true;
            throw refused;
        }
        return count;
    }

    /** The peer has no more to send. */
    private void endInput() {
        if (!channel.config().isAllowHalfClosure()) {
            channel.closeNow();
        } else if (!channel.isInputShutdown()) {
            stream.shutdownInput();
            channel.inputShutdown = true;
            channel.pipeline().fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
            channel.pipeline().fireUserEventTriggered(ChannelInputShutdownReadComplete.INSTANCE);
        }
    }

    /** The user wants no more. */
    void shutdown() {
        stream.shutdownInput();
        if (!channel.inputShutdown && channel.config().isAllowHalfClosure()) {
            channel.later(() -> channel.pipeline().fireUserEventTriggered(ChannelInputShutdownReadComplete.INSTANCE));
        }
        channel.inputShutdown = true;
    }
}
