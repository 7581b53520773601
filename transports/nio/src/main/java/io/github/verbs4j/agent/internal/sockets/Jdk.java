package io.github.verbs4j.agent.internal.sockets;

import java.io.FileDescriptor;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.lang.reflect.UndeclaredThrowableException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolFamily;
import java.net.SocketOption;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.spi.AbstractInterruptibleChannel;
import java.nio.channels.spi.SelectorProvider;

/** All that the agent uses of the JDK's internals, beside the calls that it redirects. */
final class Jdk {
    /** The result of a call that would block, as in {@code IOStatus}. */
    static final int UNAVAILABLE = -2;

    /** For {@link #bind}: the socket has the JDK's default family. */
    static final ProtocolFamily ANY_FAMILY = () -> "UNSPEC";

    static final int EPOLL_CTL_ADD = 1;
    static final int EPOLL_CTL_DEL = 2;

    private static final VarHandle NUMBER;
    private static final MethodHandle CHANNELS_NUMBER;
    private static final MethodHandle SELECTORS_NUMBER;
    private static final MethodHandle EPOLL_CTL;
    private static final MethodHandle EPOLL_WAIT;
    private static final MethodHandle LOCAL_ADDRESS;
    private static final MethodHandle CONFIGURE_BLOCKING;
    private static final MethodHandle BIND;
    private static final MethodHandle GET_OPTION;
    private static final MethodHandle SET_OPTION;
    private static final MethodHandle IS_INET;
    private static final MethodHandle NEW_LISTENER;
    private static final MethodHandle BEGIN;
    private static final MethodHandle TAKE_BUFFER;
    private static final MethodHandle RETURN_BUFFER;
    private static final Class<?> EPOLL_PROVIDER;

    // The layout of struct epoll_event.
    static final int EVENT_SIZE;
    static final int EVENT_BITS;
    static final int EVENT_DESCRIPTOR;

    static {
        try {
            Class<FileDescriptor> fd = FileDescriptor.class;
            NUMBER = inside(fd).findVarHandle(fd, "fd", int.class);
            CHANNELS_NUMBER = onObject(method("SelChImpl", "getFDVal"));
            Class<?> selector = type("EPollSelectorImpl");
            SELECTORS_NUMBER = onObject(inside(selector).findGetter(selector, "epfd", int.class));
            EPOLL_CTL = method("EPoll", "ctl", int.class, int.class, int.class, int.class);
            EPOLL_WAIT = method("EPoll", "wait", int.class, long.class, int.class, int.class);
            LOCAL_ADDRESS = method("Net", "localAddress", fd);
            CONFIGURE_BLOCKING = method("IOUtil", "configureBlocking", fd, boolean.class);
            BIND = method("Net", "bind", ProtocolFamily.class, fd, InetAddress.class, int.class);
            GET_OPTION = method("Net", "getSocketOption", fd, SocketOption.class);
            SET_OPTION = method("Net", "setSocketOption", fd, SocketOption.class, Object.class);
            IS_INET = method("ServerSocketChannelImpl", "isNetSocket");
            Class<?> listener = type("ServerSocketChannelImpl");
            NEW_LISTENER = inside(listener)
                    .findConstructor(
                            listener,
                            MethodType.methodType(
                                    void.class, SelectorProvider.class, ProtocolFamily.class, fd, boolean.class));
            Class<?> channel = AbstractInterruptibleChannel.class;
            BEGIN = inside(channel).unreflect(channel.getDeclaredMethod("begin"));
            TAKE_BUFFER = method("Util", "getTemporaryDirectBuffer", int.class);
            RETURN_BUFFER = method("Util", "releaseTemporaryDirectBuffer", ByteBuffer.class);
            EPOLL_PROVIDER = type("EPollSelectorProvider");
            EVENT_SIZE = (int) call(method("EPoll", "eventSize"));
            EVENT_BITS = (int) call(method("EPoll", "eventsOffset"));
            EVENT_DESCRIPTOR = (int) call(method("EPoll", "dataOffset"));
        } catch (ReflectiveOperationException | IOException missing) {
            throw new ExceptionInInitializerError(missing);
        }
    }

    private Jdk() {}

    private static Class<?> type(String name) throws ClassNotFoundException {
        return Class.forName("sun.nio.ch." + name, false, null);
    }

