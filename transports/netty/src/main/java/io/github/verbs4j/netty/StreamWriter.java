package io.github.verbs4j.netty;

import io.github.verbs4j.stream.internal.Stream;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.FileRegion;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Copies a channel's flushed messages into its stream, and completes their promises. Small ones are gathered into one
 * transfer. A buffer's indexes are left alone, so that one constant can be written to many channels.
 */
final class StreamWriter implements ChannelOutboundBuffer.MessageProcessor {
    /** The most of one buffer that a round takes. A large composite would otherwise be taken apart whole each time. */
    private static final int MOST_PER_ROUND = 64 << 10;

    private final Stream stream;
    private final ChannelOutboundBuffer messages;
    private final ChannelConfig config;
    private final FileRegionWriter files;

    /** How many bytes have been reported to promises as sent. */
    private long position;

    /** How many more messages may be sent. There is no limit until the channel's output begins to end. */
    private long allowed = Long.MAX_VALUE;

    private boolean waiting;
    private long waitingSince;

    /** How much of the round's first message earlier rounds have sent. */
    private int alreadySent;

    private int gathered;

    /** What is left of a shared buffer that did not fit in the last round, which spares the next a new view. */
    private @Nullable ByteBuffer rest;

    StreamWriter(Stream stream, ChannelOutboundBuffer messages, ChannelConfig config) {
        this.stream = stream;
        this.messages = messages;
        this.config = config;
        files = new FileRegionWriter(stream, config);
    }

    /**
     * What to queue in place of a message. NIO copies a heap buffer as it is written, so a program may go on to change
     * it, or the array that it wraps. A pooled one to which nobody else has a reference needs no copy.
     */
    static Object queued(Object message, ChannelConfig config) {
        if (message instanceof FileRegion) {
            return message;
        }
        if (!(message instanceof ByteBuf buffer)) {
            throw new UnsupportedOperationException(
                    "A " + message.getClass().getName() + " cannot be written, only a ByteBuf or a FileRegion");
        }
        ByteBufAllocator allocator = config.getAllocator();
        if (buffer.isDirect()
                || (isUnshared(buffer) && buffer.alloc().isDirectBufferPooled())
                || !allocator.isDirectBufferPooled()) {
            return buffer;
        }
        ByteBuf copy = allocator.directBuffer(buffer.readableBytes());
        try {
            copy.writeBytes(buffer, buffer.readerIndex(), buffer.readableBytes());
            buffer.release();
            return copy;
        } catch (RuntimeException | Error failure) {
            copy.release();
            throw failure;
        }
    }

    /** A wrapper's count proves nothing: an unreleasable constant always has 1, and a composite's parts have theirs. */
    private static boolean isUnshared(ByteBuf buffer) {
        return buffer.refCnt() == 1 && buffer.unwrap() == null && buffer.isContiguous();
    }

    long position() {
        return position;
    }

    /** Whether the last {@link #send} left messages, for which the stream must first have room. */
    boolean isWaiting() {
        return waiting;
    }

    /** For how long the stream has taken none of the messages that wait. */
    long stalledNanos() {
        return waiting ? System.nanoTime() - waitingSince : 0;
    }

    boolean hasUnsent() {
        return !messages.isEmpty() && allowed > 0;
    }

    /** From now on sends only the messages that have been flushed so far. */
    void refuseLaterMessages() {
        allowed = Math.min(allowed, messages.size());
    }

    /** Fails the flushed messages, but not those that their listeners flush. Returns whether there are none such. */
    boolean failFlushed(Throwable cause) {
        for (int left = messages.size(); left > 0; left--) {
            messages.remove(cause);
        }
        waiting = false;
        return messages.isEmpty();
    }

    /** Sends as much as the stream takes, within the channel's spin count. */
    void send() throws Exception {
        long before = position;
        try {
            int rounds = config.getWriteSpinCount();
            while (rounds > 0 && hasUnsent() && sendRound()) {
                rounds--;
            }
        } finally {
            boolean waited = waiting;
            waiting = hasUnsent();
            if (waiting && (!waited || position != before)) {
                waitingSince = System.nanoTime();
            }
        }
    }

