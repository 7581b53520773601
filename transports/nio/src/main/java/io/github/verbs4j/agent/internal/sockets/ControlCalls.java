package io.github.verbs4j.agent.internal.sockets;

import io.github.verbs4j.agent.internal.patch.Redirect;
import java.io.FileDescriptor;
import java.lang.invoke.MethodHandle;
import java.net.ProtocolFamily;
import java.net.SocketException;
import java.net.SocketOption;
import java.net.StandardSocketOptions;

/** Options, shutting down and closing. */
final class ControlCalls {
    private static final int SHUT_RD = 0;

    private ControlCalls() {}

    @Redirect(
            call = "Net.setSocketOption",
            in = {"SocketChannelImpl", "NioSocketImpl"})
    static void setOption(MethodHandle original, FileDescriptor socket, SocketOption<?> option, Object value)
            throws Throwable {
        original.invokeExact(socket, option, value);
        if (Descriptor.endpointOf(socket) instanceof Connected rdma && value instanceof Integer size) {
            rdma.socket.fitBuffers(
                    option.equals(StandardSocketOptions.SO_RCVBUF) ? size : 0,
                    option.equals(StandardSocketOptions.SO_SNDBUF) ? size : 0);
        }
    }

    /** The JDK sets only {@code SO_LINGER} this way, which is read at closing. */
    @Redirect(call = "Net.setSocketOption", in = "SocketChannelImpl")
    static void setOption(
            MethodHandle original, FileDescriptor socket, ProtocolFamily family, SocketOption<?> option, Object value)
            throws Throwable {
        original.invokeExact(socket, family, option, value);
    }

    @Redirect(
            call = "Net.available",
            in = {"SocketChannelImpl", "NioSocketImpl"})
    static int available(MethodHandle original, FileDescriptor socket) throws Throwable {
        if (Descriptor.endpointOf(socket) instanceof Connected rdma) {
            int _ = rdma.socket.stream().poll();
            return rdma.socket.stream().available();
        }
        return (int) original.invokeExact(socket);
    }

    @Redirect(
            call = "Net.sendOOB",
            in = {"SocketChannelImpl", "NioSocketImpl"})
    static int sendUrgentData(MethodHandle original, FileDescriptor socket, byte value) throws Throwable {
        if (Descriptor.endpointOf(socket) instanceof Connected) {
            throw new SocketException("This connection is on RDMA, which has no urgent data."
                    + " Leave its port out with the agent's option ports=.");
        }
        return (int) original.invokeExact(socket, value);
    }

    @Redirect(
            call = "Net.shutdown",
            in = {"SocketChannelImpl", "NioSocketImpl"})
    static void shutDown(MethodHandle original, FileDescriptor socket, int direction) throws Throwable {
        if (!(Descriptor.endpointOf(socket) instanceof Connected rdma)) {
            original.invokeExact(socket, direction);
        } else if (direction == SHUT_RD) {
            rdma.socket.stream().shutdownInput();
        } else {
            rdma.socket.stream().shutdownOutput();
        }
    }

    /** The first step of closing while other threads are in a call. The last of them takes the second. */
    @Redirect(
            call = "NativeDispatcher.preClose",
            in = {"SocketChannelImpl", "ServerSocketChannelImpl", "NioSocketImpl"})
    static void beginClosing(MethodHandle original, Object dispatcher, FileDescriptor socket, long reader, long writer)
            throws Throwable {
        try {
            closeEndpoint(socket);
        } finally {
            original.invokeExact(dispatcher, socket, reader, writer);
        }
    }

    @Redirect(
            call = "NativeDispatcher.close",
            in = {"SocketChannelImpl", "ServerSocketChannelImpl", "NioSocketImpl"})
    static void close(MethodHandle original, Object dispatcher, FileDescriptor socket) throws Throwable {
        Descriptor descriptor = Descriptor.find(socket);
        try {
            closeEndpoint(socket);
        } finally {
            if (descriptor != null) {
                descriptor.forget();
            }
            original.invokeExact(dispatcher, socket);
        }
    }

    private static void closeEndpoint(FileDescriptor socket) {
        Endpoint endpoint = Descriptor.endpointOf(socket);
        if (endpoint != null) {
            endpoint.close();
        }
    }
}
