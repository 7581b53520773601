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
import io.netty.testsuite.transport.TestsuitePermutation;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapFactory;
import io.netty.testsuite.transport.socket.AbstractClientSocketTest;
import io.netty.testsuite.transport.socket.AbstractServerSocketTest;
import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.util.List;
import net.bytebuddy.ByteBuddy;
import net.bytebuddy.dynamic.loading.ClassLoadingStrategy;
import net.bytebuddy.implementation.InvocationHandlerAdapter;

/**
 * Puts one of Netty's test classes on RDMA. A transport is meant to subclass each of them and override the same few
 * methods, so this makes that subclass. Each has event loops of its own, since some tests block theirs.
 */
final class SuiteTransport implements BootstrapComboFactory<ServerBootstrap, Bootstrap>, AutoCloseable {
    private static final String[] HOOKS = {
        "newFactories", "newAllocators", "newSocketAddress", "newSocket", "assertAddress", "newIoHandlerFactory"
    };

    private final Loops loops = new Loops();
    private final List<ByteBufAllocator> allocators;

    SuiteTransport(boolean everyAllocator) {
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
            case "newSocketAddress" -> Loops.ANY_PORT;
            case "newSocket" -> new RdmaSocket();
            case "newIoHandlerFactory" -> RdmaIoHandler.newFactory();
            default -> {
                InetSocketAddress address = (InetSocketAddress) arguments[0];
                assertThat(address.getAddress()).isEqualTo(Loops.ANY_PORT.getAddress());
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
        return new ServerBootstrap()
                .group(loops.acceptor, loops.servers)
                .channelFactory(onTheDevice(RdmaServerSocketChannel::new));
    }

    @Override
    public Bootstrap newClientInstance() {
        return new Bootstrap().group(loops.clients).channelFactory(onTheDevice(RdmaSocketChannel::new));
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
