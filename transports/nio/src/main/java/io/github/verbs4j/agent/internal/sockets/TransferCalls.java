package io.github.verbs4j.agent.internal.sockets;

import io.github.verbs4j.agent.internal.patch.Redirect;
import java.io.FileDescriptor;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;

/** Reading and writing. Where a call would block, it returns as a non-blocking one does, and the JDK then waits. */
final class TransferCalls {
    /** How much of a file is read at a time. */
    private static final int FILE_CHUNK = 64 << 10;

    private TransferCalls() {}

    private static long status(long count) {
        return count == 0 ? Jdk.UNAVAILABLE : count;
    }

    @Redirect(call = "IOUtil.read", in = "SocketChannelImpl")
    static int read(MethodHandle original, FileDescriptor socket, ByteBuffer target, long position, Object dispatcher)
            throws Throwable {
        if (Descriptor.endpointOf(socket) instanceof Connected rdma) {
            int count = rdma.socket.read(target);
            return target.hasRemaining() ? (int) status(count) : count;
        }
        return (int) original.invokeExact(socket, target, position, dispatcher);
    }

    @Redirect(call = "IOUtil.read", in = "SocketChannelImpl")
    static long read(
            MethodHandle original,
            FileDescriptor socket,
            ByteBuffer[] targets,
            int offset,
            int length,
            Object dispatcher)
            throws Throwable {
        if (Descriptor.endpointOf(socket) instanceof Connected rdma) {
            long count = rdma.socket.read(targets, offset, length);
            return hasRemaining(targets, offset, length) ? status(count) : count;
        }
        return (long) original.invokeExact(socket, targets, offset, length, dispatcher);
    }

    private static boolean hasRemaining(ByteBuffer[] buffers, int offset, int length) {
        for (int i = offset + length - 1; i >= offset; i--) {
            if (buffers[i].hasRemaining()) {
                return true;
            }
        }
        return false;
    }

    /** For the streams of a channel's {@code socket()}. */
    @Redirect(call = "SocketChannelImpl.tryRead", in = "SocketChannelImpl")
    static int read(MethodHandle original, Object channel, byte[] bytes, int offset, int length) throws Throwable {
        return Descriptor.endpointOf(Jdk.numberOfChannel(channel)) instanceof Connected rdma
                ? (int) status(rdma.socket.read(ByteBuffer.wrap(bytes, offset, length)))
                : (int) original.invokeExact(channel, bytes, offset, length);
    }

    @Redirect(call = "NioSocketImpl.tryRead", in = "NioSocketImpl")
    static int read(MethodHandle original, Object self, FileDescriptor socket, byte[] bytes, int offset, int length)
            throws Throwable {
        return Descriptor.endpointOf(socket) instanceof Connected rdma
                ? (int) status(rdma.socket.read(ByteBuffer.wrap(bytes, offset, length)))
                : (int) original.invokeExact(self, socket, bytes, offset, length);
    }

    /** In blocking mode the JDK leaves it to the kernel to take every byte. */
    @Redirect(call = "IOUtil.write", in = "SocketChannelImpl", withCaller = true)
    static int write(
            MethodHandle original,
            FileDescriptor socket,
            ByteBuffer source,
            long position,
            Object dispatcher,
            SocketChannel caller)
            throws Throwable {
        if (!(Descriptor.endpointOf(socket) instanceof Connected rdma)) {
            return (int) original.invokeExact(socket, source, position, dispatcher);
        }
        boolean blocking = caller.isBlocking();
        int count = rdma.socket.write(source, !blocking);
        while (blocking && source.hasRemaining()) {
            WaitingCalls.await(rdma, Endpoint.POLLOUT, 0, caller);
            count += rdma.socket.write(source, false);
        }
        return count;
    }

    @Redirect(call = "IOUtil.write", in = "SocketChannelImpl", withCaller = true)
    static long write(
            MethodHandle original,
            FileDescriptor socket,
            ByteBuffer[] sources,
            int offset,
            int length,
            Object dispatcher,
            SocketChannel caller)
            throws Throwable {
        if (!(Descriptor.endpointOf(socket) instanceof Connected rdma)) {
            return (long) original.invokeExact(socket, sources, offset, length, dispatcher);
        }
        boolean blocking = caller.isBlocking();
        long count = rdma.socket.write(sources, offset, length, !blocking);
        int end = offset + length;
        for (int first = offset; blocking && first < end; ) {
            if (sources[first].hasRemaining()) {
                WaitingCalls.await(rdma, Endpoint.POLLOUT, 0, caller);
                count += rdma.socket.write(sources, first, end - first, false);
            } else {
                first++;
            }
        }
        return count;
    }

    /** For the streams of a channel's {@code socket()}. */
    @Redirect(call = "SocketChannelImpl.tryWrite", in = "SocketChannelImpl")
    static int write(MethodHandle original, Object channel, byte[] bytes, int offset, int length) throws Throwable {
        return Descriptor.endpointOf(Jdk.numberOfChannel(channel)) instanceof Connected rdma
                ? (int) status(rdma.socket.write(ByteBuffer.wrap(bytes, offset, length), false))
                : (int) original.invokeExact(channel, bytes, offset, length);
    }

    /** An interrupted virtual thread closes its socket if it has to wait, which for a short write TCP never does. */
    @Redirect(call = "NioSocketImpl.tryWrite", in = "NioSocketImpl")
    static int write(MethodHandle original, Object self, FileDescriptor socket, byte[] bytes, int offset, int length)
            throws Throwable {
        if (Descriptor.endpointOf(socket) instanceof Connected rdma) {
            boolean mustNotWait = Thread.currentThread().isInterrupted();
            return (int) status(rdma.socket.write(ByteBuffer.wrap(bytes, offset, length), mustNotWait));
        }
        return (int) original.invokeExact(self, socket, bytes, offset, length);
    }

    /** On TCP this is {@code sendfile}. */
    @Redirect(call = "FileChannelImpl.transferToSocketChannel", in = "FileChannelImpl")
    static long transfer(MethodHandle original, Object file, long position, int count, Object target) throws Throwable {
        if (!(Descriptor.endpointOf(Jdk.numberOfChannel(target)) instanceof Connected)) {
            return (long) original.invokeExact(file, position, count, target);
        }
        ByteBuffer chunk = Jdk.takeBuffer(FILE_CHUNK);
        try {
            long sent = 0;
            do {
                chunk.clear().limit((int) Math.min(FILE_CHUNK, count - sent));
                if (((FileChannel) file).read(chunk, position + sent) <= 0) {
                    break;
                }
                sent += ((SocketChannel) target).write(chunk.flip());
            } while (sent < count && !chunk.hasRemaining());
            return sent;
        } finally {
            Jdk.returnBuffer(chunk);
        }
    }
}
