package io.github.verbs4j.netty;

import static io.netty.channel.ChannelOption.IP_TOS;
import static io.netty.channel.ChannelOption.SO_SNDBUF;

import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.stream.RdmaServerSocket;
import io.github.verbs4j.stream.internal.Settings;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.DefaultServerSocketChannelConfig;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A listener's options. Netty keeps them in a server socket, so it is given one that is never bound. Beside NIO's there
 * are {@code SO_SNDBUF} and {@code IP_TOS}, with which accepted connections start.
 */
final class ListenerConfig extends DefaultServerSocketChannelConfig {
    private final RdmaServerSocketChannel owner;
    private volatile int sendBuffer = Settings.DEFAULTS.sendBuffer();
    private volatile int trafficClass;

    ListenerConfig(RdmaServerSocketChannel owner) {
        super(owner, new RdmaServerSocket());
        this.owner = owner;
        // Each connection in the backlog has queues and locked memory, so the kernel's limit for TCP would be too
        // generous.
        setBacklog(Settings.DEFAULTS.backlog());
    }

    /** For listening. */
    Settings settings() {
        return new Settings(
                getReceiveBufferSize(),
                sendBuffer,
                Duration.ZERO,
                Settings.nearestBacklog(getBacklog()),
                CmOptions.defaults().withTrafficClass(trafficClass));
    }

    @Override
    public Map<ChannelOption<?>, Object> getOptions() {
        return getOptions(super.getOptions(), SO_SNDBUF, IP_TOS);
    }

    @Override
    @SuppressWarnings("unchecked")
    public <T> @Nullable T getOption(ChannelOption<T> option) {
        if (SO_SNDBUF.equals(option)) {
            return (T) Integer.valueOf(sendBuffer);
        }
        return IP_TOS.equals(option) ? (T) Integer.valueOf(trafficClass) : super.getOption(option);
    }

    @Override
    public <T> boolean setOption(ChannelOption<T> option, T value) {
        validate(option, value);
        if (SO_SNDBUF.equals(option)) {
            sendBuffer = Settings.nearestBuffer((Integer) value);
        } else if (IP_TOS.equals(option)) {
            trafficClass = (Integer) value;
        } else {
            return super.setOption(option, value);
        }
        return true;
    }

    @Override
    protected void autoReadCleared() {
        owner.autoReadCleared();
    }
}
