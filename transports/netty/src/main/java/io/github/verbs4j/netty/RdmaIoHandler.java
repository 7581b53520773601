package io.github.verbs4j.netty;

import io.github.verbs4j.stream.internal.Stream;
import io.github.verbs4j.stream.internal.StreamSelector;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoOps;
import io.netty.channel.IoRegistration;
import io.netty.channel.nio.NioIoHandle;
import io.netty.util.concurrent.SingleThreadEventExecutor;
import io.netty.util.concurrent.ThreadAwareExecutor;
import io.netty.util.internal.logging.InternalLogger;
import io.netty.util.internal.logging.InternalLoggerFactory;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * What an event loop waits on in place of NIO's selector. It serves this package's channels, of any number of devices,
 * and beside them every NIO channel. After traffic it polls briefly for more, and then sleeps.
 */
public final class RdmaIoHandler implements IoHandler {
    private static final InternalLogger LOG = InternalLoggerFactory.getInstance(RdmaIoHandler.class);

    /**
     * How often the channels that are closing look at their deadlines. They cannot schedule tasks for that, because an
     * event loop cancels those when it shuts down.
     */
    private static final long CLOSING_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private final StreamSelector selector = new StreamSelector();
    private final ThreadAwareExecutor loop;

    /** The channels that are not NIO's. */
    private final Map<IoRegistration, IoHandle> registrations = new ConcurrentHashMap<>();

    /** From the first NIO channel on. The loop then sleeps in their selector. */
    private volatile @Nullable NioChannels nio;

    /** The channels whose {@code close} or {@code shutdownOutput} has yet to complete. */
    private final Set<StreamCloser> closing = new HashSet<>();

    /** For each closed stream whose last bytes the device is still sending. */
    private final Set<CompletableFuture<?>> unfinished = ConcurrentHashMap.newKeySet();

    private final BooleanSupplier idle = this::isIdle;
    private final Runnable wakeFromNio = this::wakeFromNio;
    private @Nullable IoHandlerContext lastContext;

    /** Whether another thread has asked the {@link #run} in progress to return. */
    private volatile boolean woken;

    private long lastClosingCheck = System.nanoTime();

    /** Whether Netty wants to know {@link #activeNanos}, which it does if it scales the number of its event loops. */
    private boolean timed;

    /** The time spent on streams that were ready, since it was last reported. Polling and sleeping do not count. */
    private long activeNanos;

    private RdmaIoHandler(ThreadAwareExecutor loop) {
        this.loop = loop;
    }

    /** For {@code new MultiThreadIoEventLoopGroup(...)}. No device is opened until a channel binds or connects. */
    public static IoHandlerFactory newFactory() {
        return new IoHandlerFactory() {
            @Override
            public IoHandler newHandler(ThreadAwareExecutor loop) {
                return new RdmaIoHandler(loop);
            }

            @Override
            public boolean isChangingThreadSupported() {
                return true;
            }
        };
    }

    @Override
    public int run(IoHandlerContext context) {
        try {
            lastContext = context;
            timed = context.shouldReportActiveIoTime();
            long nanos = context.canBlock() ? context.delayNanos(System.nanoTime()) : 0;
            NioChannels others = nio;
            int handled = others == null ? poll(nanos) : pollWith(others, context, nanos);
            if (woken) {
                woken = false;
            }
            if (timed) {
                context.reportActiveIoTime(activeNanos);
                activeNanos = 0;
            }
            return handled;
        } catch (VirtualMachineError shortage) {
            // Thrown on, it would end the event loop with all its channels. Whatever was ready still is.
            LOG.warn("An RDMA event loop was interrupted by an error, and goes on", shortage);
            return 0;
        }
    }

    /** Serves the streams that are ready, and returns how many. It waits up to {@code nanos} for one. */
    private int poll(long nanos) {
        if (closing.isEmpty()) {
            return selector.run(nanos, idle);
        }
        int handled = selector.run(Math.min(nanos, CLOSING_CHECK_NANOS), () -> false);
        if (System.nanoTime() - lastClosingCheck >= CLOSING_CHECK_NANOS) {
            lastClosingCheck = System.nanoTime();
            List.copyOf(closing).forEach(StreamCloser::advance);
        }
        return handled;
    }

    private int pollWith(NioChannels others, IoHandlerContext context, long nanos) {
        int handled = poll(0);
        try {
            boolean sleeps = handled == 0 && nanos > 0 && selector.arm(wakeFromNio);
            long limit = closing.isEmpty() ? nanos : CLOSING_CHECK_NANOS;
            return handled + others.run(context, sleeps ? limit : 0);
        } finally {
            selector.stopWaiting();
        }
    }

