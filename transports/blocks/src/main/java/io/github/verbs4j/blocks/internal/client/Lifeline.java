package io.github.verbs4j.blocks.internal.client;

import static java.util.Objects.requireNonNullElse;

import io.github.verbs4j.blocks.internal.protocol.Rendezvous;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.ConnectionException;
import io.github.verbs4j.cm.ConnectionException.Reason;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Deadline;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousChannelGroup;
import java.nio.channels.AsynchronousSocketChannel;
import java.nio.channels.CompletionHandler;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** The client's socket of a {@link Rendezvous}. It makes the exchange, and then carries heartbeats until it closes. */
final class Lifeline implements AutoCloseable {
    private final AsynchronousSocketChannel socket;
    private Future<?> lastBeat = CompletableFuture.completedFuture(0);
    private volatile boolean intact = true;

    Lifeline(AsynchronousChannelGroup sockets) {
        try {
            socket = AsynchronousSocketChannel.open(sockets);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Connects, sends a frame, and returns the server's. */
    ByteBuffer exchange(InetSocketAddress server, ByteBuffer frame, CmOptions options) throws InterruptedException {
        Deadline deadline = Deadline.after(options.timeout());
        try {
            if (options.source().isPresent() && !options.source().get().isAnyLocalAddress()) {
                socket.bind(new InetSocketAddress(options.source().get(), 0));
            }
            socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
            socket.connect(server).get(deadline.remainingNanos(), TimeUnit.NANOSECONDS);
            socket.write(frame).get(deadline.remainingNanos(), TimeUnit.NANOSECONDS);
            ByteBuffer answer = ByteBuffer.allocate(Rendezvous.FRAME_BYTES);
            while (answer.hasRemaining()) {
                if (socket.read(answer).get(deadline.remainingNanos(), TimeUnit.NANOSECONDS) < 0) {
                    throw new EOFException("The peer closed the socket");
                }
            }
            return answer;
        } catch (ExecutionException e) {
            boolean refused = e.getCause() instanceof ConnectException;
            throw failure(server, refused ? Reason.NO_LISTENER : Reason.ABORTED, requireNonNullElse(e.getCause(), e));
        } catch (IOException e) {
            throw failure(server, Reason.ABORTED, e);
        } catch (TimeoutException e) {
            throw failure(server, Reason.TIMED_OUT, e);
        }
    }

    private static ConnectionException failure(InetSocketAddress server, Reason reason, Throwable cause) {
        ConnectionException failure = new ConnectionException("connect", server, reason, new byte[0]);
        failure.initCause(cause);
        return failure;
    }

    /** Runs {@code onEnd} when the socket has closed. The server sends nothing more, so any read's end means that. */
    void watch(Runnable onEnd) {
        socket.read(ByteBuffer.allocate(1), onEnd, new CompletionHandler<Integer, Runnable>() {
            @Override
            public void completed(Integer count, Runnable ended) {
                intact = false;
                Background.persist(ended);
            }

            @Override
            public void failed(Throwable cause, Runnable ended) {
                intact = false;
                Background.persist(ended);
            }
        });
    }

    boolean isIntact() {
        return intact;
    }

    /** It never waits. While the last beat has not left, another would say nothing new. */
    void beat() {
        if (lastBeat.isDone()) {
            lastBeat = socket.write(ByteBuffer.allocate(1));
        }
    }

    @Override
    public void close() {
        Rendezvous.close(socket);
    }
}
