package io.github.verbs4j.netty;

import io.github.verbs4j.stream.internal.Stream;
import io.github.verbs4j.stream.internal.StreamSelector;
import io.netty.channel.ChannelOutboundBuffer;
import java.net.SocketException;
import org.jspecify.annotations.Nullable;

/**
 * Drives a connected channel's stream on its event loop: decides when to read and to write, and what a failure ends.
 */
final class StreamDriver {
    private final RdmaSocketChannel channel;
    private final Stream stream;
    private final StreamReader reader;
    private final StreamWriter writer;
    final StreamCloser closer;

    // These two are set while the channel has an event loop.
    @Nullable
    RdmaIoHandler handler;

    private StreamSelector.@Nullable Key key;

    /** Whether a write has thrown an exception, upon which Netty closes the channel or shuts its output down. */
    boolean writeFailed;

    StreamDriver(RdmaSocketChannel channel, Stream stream, ChannelOutboundBuffer messages) {
        this.channel = channel;
        this.stream = stream;
        reader = new StreamReader(channel, stream);
        writer = new StreamWriter(stream, messages, channel.config());
        closer = new StreamCloser(channel, this, stream, writer);
    }

    void join(RdmaIoHandler loop) {
        handler = loop;
        key = loop.register(stream, this::ready);
        if (closer.isDraining()) {
            loop.addClosing(closer);
        }
        updateInterest();
    }

    /** A channel that is closing stays on its event loop until it has closed. */
    void leave() {
        if (!closer.hasPutOffClose() && handler != null) {
            cancelKey();
            handler.removeClosing(closer);
            handler = null;
        }
    }

    void cancelKey() {
        if (key != null) {
            key.cancel();
            key = null;
        }
    }

    void updateInterest() {
        if (key != null) {
            key.interest(reader.interest() | (isAwaitingRoom() ? Stream.WRITABLE : 0));
        }
    }

    /** While this holds a flush need do nothing, since the next try comes when the stream has room. */
    boolean isAwaitingRoom() {
        return closer.isDraining() || (writer.isWaiting() && !channel.isOutputShutdown());
    }

    private void ready(int readiness) {
        try {
            if ((readiness & Stream.WRITABLE) != 0 && isAwaitingRoom()) {
                if (closer.isDraining()) {
                    closer.advance();
                } else {
                    channel.resumeFlush();
                }
            }
            reader.ready(readiness);
            updateInterest();
        } catch (RuntimeException | Error failure) {
            fail(failure);
        }
    }

    /** After such a failure bytes may have been lost, so the peer must not find an orderly end. */
    void fail(Throwable cause) {
        stream.errorFlag.raised = true;
        channel.pipeline().fireExceptionCaught(cause);
        channel.closeNow();
    }

    void write() throws Exception {
        boolean wasPutOff = writer.isWaiting();
        try {
            if (key != null) {
                key.expectTraffic();
            }
            try {
                writer.send();
            } catch (SocketException broken) {
                if (!staysOpenForReading(broken, wasPutOff)) {
                    throw broken;
                }
            }
            updateInterest();
        } catch (Exception failure) {
            writeFailed = true;
            throw failure;
        } catch (Error failure) {
            fail(failure);
        }
    }

    /**
     * Netty closes a channel whose write has failed, and so drops the bytes that have arrived. On TCP the same write
     * may have gone into the socket's buffer before the peer's reset came, and those bytes would have been read.
     */
    private boolean staysOpenForReading(SocketException broken, boolean wasPutOff) {
        if (!channel.config().isAutoClose() || !reader.hasUnread() || !writer.hasUnsent()) {
            return false;
        }
        // While the pipeline reads, the messages stay queued, and fail when they are tried after the last byte.
        return channel.reading || (wasPutOff && writer.failFlushed(broken));
    }

    void shutdownInput() {
        reader.shutdown();
        updateInterest();
    }

    /** Netty also does this unasked, after any failure of a write that does not close the channel. */
    void shutdownOutput(boolean asked) {
        if (stream.errorFlag.raised || !(asked || writeFailed)) {
            stream.errorFlag.raised = true;
            channel.closeNow();
        } else {
            stream.shutdownOutput();
            updateInterest();
        }
    }
}
