package io.github.verbs4j.netty;

import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.stream.RdmaSocket;
import io.github.verbs4j.stream.internal.Settings;
import io.github.verbs4j.stream.internal.Stream;
import io.netty.channel.ChannelException;
import io.netty.channel.socket.DefaultSocketChannelConfig;
import io.netty.channel.socket.SocketChannelConfig;
import java.net.Socket;
import java.net.SocketException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A connection's options. Netty keeps them in a socket, so it is given one that never connects. */
final class ConnectionConfig extends DefaultSocketChannelConfig {
    private final RdmaSocketChannel owner;
    private @Nullable Stream stream;

    ConnectionConfig(RdmaSocketChannel owner) {
        super(owner, unconnectedSocket());
        this.owner = owner;
        super.setKeepAlive(false);
    }

    private static Socket unconnectedSocket() {
        try {
            return new RdmaSocket();
        } catch (SocketException e) {
            throw new ChannelException(e);
        }
    }

    /** For connecting. */
    Settings settings() {
        return Settings.DEFAULTS
                .withBuffers(getReceiveBufferSize(), getSendBufferSize())
                .withKeepAlive(keepAlivePeriod())
                .withConnection(CmOptions.defaults()
                        .withTrafficClass(getTrafficClass())
                        .withTimeout(Settings.connectTimeout(getConnectTimeoutMillis())));
    }

    /** An accepted connection starts with its listener's buffers. */
    void inherit(Settings listener) {
        super.setReceiveBufferSize(listener.receiveBuffer());
        super.setSendBufferSize(listener.sendBuffer());
    }

    /** Gives a stream these options, now and whenever they change. */
    synchronized void applyTo(Stream connected) {
        stream = connected;
        apply();
    }

    private synchronized SocketChannelConfig apply() {
        if (stream != null) {
            stream.resizeBuffers(getReceiveBufferSize(), getSendBufferSize());
            stream.keepAlive(keepAlivePeriod());
        }
        return this;
    }

    private Duration keepAlivePeriod() {
        return isKeepAlive() ? Settings.DEFAULTS.keepAlive() : Duration.ZERO;
    }

    @Override
    public SocketChannelConfig setReceiveBufferSize(int bytes) {
        super.setReceiveBufferSize(bytes);
        return apply();
    }

    @Override
    public SocketChannelConfig setSendBufferSize(int bytes) {
        super.setSendBufferSize(bytes);
        return apply();
    }

    @Override
    public SocketChannelConfig setKeepAlive(boolean on) {
        super.setKeepAlive(on);
        return apply();
    }

    @Override
    protected void autoReadCleared() {
        owner.autoReadCleared();
    }
}
