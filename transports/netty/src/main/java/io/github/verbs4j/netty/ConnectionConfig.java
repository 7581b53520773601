package io.github.verbs4j.netty;

import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.stream.RdmaSocket;
import io.github.verbs4j.stream.internal.Settings;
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
    private volatile @Nullable Settings connected;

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

    /** From now on the sizes that it reports are those of the connection's buffers, whatever is asked for. */
    void fixBuffers(Settings actual) {
        connected = actual;
    }

    @Override
    public int getReceiveBufferSize() {
        Settings actual = connected;
        return actual == null ? super.getReceiveBufferSize() : actual.receiveBuffer();
    }

    @Override
    public int getSendBufferSize() {
        Settings actual = connected;
        return actual == null ? super.getSendBufferSize() : actual.sendBuffer();
    }

    Duration keepAlivePeriod() {
        return isKeepAlive() ? Settings.DEFAULTS.keepAlive() : Duration.ZERO;
    }

    @Override
    public SocketChannelConfig setKeepAlive(boolean on) {
        super.setKeepAlive(on);
        if (owner.isRegistered()) {
            owner.later(owner::applyKeepAlive);
        }
        return this;
    }

    @Override
    protected void autoReadCleared() {
        owner.autoReadCleared();
    }
}
