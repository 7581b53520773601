package io.github.verbs4j.netty;

import io.github.verbs4j.stream.internal.Reactor;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoOps;
import io.netty.channel.IoRegistration;
import io.netty.util.concurrent.ThreadAwareExecutor;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * What an event loop waits on in place of a selector. It serves {@link RdmaSocketChannel}s and
 * {@link RdmaServerSocketChannel}s of any number of devices, and no other kind of channel. After traffic it polls
 * briefly for more, and then sleeps.
 */
public final class RdmaIoHandler implements IoHandler {
    final Reactor reactor = new Reactor();

    private final ThreadAwareExecutor loop;
    private final Set<Registration> registrations = ConcurrentHashMap.newKeySet();

    /** For each closed channel whose last bytes are still on their way. */
    private final Set<CompletableFuture<?>> closing = ConcurrentHashMap.newKeySet();

    private RdmaIoHandler(ThreadAwareExecutor loop) {
        this.loop = loop;
    }

    /** For {@code new MultiThreadIoEventLoopGroup(...)}. No device is opened until a channel binds or connects. */
    public static IoHandlerFactory newFactory() {
        return RdmaIoHandler::new;
    }

    @Override
    public int run(IoHandlerContext context) {
        if (!context.canBlock()) {
            return reactor.run(0);
        }
        // A handler may have left the thread interrupted, which would keep it from ever sleeping.
        Thread.interrupted();
        return reactor.run(context.delayNanos(System.nanoTime()));
    }

    @Override
    public void wakeup() {
        if (!loop.isExecutorThread(Thread.currentThread())) {
            reactor.wakeUp();
        }
    }

    @Override
    public boolean isCompatible(Class<? extends IoHandle> handleType) {
        return handleType == AbstractRdmaChannel.Handle.class;
    }

    @Override
    public IoRegistration register(IoHandle handle) {
        if (!(handle instanceof AbstractRdmaChannel.Handle channel)) {
            throw new IllegalArgumentException("An RDMA event loop serves only RDMA channels, not " + handle);
        }
        Registration registration = new Registration(channel);
        registrations.add(registration);
        return registration;
    }

    @Override
    public void prepareToDestroy() {
        List.copyOf(registrations).forEach(registration -> registration.channel.close());
    }

    /** Waits until what was written has arrived. No kernel would send it on, if the process now exited. */
    @Override
    public void destroy() {
        closing.forEach(CompletableFuture::join);
    }

    /** Keeps the event loop from terminating until {@code closed} is complete, which it must do normally. */
    @SuppressWarnings("CollectionUndefinedEquality") // Each future equals itself alone.
    void outlast(CompletableFuture<?> closed) {
        closing.add(closed);
        CompletableFuture<?> _ = closed.thenRun(() -> closing.remove(closed));
    }

    /** Its attachment is the handler, in whose reactor a channel then registers its stream. */
    private final class Registration implements IoRegistration {
        final AbstractRdmaChannel.Handle channel;

        Registration(AbstractRdmaChannel.Handle channel) {
            this.channel = channel;
        }

        @Override
        @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
        public <T> T attachment() {
            return (T) RdmaIoHandler.this;
        }

        @Override
        public long submit(IoOps ops) {
            throw new UnsupportedOperationException("An RDMA channel sets its interest in the reactor");
        }

        @Override
        public boolean isValid() {
            return registrations.contains(this);
        }

        @Override
        public boolean cancel() {
            return registrations.remove(this);
        }
    }
}
