package io.github.verbs4j.agent.internal.sockets;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.github.verbs4j.internal.support.Signal;
import io.github.verbs4j.stream.internal.Wait;
import io.github.verbs4j.stream.internal.pairing.DualListener;
import io.github.verbs4j.stream.internal.pairing.StreamSocket;
import java.io.FileDescriptor;
import java.io.IOException;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;

/** A listener whose connections come from a {@link DualListener}, which has a duplicate of its descriptor. */
final class Listening implements Endpoint {
    private static final MethodHandle DUP = Linker.nativeLinker()
            .downcallHandle(
                    Linker.nativeLinker().defaultLookup().findOrThrow("dup"),
                    FunctionDescriptor.of(JAVA_INT, JAVA_INT));

    /** The JDK's own listen. */
    interface TcpListen {
        void start() throws IOException;
    }

    private final DualListener listener;
    private final FileDescriptor socket;
    private final Signal news = new Signal();

    private Listening(DualListener listener, FileDescriptor socket) {
        this.listener = listener;
        this.socket = socket;
    }

    /** Stands in for {@code listen}. */
    static void start(FileDescriptor socket, int backlog, TcpListen tcp) throws IOException {
        Descriptor descriptor = Descriptor.of(Jdk.number(socket));
        DualListener listener = DualListener.open(
                Jdk.localAddress(socket), Jdk.option(socket, StandardSocketOptions.SO_REUSEPORT), Sockets.policy());
        descriptor.whyTcp = listener.whyTcpOnly();
        if (descriptor.whyTcp != null) {
            tcp.start();
            return;
        }
        try {
            Listening listening = new Listening(listener, socket);
            tcp.start();
            listener.serve(duplicate(descriptor.number), backlog, () -> {
                listening.news.raise();
                descriptor.notifySelectors();
            });
            descriptor.setEndpoint(listening);
        } catch (IOException | RuntimeException | Error failure) {
            listener.close();
            throw failure;
        }
    }

    private static ServerSocketChannel duplicate(int number) throws IOException {
        int copy = (int) Jdk.call(DUP, number);
        if (copy < 0) {
            throw new SocketException("Too many open files");
        }
        ServerSocketChannel channel = Jdk.listenerOn(copy);
        channel.configureBlocking(false);
        return channel;
    }

    boolean isReady() {
        return listener.isReady();
    }

    /** Stands in for {@code accept}: gives {@code accepted} its number, and tells the peer's address. */
    int accept(FileDescriptor accepted, InetSocketAddress[] peer) throws Throwable {
        DualListener.Accepted next = listener.poll();
        if (next == null) {
            return Jdk.UNAVAILABLE;
        }
        // The descriptor passes to the user. Nothing closes a channel that is merely dropped.
        int number = Jdk.numberOfChannel(next.tcp());
        peer[0] = (InetSocketAddress) next.tcp().getRemoteAddress();
        Jdk.setNumber(accepted, number);
        StreamSocket rdma = next.rdma();
        if (rdma != null) {
            Descriptor.of(number).setEndpoint(new Connected(rdma, accepted));
            rdma.fitBuffers(Jdk.option(socket, StandardSocketOptions.SO_RCVBUF), 0);
        }
        return 1;
    }

    @Override
    public Wait waitFor(int events) {
        return deadline -> {
            long ticket = news.ticket();
            return isReady() || news.await(ticket, deadline);
        };
    }

    @Override
    public void close() {
        listener.close();
    }
}
