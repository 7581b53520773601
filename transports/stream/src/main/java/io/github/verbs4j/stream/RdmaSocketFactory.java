package io.github.verbs4j.stream;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import javax.net.SocketFactory;
import org.jspecify.annotations.Nullable;

/** Makes {@link RdmaSocket}s, for clients that take a factory or the name of its class. */
public final class RdmaSocketFactory extends SocketFactory {
    private final StreamOptions options;

    /** A factory with the default options. */
    public RdmaSocketFactory() {
        this(StreamOptions.defaults());
    }

    /** A factory whose sockets start with these options. */
    public RdmaSocketFactory(StreamOptions options) {
        this.options = requireNonNull(options, "options");
    }

    /** For clients that call this on a class that they are given, which would otherwise get TCP's factory. */
    public static SocketFactory getDefault() {
        return new RdmaSocketFactory();
    }

    @Override
    public Socket createSocket() throws IOException {
        return new RdmaSocket(options);
    }

    @Override
    public Socket createSocket(String host, int port) throws IOException {
        return connect(new InetSocketAddress(host, port), null);
    }

    @Override
    public Socket createSocket(InetAddress host, int port) throws IOException {
        return connect(new InetSocketAddress(requireNonNull(host, "host"), port), null);
    }

    @Override
    public Socket createSocket(String host, int port, @Nullable InetAddress localHost, int localPort)
            throws IOException {
        return connect(new InetSocketAddress(host, port), new InetSocketAddress(localHost, localPort));
    }

    @Override
    public Socket createSocket(InetAddress host, int port, @Nullable InetAddress localHost, int localPort)
            throws IOException {
        return connect(
                new InetSocketAddress(requireNonNull(host, "host"), port), new InetSocketAddress(localHost, localPort));
    }

    /** A socket that fails to connect closes itself. */
    private Socket connect(InetSocketAddress peer, @Nullable InetSocketAddress local) throws IOException {
        Socket socket = createSocket();
        if (local != null) {
            socket.bind(local);
        }
        socket.connect(peer);
        return socket;
    }
}
