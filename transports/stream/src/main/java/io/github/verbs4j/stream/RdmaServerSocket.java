package io.github.verbs4j.stream;

import java.io.IOException;
import java.net.ServerSocket;
import java.net.SocketException;

/** A {@link ServerSocket} over RDMA. Bind it to the IP address of an RDMA device, or to the wildcard. */
public final class RdmaServerSocket extends ServerSocket {
    /** An unbound socket with the default options. */
    public RdmaServerSocket() {
        this(StreamOptions.defaults());
    }

    /** An unbound socket, whose connections get these options. The backlog is the one that is given to bind. */
    public RdmaServerSocket(StreamOptions options) {
        super(new SocketDriver(options, true));
    }

    @Override
    public RdmaSocket accept() throws IOException {
        if (isClosed() || !isBound()) {
            throw new SocketException(isClosed() ? "Socket is closed" : "Socket is not bound yet");
        }
        RdmaSocket socket = new RdmaSocket();
        implAccept(socket);
        return socket;
    }
}