    private void wakeFromNio() {
        NioChannels others = nio;
        if (others != null) {
            others.wakeUp();
        }
    }

    /**
     * Whether returning would only have Netty call again. With no task scheduled it asks for one second, whatever the
     * time is. The owner of a {@code ManualIoEventLoop} may have other work.
     */
    private boolean isIdle() {
        if (woken || lastContext == null || !(loop instanceof SingleThreadEventExecutor) || !lastContext.canBlock()) {
            return false;
        }
        long now = System.nanoTime();
        long delay = lastContext.delayNanos(now);
        return delay > 0 && delay == lastContext.delayNanos(now + delay);
    }

    StreamSelector.Key register(Stream stream, IntConsumer ready) {
        return selector.register(stream, readiness -> {
            long start = timed ? System.nanoTime() : 0;
            ready.accept(readiness);
            activeNanos += timed ? System.nanoTime() - start : 0;
        });
    }

    /** Has {@link StreamCloser#advance} called now and then, and keeps the event loop running for it. */
    void addClosing(StreamCloser closer) {
        closing.add(closer);
    }

    void removeClosing(StreamCloser closer) {
        closing.remove(closer);
    }

    @Override
    public void wakeup() {
        if (!loop.isExecutorThread(Thread.currentThread())) {
            woken = true;
            selector.wakeUp();
            wakeFromNio();
        }
    }

    @Override
    public boolean isCompatible(Class<? extends IoHandle> handleType) {
        return handleType == AbstractRdmaChannel.Handle.class || NioIoHandle.class.isAssignableFrom(handleType);
    }

    @Override
    public IoRegistration register(IoHandle handle) throws Exception {
        IoRegistration registration;
        if (handle instanceof AbstractRdmaChannel.Handle) {
            registration = new Registration();
        } else if (!(handle instanceof NioIoHandle channel)) {
            throw new IllegalArgumentException("An RDMA event loop serves RDMA and NIO channels, not " + handle);
        } else if (channel.selectableChannel() instanceof StandInChannel standIn) {
            registration = new StandInRegistration(this, channel, standIn.connection());
        } else {
            return nioChannels().register(channel);
        }
        registrations.put(registration, handle);
        return registration;
    }

    private NioChannels nioChannels() {
        NioChannels others = nio;
        if (others == null) {
            others = new NioChannels(loop, selector::stopWaiting, nanos -> activeNanos += nanos);
            nio = others;
        }
        return others;
    }

    boolean has(IoRegistration registration) {
        return registrations.containsKey(registration);
    }

    boolean remove(IoRegistration registration) {
        return registrations.remove(registration) != null;
    }

    /** Closes the channels, and sends what they had flushed. Netty may run no further I/O after this call. */
    @Override
    public void prepareToDestroy() {
        while (true) {
            try {
                List.copyOf(registrations.values()).forEach(RdmaIoHandler::close);
                NioChannels others = nio;
                if (others != null) {
                    others.closeChannels();
                }
                while (!closing.isEmpty()) {
                    poll(CLOSING_CHECK_NANOS);
                }
                return;
            } catch (VirtualMachineError shortage) {
                LOG.warn("Closing an RDMA event loop's channels was interrupted by an error, and goes on", shortage);
            }
        }
    }

    private static void close(IoHandle channel) {
        try {
            channel.close();
        } catch (Exception failure) {
            LOG.warn("Closing {} failed", channel, failure);
        }
    }

    /** Waits until the device has sent the last bytes of the closed streams, which needs no reader. */
    @Override
    public void destroy() {
        // Netty skips that step if the shutdown begins while the event loop runs its tasks.
        prepareToDestroy();
        NioChannels others = nio;
        if (others != null) {
            others.destroy();
        }
        unfinished.forEach(CompletableFuture::join);
    }

    /** Keeps the event loop from terminating until {@code closed} is complete, which it must do normally. */
    @SuppressWarnings("CollectionUndefinedEquality") // Each future equals itself alone.
    void awaitOnTermination(CompletableFuture<?> closed) {
        unfinished.add(closed);
        CompletableFuture<?> _ = closed.thenRun(() -> unfinished.remove(closed));
    }

    /** Its attachment is the handler, in whose selector a channel then registers its stream. */
    private final class Registration implements IoRegistration {
        @Override
        @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
        public <T> T attachment() {
            return (T) RdmaIoHandler.this;
        }

        @Override
        public long submit(IoOps ops) {
            throw new UnsupportedOperationException("An RDMA channel sets its interest in the selector");
        }

        @Override
        public boolean isValid() {
            return has(this);
        }

        @Override
        public boolean cancel() {
            return remove(this);
        }
    }
}