    /** Sends what there is room for of one file region, or of the buffers before one. Returns false if that is none. */
    private boolean sendRound() throws Exception {
        if (messages.current() instanceof FileRegion region) {
            return sendRegion(region);
        }
        ByteBuf first = (ByteBuf) messages.current();
        alreadySent = (int) messages.currentProgress();
        if (messages.size() == 1 && alreadySent == 0 && sendWhole(first)) {
            progress(first.readableBytes());
            return remove();
        }
        gathered = 0;
        boolean any;
        try {
            if (messages.size() <= allowed) {
                messages.forEachFlushedMessage(this);
            } else {
                processMessage(first);
            }
        } finally {
            // Even if a later message is refused, those before it have been taken.
            flush();
            any = complete(gathered);
        }
        return any;
    }

    private void flush() throws IOException {
        try {
            stream.flush();
        } catch (IOException unconfirmed) {
            // The stream has taken these bytes, so it must not be given them again.
            allowed = 0;
            throw unconfirmed;
        }
    }

    private boolean sendWhole(ByteBuf buffer) {
        return buffer.isReadable()
                && buffer.readableBytes() <= MOST_PER_ROUND
                && buffer.isContiguous()
                && stream.trySend(view(buffer, buffer.readerIndex(), buffer.readableBytes()));
    }

    /** A buffer has one internal view, which makes no garbage, but whose position another event loop would move. */
    @SuppressWarnings("ByteBufferBackingArray") // The scratch buffer starts at the start of its array.
    private static ByteBuffer view(ByteBuf buffer, int index, int length) {
        if (length <= Scratch.SIZE) {
            ByteBuffer copy = Scratch.take(length);
            buffer.getBytes(index, copy.array(), 0, length);
            return copy;
        }
        return isUnshared(buffer) ? buffer.internalNioBuffer(index, length) : buffer.nioBuffer(index, length);
    }

    private boolean sendRegion(FileRegion region) throws IOException {
        long sent = region.transferred() < region.count() ? files.append(region) : 0;
        flush();
        boolean whole = region.transferred() >= region.count();
        progress(sent);
        return whole ? remove() : sent > 0;
    }

    /** Appends a buffer, and returns whether all of it fitted. */
    @Override
    public boolean processMessage(Object message) throws IOException {
        if (!(message instanceof ByteBuf buffer)) {
            return false;
        }
        int index = buffer.readerIndex() + alreadySent;
        int length = buffer.readableBytes() - alreadySent;
        ByteBuffer kept = alreadySent > 0 && rest != null && rest.remaining() == length ? rest : null;
        rest = null;
        alreadySent = 0;
        if (length == 0) {
            return true;
        }
        int before = gathered;
        if (buffer.isContiguous()) {
            gathered += appendContiguous(buffer, index, length, kept);
        } else {
            for (ByteBuffer part : buffer.nioBuffers(index, Math.min(length, MOST_PER_ROUND))) {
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

    private int appendContiguous(ByteBuf buffer, int index, int length, @Nullable ByteBuffer kept) throws IOException {
        if (length <= Scratch.SIZE || isUnshared(buffer)) {
            return stream.append(view(buffer, index, length));
        }
        ByteBuffer own = kept == null ? buffer.nioBuffer(index, length) : kept;
        int count = stream.append(own);
        rest = count < length ? own : null;
        return count;
    }

    /** Completes the promises, whose listeners may write or close. Returns whether anything was done. */
    private boolean complete(int sent) {
        boolean any = sent > 0;
        for (long left = sent; allowed > 0 && messages.current() instanceof ByteBuf buffer; any = true) {
            long unsent = buffer.readableBytes() - messages.currentProgress();
            long part = Math.min(left, unsent);
            left -= part;
            progress(part);
            if (part < unsent) {
                break;
            }
            remove();
        }
        return any;
    }

    private boolean remove() {
        allowed--;
        return messages.remove();
    }

    private void progress(long bytes) {
        if (bytes > 0) {
            position += bytes;
            messages.progress(bytes);
        }
    }
}
