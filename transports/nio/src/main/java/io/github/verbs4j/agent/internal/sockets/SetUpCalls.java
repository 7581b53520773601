package io.github.verbs4j.agent.internal.sockets;

import io.github.verbs4j.agent.internal.patch.Redirect;
import io.github.verbs4j.stream.internal.pairing.Dial;
import io.github.verbs4j.stream.internal.pairing.Fallback;
import io.github.verbs4j.stream.internal.pairing.PairingLoop;
import java.io.FileDescriptor;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolFamily;
import java.net.SocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/** Connecting, listening and accepting. */
final class SetUpCalls {
    private SetUpCalls() {}

    @Redirect(call = "Net.connect", in = "SocketChannelImpl", withCaller = true)
    static int connect(
            MethodHandle original,
            ProtocolFamily family,
            FileDescriptor socket,
            SocketAddress peer,
            SocketChannel caller)
            throws IOException {
        Connecting.TcpConnect tcp = () -> (int) Jdk.call(original, family, socket, peer);
        return PairingLoop.isCurrentThread() || !Jdk.isPatched(caller.provider())
                ? tcp.start()
                : Connecting.start(family, socket, (InetSocketAddress) peer, tcp);
    }

    @Redirect(call = "Net.connect", in = "NioSocketImpl")
    static int connect(MethodHandle original, FileDescriptor socket, InetAddress host, int port) throws IOException {
        return Connecting.start(Jdk.ANY_FAMILY, socket, new InetSocketAddress(host, port), () ->
                (int) Jdk.call(original, socket, host, port));
    }

    @Redirect(
            call = "Net.pollConnectNow",
            in = {"SocketChannelImpl", "NioSocketImpl"})
    static boolean isConnected(MethodHandle original, FileDescriptor socket) throws Throwable {
        Endpoint endpoint = Descriptor.endpointOf(socket);
        IOException refused = endpoint instanceof Connecting connecting ? connecting.failure() : null;
        if (refused != null) {
            // It was made on another thread, whose stack tells the caller nothing.
            throw refused.fillInStackTrace();
        }
        return endpoint == null ? isConnectedByTcp(original, socket) : endpoint instanceof Connected;
    }

    private static boolean isConnectedByTcp(MethodHandle original, FileDescriptor socket) throws Throwable {
        Descriptor descriptor = Descriptor.find(socket);
        Dial dial = descriptor == null ? null : descriptor.fallenBack;
        if (descriptor == null || dial == null) {
            return (boolean) original.invokeExact(socket);
        }
        try {
            boolean connected = (boolean) original.invokeExact(socket);
            if (connected) {
                descriptor.fallenBack = null;
                dial.tcpConnected();
            }
            return connected;
        } catch (IOException refused) {
            dial.tcpFailed();
            throw refused;
        }
    }

    /** A socket that was bound to the wildcard gets its address by connecting, which the user's never does. */
    @Redirect(
            call = "Net.localAddress",
            in = {"SocketChannelImpl", "NioSocketImpl"})
    static InetSocketAddress localAddress(MethodHandle original, FileDescriptor socket) throws Throwable {
        return Descriptor.endpointOf(socket) instanceof Connected rdma
                ? rdma.socket.local()
                : (InetSocketAddress) original.invokeExact(socket);
    }

    @Redirect(
            call = "Net.listen",
            in = {"ServerSocketChannelImpl", "NioSocketImpl"},
            withCaller = true)
    static void listen(MethodHandle original, FileDescriptor socket, int backlog, Object caller) throws IOException {
        Listening.TcpListen tcp = () -> Jdk.call(original, socket, backlog);
        if (caller instanceof ServerSocketChannel channel
                && !(Jdk.isInet(channel) && Jdk.isPatched(channel.provider()))) {
            tcp.start();
        } else {
            Listening.start(socket, backlog, tcp);
        }
    }

    @Redirect(
            call = "Net.accept",
            in = {"ServerSocketChannelImpl", "NioSocketImpl"})
    static int accept(MethodHandle original, FileDescriptor socket, FileDescriptor accepted, InetSocketAddress[] peer)
            throws Throwable {
        Descriptor descriptor = Descriptor.find(socket);
        if (descriptor != null && descriptor.endpoint() instanceof Listening listening) {
            return listening.accept(accepted, peer);
        }
        int result = (int) original.invokeExact(socket, accepted, peer);
        Fallback reason = descriptor == null ? null : descriptor.whyTcp;
        if (result > 0 && reason != null) {
            reason.count();
        }
        return result;
    }

    /** A listener's duplicate shares the mode, and the thread that accepts from it must never block. */
    @Redirect(
            call = "IOUtil.configureBlocking",
            in = {"SocketChannelImpl", "ServerSocketChannelImpl", "NioSocketImpl"})
    static void configureBlocking(MethodHandle original, FileDescriptor socket, boolean blocking) throws Throwable {
        Descriptor descriptor = Descriptor.of(Jdk.number(socket));
        synchronized (descriptor) {
            if (!(descriptor.endpoint() instanceof Listening)) {
                original.invokeExact(socket, blocking);
                descriptor.isBlocking = blocking;
            }
        }
    }
}
