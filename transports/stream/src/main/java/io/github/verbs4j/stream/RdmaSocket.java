package io.github.verbs4j.stream;

import java.net.Socket;
import java.net.SocketException;

/**
 * A {@link Socket} over RDMA, for {@code SSLSocket} and for code that knows nothing else. It has no channel and no
 * urgent data. Keep-alive is on by default. Its traffic class counts only before it connects.
 */
public final class RdmaSocket extends Socket {
    /** An unconnected socket with the default options. */
    public RdmaSocket() throws SocketException {
        this(StreamOptions.defaults());
    }

    /** An unconnected socket, whose own options start as these. */
    public RdmaSocket(StreamOptions options) throws SocketException {
        super(new SocketDriver(options, false));
    }
}
