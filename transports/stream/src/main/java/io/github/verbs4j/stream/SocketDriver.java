package io.github.verbs4j.stream;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import io.github.verbs4j.stream.internal.PortReservation;
import io.github.verbs4j.stream.internal.Settings;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketImpl;
import java.net.SocketOption;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** What is behind an {@link RdmaSocket} or an {@link RdmaServerSocket}. The JDK's classes check state and arguments. */
final class SocketDriver extends SocketImpl {
    private final SocketSettings options;
    private final boolean isServer;
    private volatile @Nullable InetSocketAddress local;
    private volatile @Nullable PortReservation reservation;
    private volatile @Nullable RdmaChannel channel;
    private volatile @Nullable RdmaServerChannel listener;
    private volatile @Nullable Future<?> attempt;
    private volatile boolean closed;

    SocketDriver(StreamOptions defaults, boolean isServer) {
        this.isServer = isServer;
        options = new SocketSettings(defaults.settings, isServer);
    }

    /** Nothing is made until it binds or connects. */
    @Override
    protected void create(boolean stream) {}

    /** A server takes its port as it listens, which follows at once. */
    @Override
    protected void bind(InetAddress host, int number) throws IOException {
        int given = number;
        if (!isServer) {
            PortReservation taken = PortReservation.take(new InetSocketAddress(host, number));
            reservation = taken;
            Unreachable.closeAfter(this, taken::close);
            given = taken.localAddress().getPort();
        }
        local = new InetSocketAddress(host, given);
        address = host;
        localport = given;
        closeIfClosed();
    }

    private void releasePort() {
        PortReservation held = reservation;
        if (held != null) {
            held.close();
        }
    }

    @Override
    protected void listen(int backlog) throws IOException {
        Settings settings = options.settings().withBacklog(Settings.nearestBacklog(backlog));
        RdmaServerChannel opened = new RdmaServerChannel(requireNonNull(local), settings, Waiting.AS_A_SOCKET);
        localport = opened.localAddress().getPort();
        listener = opened;
        closeIfClosed();
    }

    @Override
    protected void accept(SocketImpl accepted) throws IOException {
        if (!(accepted instanceof SocketDriver driver)) {
            throw new SocketException("An RdmaServerSocket accepts only RdmaSockets");
        }
        try {
            driver.adopt(requireNonNull(listener).accept(options.timeout()));
        } catch (IOException failure) {
            throw asSockets(failure);
        }
    }

    @Override
    protected void connect(String host, int number) throws IOException {
        connect(new InetSocketAddress(host, number), 0);
    }

    @Override
    protected void connect(InetAddress host, int number) throws IOException {
        connect(new InetSocketAddress(host, number), 0);
    }

    @Override
    protected void connect(SocketAddress peer, int millis) throws IOException {
        Settings settings = options.settings();
        if (millis > 0) {
            settings = settings.withConnection(settings.connection().withTimeout(Duration.ofMillis(millis)));
        }
        releasePort();
        try {
            adopt(RdmaChannel.connect((InetSocketAddress) peer, local, settings, Waiting.AS_A_SOCKET, started -> {
                attempt = started;
                if (closed) {
                    started.cancel(true);
                }
            }));
        } catch (IOException failure) {
            throw asSockets(failure);
        }
    }

    private void adopt(RdmaChannel connected) throws SocketException {
        local = connected.localAddress();
        localport = connected.localAddress().getPort();
        address = connected.remoteAddress().getAddress();
        port = connected.remoteAddress().getPort();
        options.connectedWith(connected.stream.settings());
        channel = connected;
        options.applyTo(connected);
        closeIfClosed();
    }

    /** Another thread's close may have missed what was just made. */
    private void closeIfClosed() throws SocketException {
        if (closed) {
            close();
            throw new SocketException("Socket closed");
        }
    }

    @Override
    protected InputStream getInputStream() throws IOException {
        return new ChannelStreams.Input(connected(), SocketDriver::asSockets);
    }

    @Override
    protected OutputStream getOutputStream() throws IOException {
        return new ChannelStreams.Output(connected(), SocketDriver::asSockets);
    }

    @Override
    protected int available() throws IOException {
        return getInputStream().available();
    }

    @Override
    protected void shutdownInput() throws IOException {
        connected().shutdownInput();
    }

    @Override
    protected void shutdownOutput() throws IOException {
        connected().shutdownOutput();
    }

    private RdmaChannel connected() throws SocketException {
        RdmaChannel connected = channel;
        if (connected == null) {
            throw new SocketException("Socket is not connected");
        }
        return connected;
    }

    /** For an {@link InterruptedIOException} the JDK's socket closes itself, and throws one of its own. */
    private static IOException asSockets(IOException failure) {
        return switch (failure) {
            case ClosedByInterruptException _ -> new InterruptedIOException("Closed by interrupt");
            case ClosedChannelException _ -> new SocketException("Socket closed");
            default -> failure;
        };
    }

    @Override
    protected void sendUrgentData(int data) throws IOException {
        throw new SocketException("An RDMA stream has no urgent data");
    }

    @Override
    protected void close() {
        closed = true;
        releasePort();
        Future<?> connecting = attempt;
        if (connecting != null) {
            connecting.cancel(true);
        }
        RdmaChannel connected = channel;
        if (connected != null) {
            options.linger().ifPresentOrElse(connected::close, connected::close);
        }
        RdmaServerChannel listening = listener;
        if (listening != null) {
            listening.close();
        }
    }

    @Override
    public void setOption(int id, Object value) throws SocketException {
        options.set(id, value);
        RdmaChannel connected = channel;
        if (connected != null) {
            options.applyTo(connected);
        }
    }

    @Override
    public Object getOption(int id) throws SocketException {
        if (id == SO_BINDADDR) {
            return requireNonNullElseGet(local, () -> new InetSocketAddress(0)).getAddress();
        }
        return options.get(id);
    }

    @Override
    protected <T> void setOption(SocketOption<T> name, T value) throws IOException {
        int id = SocketSettings.idOf(name);
        if (!name.type().isInstance(value)) {
            throw new IllegalArgumentException("Invalid value '" + value + "'");
        }
        setOption(id, value);
    }

    @Override
    protected <T> T getOption(SocketOption<T> name) throws IOException {
        return name.type().cast(getOption(SocketSettings.idOf(name)));
    }

    @Override
    protected Set<SocketOption<?>> supportedOptions() {
        return SocketSettings.IDS.keySet();
    }
}
