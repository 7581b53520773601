package io.github.verbs4j.netty;

import io.github.verbs4j.stream.internal.Acceptor;
import io.github.verbs4j.stream.internal.Stream;
import io.netty.channel.socket.ServerSocketChannelConfig;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.channels.AlreadyBoundException;
import org.jspecify.annotations.Nullable;

/**
 * Accepts {@link RdmaSocketChannel}s, at an RDMA device's IP address or the wildcard. A loopback address is refused.
 *
 * <p>As on TCP, a handshake is complete before its connection is accepted. The handshake fixes the traffic class, so
 * that is this channel's {@code IP_TOS}, not a child option.
 */
public final class RdmaServerSocketChannel extends AbstractRdmaServerChannel {
    private final ListenerConfig config = new ListenerConfig(this);
    private volatile @Nullable Acceptor acceptor;

    /** An unbound channel, for an event loop of {@link RdmaIoHandler#newFactory}. */
    public RdmaServerSocketChannel() {}

    @Override
    public ServerSocketChannelConfig config() {
        return config;
    }

    @Override
    protected void doBind(SocketAddress address) throws IOException {
        if (acceptor != null) {
            throw new AlreadyBoundException();
        }
        Acceptor listening = Acceptor.listen(ipAddress(address), config.settings(), this::scheduleAccept);
        acceptor = listening;
        local = listening.localAddress();
    }

    @Override
    boolean acceptOne() throws IOException {
        Acceptor listening = acceptor;
        Stream stream = listening == null ? null : listening.poll();
        if (stream == null) {
            return false;
        }
        try {
            deliver(new RdmaSocketChannel(this, stream));
            return true;
        } catch (RuntimeException | Error undelivered) {
            stream.discard();
            throw undelivered;
        }
    }

    @Override
    protected void doClose() {
        open = false;
        Acceptor listening = acceptor;
        if (listening != null) {
            listening.close();
        }
    }
}
