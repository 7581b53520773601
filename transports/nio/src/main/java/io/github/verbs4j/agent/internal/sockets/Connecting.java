package io.github.verbs4j.agent.internal.sockets;

import io.github.verbs4j.internal.support.Signal;
import io.github.verbs4j.stream.internal.Settings;
import io.github.verbs4j.stream.internal.Wait;
import io.github.verbs4j.stream.internal.pairing.Dial;
import io.github.verbs4j.stream.internal.pairing.StreamSocket;
import java.io.FileDescriptor;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolFamily;
import java.net.SocketException;
import java.net.StandardSocketOptions;
import org.jspecify.annotations.Nullable;

/**
 * A socket for which it is not yet decided whether it connects by RDMA or by TCP. The thread that decides also acts on
 * it, since a program may expect its server to see the connection before it has asked how that went.
 */
final class Connecting implements Endpoint {
    /** The JDK's own connect. */
    interface TcpConnect {
        /** Returns above 0 if it has connected. */
        int start() throws IOException;
    }

    private record UserSocket(ProtocolFamily family, FileDescriptor socket) implements Dial.UserSocket {
        @Override
        public @Nullable InetSocketAddress localAddress() throws IOException {
            InetSocketAddress address = Jdk.localAddress(socket);
            return address.getPort() == 0 ? null : address;
        }

        @Override
        public boolean reuseAddress(boolean on) throws IOException {
            boolean former = Jdk.option(socket, StandardSocketOptions.SO_REUSEADDR);
            Jdk.setOption(socket, StandardSocketOptions.SO_REUSEADDR, on);
            return former;
        }

        @Override
        public void bind(InetSocketAddress address) throws IOException {
            Jdk.bind(family, socket, address);
        }
    }

    private final Descriptor descriptor;
    private final FileDescriptor socket;
    private final Dial dial;
    private final TcpConnect tcp;
    private final Signal news = new Signal();

    // These change under the descriptor's lock, which so keeps the socket from being closed while it is used here.
    private volatile boolean isPending = true;
    private volatile @Nullable IOException failure;

    private Connecting(Descriptor descriptor, FileDescriptor socket, Dial dial, TcpConnect tcp) {
        this.descriptor = descriptor;
        this.socket = socket;
        this.dial = dial;
        this.tcp = tcp;
    }

    /** Stands in for {@code connect}, and returns as that does. */
    static int start(ProtocolFamily family, FileDescriptor socket, InetSocketAddress peer, TcpConnect tcp)
            throws IOException {
        Descriptor descriptor = Descriptor.of(Jdk.number(socket));
        Dial dial = Dial.start(new UserSocket(family, socket), peer, Settings.DEFAULTS, Sockets.policy());
        Connecting connecting = new Connecting(descriptor, socket, dial, tcp);
        if (!dial.isTrying()) {
            StreamSocket _ = dial.finish();
            return connecting.connectByTcp();
        }
        descriptor.setEndpoint(connecting);
        dial.whenDecided(connecting::decided);
        return Jdk.UNAVAILABLE;
    }

    private int connectByTcp() throws IOException {
        try {
            int result = tcp.start();
            if (result > 0) {
                dial.tcpConnected();
            } else {
                descriptor.fallenBack = dial;
            }
            return result;
        } catch (IOException refused) {
            dial.tcpFailed();
            throw refused;
        }
    }

    /** Hands the descriptor to a stream or to the kernel. */
    private void decided() {
        synchronized (descriptor) {
            if (!isPending) {
                return;
            }
            try {
                StreamSocket rdma = dial.finish();
                if (rdma == null) {
                    startTcpWithoutBlocking();
                } else {
                    adopt(rdma);
                }
            } catch (IOException | RuntimeException | Error thrown) {
                failure = thrown instanceof IOException refused ? refused : new SocketException(thrown);
                descriptor.notifySelectors();
            }
            isPending = false;
        }
        news.raise();
    }

    private void startTcpWithoutBlocking() throws IOException {
        Jdk.configureBlocking(socket, false);
        try {
            int _ = connectByTcp();
        } finally {
            Jdk.configureBlocking(socket, descriptor.isBlocking);
        }
        descriptor.setEndpoint(null);
    }

    private void adopt(StreamSocket rdma) throws IOException {
        descriptor.setEndpoint(new Connected(rdma, socket));
        rdma.fitBuffers(
                Jdk.option(socket, StandardSocketOptions.SO_RCVBUF),
                Jdk.option(socket, StandardSocketOptions.SO_SNDBUF));
    }

    /** Why it could not connect, if that is known. */
    @Nullable
    IOException failure() {
        return failure;
    }

    /** Half of a timeout is left to TCP. */
    @Override
    public Wait waitFor(int events) {
        return deadline -> {
            long ticket = news.ticket();
            long now = System.nanoTime();
            if (isPending && !news.await(ticket, now + (deadline - now) / 2)) {
                dial.hurry();
                return news.await(ticket, deadline);
            }
            return true;
        };
    }

    @Override
    public void close() {
        synchronized (descriptor) {
            isPending = false;
        }
        dial.cancel();
        news.raise();
        if (descriptor.endpoint() instanceof Connected justMade) {
            justMade.close();
        }
    }
}
