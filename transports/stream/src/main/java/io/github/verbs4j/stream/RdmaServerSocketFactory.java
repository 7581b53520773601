package io.github.verbs4j.stream;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import javax.net.ServerSocketFactory;
import org.jspecify.annotations.Nullable;

/** Makes {@link RdmaServerSocket}s, for servers that take a factory or the name of its class. */
public final class RdmaServerSocketFactory extends ServerSocketFactory {
    private final StreamOptions options;

    /** A factory with the default options. */
    public RdmaServerSocketFactory() {
        this(StreamOptions.defaults());
    }

    /** A factory whose sockets have these options. */
    public RdmaServerSocketFactory(StreamOptions options) {
        this.options = requireNonNull(options, "options");
    }

    /** For servers that call this on a class that they are given, which would otherwise get TCP's factory. */
    public static ServerSocketFactory getDefault() {
        return new RdmaServerSocketFactory();
    }

    @Override
    public ServerSocket createServerSocket() {
        return new RdmaServerSocket(options);
    }

    @Override
    public ServerSocket createServerSocket(int port) throws IOException {
        return createServerSocket(port, options.settings.backlog());
    }

    @Override
    public ServerSocket createServerSocket(int port, int backlog) throws IOException {
        return createServerSocket(port, backlog, null);
    }

    @Override
    public ServerSocket createServerSocket(int port, int backlog, @Nullable InetAddress address) throws IOException {
        ServerSocket socket = createServerSocket();
        socket.bind(new InetSocketAddress(address, port), backlog);
        return socket;
    }
}
