package io.github.verbs4j.stream;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.stream.internal.Settings;
import java.net.SocketException;
import java.net.SocketOption;
import java.net.SocketOptions;
import java.net.StandardSocketOptions;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** A socket's options, by the numbers of {@link SocketOptions}. Any thread may use them. */
final class SocketSettings {
    static final Map<SocketOption<?>, Integer> IDS = Map.of(
            StandardSocketOptions.SO_RCVBUF, SocketOptions.SO_RCVBUF,
            StandardSocketOptions.SO_SNDBUF, SocketOptions.SO_SNDBUF,
            StandardSocketOptions.SO_KEEPALIVE, SocketOptions.SO_KEEPALIVE,
            StandardSocketOptions.SO_LINGER, SocketOptions.SO_LINGER,
            StandardSocketOptions.SO_REUSEADDR, SocketOptions.SO_REUSEADDR,
            StandardSocketOptions.TCP_NODELAY, SocketOptions.TCP_NODELAY,
            StandardSocketOptions.IP_TOS, SocketOptions.IP_TOS);

    /** Those that are not among the settings. Those that mean nothing for RDMA are only remembered. */
    private final Map<Integer, Object> others = new HashMap<>(Map.of(
            SocketOptions.SO_TIMEOUT,
            0,
            SocketOptions.SO_LINGER,
            -1,
            SocketOptions.IP_TOS,
            0,
            SocketOptions.TCP_NODELAY,
            false,
            SocketOptions.SO_OOBINLINE,
            false));

    private Settings settings;

    SocketSettings(Settings settings, boolean isServer) {
        this.settings = settings;
        others.put(SocketOptions.SO_REUSEADDR, isServer);
    }

    static int idOf(SocketOption<?> name) {
        Integer id = IDS.get(requireNonNull(name, "name"));
        if (id == null) {
            throw new UnsupportedOperationException("'" + name + "' not supported");
        }
        return id;
    }

    synchronized Settings settings() {
        return settings;
    }

    /** An accepted socket has the settings of its listener. */
    synchronized void connectedWith(Settings actual) {
        settings = actual;
    }

    synchronized Duration timeout() {
        return Duration.ofMillis(number(SocketOptions.SO_TIMEOUT));
    }

    synchronized Optional<Duration> linger() {
        int seconds = number(SocketOptions.SO_LINGER);
        return seconds < 0 ? Optional.empty() : Optional.of(Duration.ofSeconds(seconds));
    }

    private int number(int id) {
        return (Integer) requireNonNull(others.get(id));
    }

    synchronized void applyTo(RdmaChannel channel) {
        channel.setReadTimeout(timeout());
        channel.stream.keepAlive(settings.keepAlive());
        channel.stream.resizeBuffers(settings.receiveBuffer(), settings.sendBuffer());
    }

    synchronized void set(int id, Object value) throws SocketException {
        Object before = get(id);
        switch (id) {
            case SocketOptions.SO_RCVBUF -> resize((Integer) value, settings.sendBuffer());
            case SocketOptions.SO_SNDBUF -> resize(settings.receiveBuffer(), (Integer) value);
            case SocketOptions.SO_KEEPALIVE -> {
                if (!value.equals(before)) {
                    settings = settings.withKeepAlive((Boolean) value ? Settings.DEFAULTS.keepAlive() : Duration.ZERO);
                }
            }
            case SocketOptions.SO_LINGER ->
                others.put(id, value instanceof Integer seconds ? Math.clamp(seconds, -1, 65_535) : -1);
            case SocketOptions.IP_TOS -> {
                settings = settings.withConnection(settings.connection().withTrafficClass((Integer) value));
                others.put(id, value);
            }
            default -> others.put(id, value);
        }
    }

    private void resize(int receiveBytes, int sendBytes) {
        if (receiveBytes < 0 || sendBytes < 0) {
            throw new IllegalArgumentException("Invalid send/receive buffer size");
        }
        settings = settings.withBuffers(Settings.nearestBuffer(receiveBytes), Settings.nearestBuffer(sendBytes));
    }

    synchronized Object get(int id) throws SocketException {
        Object value = switch (id) {
            case SocketOptions.SO_RCVBUF -> settings.receiveBuffer();
            case SocketOptions.SO_SNDBUF -> settings.sendBuffer();
            case SocketOptions.SO_KEEPALIVE -> !settings.keepAlive().isZero();
            default -> others.get(id);
        };
        if (value == null) {
            throw new SocketException("An RDMA socket has no option " + id);
        }
        return value;
    }
}
