package io.github.verbs4j.netty;

import static net.bytebuddy.matcher.ElementMatchers.namedOneOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.stream.RdmaSocket;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.testsuite.transport.TestsuitePermutation;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapFactory;
import io.netty.testsuite.transport.socket.AbstractClientSocketTest;
import io.netty.testsuite.transport.socket.AbstractServerSocketTest;
import io.netty.util.NetUtil;
import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.util.List;
import net.bytebuddy.ByteBuddy;
import net.bytebuddy.dynamic.loading.ClassLoadingStrategy;
import net.bytebuddy.implementation.InvocationHandlerAdapter;

/**
 * Puts one of Netty's test classes on a transport. A transport is meant to subclass each of them and override the same
 * few methods, so this makes that subclass. Each has event loops of its own, since some tests block theirs.
 */
final class SuiteTransport implements BootstrapComboFactory<ServerBootstrap, Bootstrap>, AutoCloseable {
    private static final String[] HOOKS = {
        "newFactories", "newAllocators", "newSocketAddress", "newSocket", "assertAddress", "newIoHandlerFactory"
    };

    enum Kind {
        RDMA,
        RDMA_OR_TCP,
        NIO;

        IoHandlerFactory handlers() {
            return this == NIO ? NioIoHandler.newFactory() : RdmaIoHandler.newFactory();
        }
    }

    private final Kind kind;
    private final Loops loops;
    private final InetSocketAddress anyPort;
    private final List<ByteBufAllocator> allocators;

    SuiteTransport(Kind kind, boolean everyAllocator) {
        this.kind = kind;
        loops = new Loops(kind.handlers());
        anyPort = kind == Kind.RDMA ? Loops.ANY_PORT : new InetSocketAddress(NetUtil.LOCALHOST, 0);
        allocators = everyAllocator ? TestsuitePermutation.allocator() : List.of(ByteBufAllocator.DEFAULT);
    }

    /** The subclass has the simple name of {@code test}. */
    Class<?> subclass(Class<?> test) {
        return new ByteBuddy()
                .subclass(test)
                .name("rdma." + test.getSimpleName())
                .method(namedOneOf(HOOKS))
                .intercept(InvocationHandlerAdapter.of(this::answer))
                .make()
                .load(test.getClassLoader(), ClassLoadingStrategy.Default.WRAPPER)
                .getLoaded();
    }

    private Object answer(Object test, Method hook, Object[] arguments) throws SocketException {
        return switch (hook.getName()) {
            case "newFactories" -> List.of(factoryFor(test));
            case "newAllocators" -> allocators;
            case "newSocketAddress" -> anyPort;
            case "newSocket" -> kind == Kind.RDMA ? new RdmaSocket() : new Socket();
            case "newIoHandlerFactory" -> kind.handlers();
            default -> {
                InetSocketAddress address = (InetSocketAddress) arguments[0];
                assertThat(address.getAddress()).isEqualTo(anyPort.getAddress());
                yield assertThat(address.getPort()).isPositive();
            }
        };
    }

    private Object factoryFor(Object test) {
        return switch (test) {
            case AbstractClientSocketTest _ -> (BootstrapFactory<Bootstrap>) this::newClientInstance;
            case AbstractServerSocketTest _ -> (BootstrapFactory<ServerBootstrap>) this::newServerInstance;
            default -> this;
        };
    }

    @Override
    public ServerBootstrap newServerInstance() {
        ServerBootstrap server = new ServerBootstrap().group(loops.acceptor, loops.servers);
        return switch (kind) {
            case RDMA -> server.channelFactory(onTheDevice(RdmaServerSocketChannel::new));
            case RDMA_OR_TCP -> server.channel(RdmaOrTcpServerSocketChannel.class);
            case NIO -> server.channel(NioServerSocketChannel.class);
        };
    }

    @Override
    public Bootstrap newClientInstance() {
        Bootstrap client = new Bootstrap().group(loops.clients);
        return switch (kind) {
            case RDMA -> client.channelFactory(onTheDevice(RdmaSocketChannel::new));
            case RDMA_OR_TCP -> client.channel(RdmaOrTcpSocketChannel.class);
            case NIO -> client.channel(NioSocketChannel.class);
        };
    }

    private static <C extends Channel> ChannelFactory<C> onTheDevice(ChannelFactory<C> channels) {
        return () -> {
            C channel = channels.newChannel();
            channel.pipeline().addFirst(new DeviceAddresses());
            return channel;
        };
    }

    @Override
    public void close() {
        loops.close();
    }

    /** Some tests name localhost, which no RDMA device serves. This puts the device's address in place of any. */
    private static final class DeviceAddresses extends ChannelOutboundHandlerAdapter {
        @Override
        public void bind(ChannelHandlerContext context, SocketAddress local, ChannelPromise promise) {
            context.bind(samePort(local), promise);
        }

        @Override
        public void connect(
                ChannelHandlerContext context, SocketAddress remote, SocketAddress local, ChannelPromise promise) {
            context.connect(samePort(remote), local, promise);
        }

        private static InetSocketAddress samePort(SocketAddress address) {
            return new InetSocketAddress(Loops.ANY_PORT.getAddress(), ((InetSocketAddress) address).getPort());
        }
    }
}