    private static MethodHandles.Lookup inside(Class<?> type) throws IllegalAccessException {
        return MethodHandles.privateLookupIn(type, MethodHandles.lookup());
    }

    private static MethodHandle method(String owner, String name, Class<?>... parameters)
            throws ReflectiveOperationException {
        Class<?> type = type(owner);
        return inside(type).unreflect(type.getDeclaredMethod(name, parameters));
    }

    private static MethodHandle onObject(MethodHandle handle) {
        return handle.asType(handle.type().changeParameterType(0, Object.class));
    }

    /** For what is not on the path of every message. */
    static Object call(MethodHandle handle, Object... arguments) throws IOException {
        try {
            return handle.invokeWithArguments(arguments);
        } catch (IOException | RuntimeException | Error thrown) {
            throw thrown;
        } catch (Throwable impossible) {
            throw new UndeclaredThrowableException(impossible);
        }
    }

    static int number(FileDescriptor descriptor) {
        return (int) NUMBER.get(descriptor);
    }

    static void setNumber(FileDescriptor descriptor, int number) {
        NUMBER.set(descriptor, number);
    }

    static int numberOfChannel(Object channel) throws Throwable {
        return (int) CHANNELS_NUMBER.invokeExact(channel);
    }

    static int numberOfSelector(Object selector) throws Throwable {
        return (int) SELECTORS_NUMBER.invokeExact(selector);
    }

    /** Whether a provider's selectors are those that the agent has patched. An application may bring others. */
    static boolean isPatched(SelectorProvider provider) {
        return EPOLL_PROVIDER.isInstance(provider);
    }

    /** Returns 0 or an errno. */
    static int epollControl(int epoll, int operation, int descriptor, int events) {
        try {
            return (int) EPOLL_CTL.invokeExact(epoll, operation, descriptor, events);
        } catch (RuntimeException | Error thrown) {
            throw thrown;
        } catch (Throwable impossible) {
            throw new UndeclaredThrowableException(impossible);
        }
    }

    /** Returns how many events it has written to {@code address}, or less than 0 after a signal. */
    static int epollWait(int epoll, long address, int most, int millis) throws Throwable {
        return (int) EPOLL_WAIT.invokeExact(epoll, address, most, millis);
    }

    static InetSocketAddress localAddress(FileDescriptor socket) throws IOException {
        return (InetSocketAddress) call(LOCAL_ADDRESS, socket);
    }

    static void configureBlocking(FileDescriptor socket, boolean blocking) throws IOException {
        call(CONFIGURE_BLOCKING, socket, blocking);
    }

    static void bind(ProtocolFamily family, FileDescriptor socket, InetSocketAddress address) throws IOException {
        call(BIND, family, socket, address.getAddress(), address.getPort());
    }

    static <T> T option(FileDescriptor socket, SocketOption<T> option) throws IOException {
        return option.type().cast(call(GET_OPTION, socket, option));
    }

    static <T> void setOption(FileDescriptor socket, SocketOption<T> option, T value) throws IOException {
        call(SET_OPTION, socket, option, value);
    }

    /** As against a Unix-domain socket. */
    static boolean isInet(ServerSocketChannel listener) throws IOException {
        return (boolean) call(IS_INET, listener);
    }

    /** A channel that takes over a descriptor that listens. */
    static ServerSocketChannel listenerOn(int number) throws IOException {
        FileDescriptor descriptor = new FileDescriptor();
        setNumber(descriptor, number);
        return (ServerSocketChannel)
                call(NEW_LISTENER, SelectorProvider.provider(), StandardProtocolFamily.INET, descriptor, true);
    }

    /** Has an interrupt of this thread close the channel, at once if there has been one. */
    static void closeOnInterrupt(AbstractInterruptibleChannel channel) throws Throwable {
        BEGIN.invokeExact(channel);
    }

    /** One of the direct buffers that the JDK keeps for each thread. */
    static ByteBuffer takeBuffer(int size) throws Throwable {
        return (ByteBuffer) TAKE_BUFFER.invokeExact(size);
    }

    static void returnBuffer(ByteBuffer buffer) throws Throwable {
        RETURN_BUFFER.invokeExact(buffer);
    }
}
