package io.github.verbs4j.agent.internal.sockets;

import io.github.verbs4j.stream.internal.Stream;
import io.github.verbs4j.stream.internal.Wait;
import io.github.verbs4j.stream.internal.pairing.StreamSocket;
import java.io.FileDescriptor;
import java.io.IOException;
import java.net.StandardSocketOptions;

/** A socket whose connection is on RDMA. */
final class Connected implements Endpoint {
    final StreamSocket socket;

    private final FileDescriptor options;
    private final Wait readable;
    private final Wait writable;

    /** The JDK closes in two steps, and after the first the descriptor no longer has the options. */
    private volatile boolean closed;

    Connected(StreamSocket socket, FileDescriptor options) {
        this.socket = socket;
        this.options = options;
        readable = socket.stream().waitFor(Stream.READABLE);
        writable = socket.stream().waitFor(Stream.WRITABLE);
    }

    static int readinessFor(int events) {
        return ((events & POLLIN) == 0 ? 0 : Stream.READABLE) | ((events & POLLOUT) == 0 ? 0 : Stream.WRITABLE);
    }

    static int eventsOf(int readiness) {
        return ((readiness & Stream.READABLE) == 0 ? 0 : POLLIN) | ((readiness & Stream.WRITABLE) == 0 ? 0 : POLLOUT);
    }

    @Override
    public Wait waitFor(int events) {
        return events == POLLIN ? readable : writable;
    }

    @Override
    public void close() {
        if (!closed) {
            socket.close(linger());
            closed = true;
        }
    }

    private int linger() {
        try {
            return Jdk.option(options, StandardSocketOptions.SO_LINGER);
        } catch (IOException unreadable) {
            return -1;
        }
    }
}
