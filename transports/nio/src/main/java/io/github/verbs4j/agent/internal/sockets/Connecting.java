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
import java.net.StandardSocketOptions;
import org.jspecify.annotations.Nullable;

/**
 * A socket for which it is not yet decided whether it connects by RDMA or by TCP. Whichever thread next waits for it,
 * selects it or asks about it acts on the decision, since the JDK keeps the descriptor open for those.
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
    private volatile boolean closed;

    // This object's lock guards these. It is held while a blocking socket connects by TCP, so closing does not take it.
    private boolean hasAdvanced;
    private @Nullable IOException failure;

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
        descriptor.change(null, connecting);
        dial.whenDecided(() -> {
            connecting.news.raise();
            descriptor.notifySelectors();
        });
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

    /** If it is decided, hands the descriptor to a stream or to the kernel. Returns whether connecting has failed. */
    synchronized boolean advance() {
        if (!hasAdvanced && !closed && dial.isDecided()) {
            hasAdvanced = true;
            try {
                StreamSocket rdma = dial.finish();
                if (rdma == null) {
                    int _ = connectByTcp();
                    descriptor.change(this, null);
                } else {
                    adopt(rdma);
                }
            } catch (IOException refused) {
                failure = refused;
                descriptor.notifySelectors();
            }
        }
        return failure != null;
    }

    private void adopt(StreamSocket rdma) throws IOException {
        // Closing finds either the new endpoint, or this one, and has then set its flag before it is read here.
        if (!descriptor.change(this, new Connected(rdma, socket)) || closed) {
            rdma.close(0);
            return;
        }
        rdma.fitBuffers(
                Jdk.option(socket, StandardSocketOptions.SO_RCVBUF), Jdk.option(socket, StandardSocketOptions.SO_SNDBUF));
    }

    synchronized void requireNoFailure() throws IOException {
        if (failure != null) {
            throw failure;
        }
    }

    /** Half of a timeout is left to TCP. */
    @Override
    public Wait waitFor(int events) {
        return deadline -> {
            long ticket = news.ticket();
            long now = System.nanoTime();
            if (!closed && !dial.isDecided() && !news.await(ticket, now + (deadline - now) / 2)) {
                dial.hurry();
                return news.await(ticket, deadline);
            }
            return true;
        };
    }

    @Override
    public void close() {
        closed = true;
        dial.cancel();
        news.raise();
        if (descriptor.endpoint() instanceof Connected justMade) {
            justMade.close();
        }
    }
}
