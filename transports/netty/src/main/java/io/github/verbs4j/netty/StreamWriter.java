package io.github.verbs4j.netty;

import io.github.verbs4j.stream.internal.Stream;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.FileRegion;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;

/**
 * Copies a channel's flushed messages into its stream. Small ones are gathered into one transfer. A buffer's indexes
 * are left alone, so that one constant can be written to many channels.
 */
final class StreamWriter implements ChannelOutboundBuffer.MessageProcessor, WritableByteChannel {
    private final Stream stream;

    /** How much of the next message an earlier round has sent. */
    private int alreadySent;

    private int gathered;

    StreamWriter(Stream stream) {
        this.stream = stream;
    }

    /** Sends what there is room for of one file region, or of the buffers before one. Returns false if that is none. */
    boolean send(ChannelOutboundBuffer messages) throws Exception {
        if (messages.current() instanceof FileRegion region) {
            return send(region, messages);
        }
        if (messages.size() == 1 && messages.currentProgress() == 0 && sendWhole((ByteBuf) messages.current())) {
            messages.progress(((ByteBuf) messages.current()).readableBytes());
            return messages.remove();
        }
        alreadySent = (int) messages.currentProgress();
        gathered = 0;
        messages.forEachFlushedMessage(this);
        stream.flush();
        return complete(messages, gathered);
    }

    private boolean sendWhole(ByteBuf buffer) {
        return buffer.isReadable()
                && buffer.isContiguous()
                && stream.trySend(buffer.internalNioBuffer(buffer.readerIndex(), buffer.readableBytes()));
    }

    private boolean send(FileRegion region, ChannelOutboundBuffer messages) throws IOException {
        long sent = 0;
        if (region.transferred() < region.count()) {
            sent = region.transferTo(this, region.transferred());
            stream.flush();
        }
        boolean whole = region.transferred() >= region.count();
        if (sent > 0) {
            messages.progress(sent);
        }
        return whole ? messages.remove() : sent > 0;
    }

    /** Appends a buffer, and returns whether all of it fitted. */
    @Override
    public boolean processMessage(Object message) throws IOException {
        if (!(message instanceof ByteBuf buffer)) {
            return false;
        }
        int index = buffer.readerIndex() + alreadySent;
        int length = buffer.readableBytes() - alreadySent;
        alreadySent = 0;
        if (length == 0) {
            return true;
        }
        int before = gathered;
        if (buffer.isDirect() && buffer.nioBufferCount() == 1) {
            gathered += stream.append(buffer.internalNioBuffer(index, length));
        } else {
            // No more can fit, and a large composite would otherwise be taken apart again in every round.
            int most = Math.min(length, stream.settings().sendBuffer());
            for (ByteBuffer part : buffer.nioBuffers(index, most)) {
                int size = part.remaining();
                int appended = stream.append(part);
                gathered += appended;
                if (appended < size) {
                    break;
                }
            }
        }
        return gathered - before == length;
    }

    /** Completes the promises, whose listeners may write or close. Returns whether anything was done. */
    private static boolean complete(ChannelOutboundBuffer messages, int sent) {
        boolean any = sent > 0;
        for (long left = sent; messages.current() instanceof ByteBuf buffer; any = true) {
            long unsent = buffer.readableBytes() - messages.currentProgress();
            long part = Math.min(left, unsent);
            if (part > 0) {
                left -= part;
                messages.progress(part);
            }
            if (part < unsent) {
                break;
            }
            messages.remove();
        }
        return any;
    }

    /** Where a file region transfers to. */
    @Override
    public int write(ByteBuffer bytes) throws IOException {
        return stream.append(bytes);
    }

    @Override
    public boolean isOpen() {
        return true;
    }

    /** The stream is the channel's to close, not a file region's. */
    @Override
    public void close() {}
}
