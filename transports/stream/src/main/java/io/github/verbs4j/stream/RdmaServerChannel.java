package io.github.verbs4j.stream;

import io.github.verbs4j.internal.support.Signal;
import io.github.verbs4j.stream.internal.Acceptor;
import io.github.verbs4j.stream.internal.Settings;
import io.github.verbs4j.stream.internal.Stream;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.InterruptibleChannel;
import java.time.Duration;

/**
 * Accepts {@link RdmaChannel}s. As on TCP, handshakes are completed in the background, and connections outlive the
 * listener. An interrupt closes it, and so does becoming unreachable.
 */
public final class RdmaServerChannel implements InterruptibleChannel {
    private final Signal news = new Signal();
    private final Waiting waiting;
    private final Acceptor acceptor;
    private volatile boolean open = true;

    RdmaServerChannel(InetSocketAddress local, Settings settings, Waiting waiting) throws IOException {
        this.waiting = waiting;
        acceptor = Acceptor.listen(local, settings, news::raise);
        try {
            Unreachable.closeAfter(this, acceptor::close);
        } catch (VirtualMachineError shortage) {
            acceptor.close();
            throw shortage;
        }
    }

    /** Listens with the default options. */
    public static RdmaServerChannel listen(InetSocketAddress local) throws IOException {
        return listen(local, StreamOptions.defaults());
    }

    /**
     * Listens at the IP address of an RDMA device, or at the wildcard for all of them. Port 0 takes a free one.
     *
     * @throws BindException if the port is taken, or the address is loopback or no device's
     */
    public static RdmaServerChannel listen(InetSocketAddress local, StreamOptions options) throws IOException {
        return new RdmaServerChannel(local, options.settings, Waiting.AS_A_CHANNEL);
    }

    /** The address that it listens on, with the port that it was given. */
    public InetSocketAddress localAddress() {
        return acceptor.localAddress();
    }

    /** Waits for a connection, for as long as it takes. */
    public RdmaChannel accept() throws IOException {
        return accept(Duration.ZERO);
    }

    /**
     * Waits for a connection. A timeout of zero is for ever.
     *
     * @throws SocketTimeoutException if none came in time
     * @throws SocketException if this host has had to refuse peers, for want of locked memory say. Later ones may
     *     succeed.
     */
    public RdmaChannel accept(Duration timeout) throws IOException {
        long deadline = System.nanoTime() + Waiting.nanos(timeout);
        while (true) {
            long ticket = news.ticket();
            Stream stream = acceptor.poll();
            if (stream != null) {
                try {
                    return new RdmaChannel(stream, waiting);
                } catch (VirtualMachineError shortage) {
                    stream.discard();
                    throw shortage;
                }
            }
            if (!waiting.await(until -> news.await(ticket, until), deadline, this::close)) {
                throw new SocketTimeoutException("Accept timed out");
            }
            if (!open) {
                throw new AsynchronousCloseException();
            }
        }
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    /** Stops listening, and resets the connections that have not been accepted. */
    @Override
    public void close() {
        open = false;
        acceptor.close();
    }

    @Override
    public String toString() {
        return "the stream listener on " + localAddress();
    }
}
