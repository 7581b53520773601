package io.github.verbs4j.netty;

import io.netty.channel.IoEvent;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;
import io.netty.channel.IoRegistration;
import io.netty.channel.nio.NioIoHandle;
import io.netty.channel.nio.NioIoHandler;
import io.netty.util.concurrent.ThreadAwareExecutor;
import java.nio.channels.SelectableChannel;
import java.util.function.LongConsumer;

/** The NIO channels of an RDMA event loop, which Netty's own handler serves. */
final class NioChannels {
    private final IoHandler handler;
    private final Runnable onEvent;
    private final LongConsumer onActiveTime;

    /**
     * @param onEvent is run before a channel handles an event
     * @param onActiveTime is told for how many nanoseconds channels did so, if Netty wants to know
     */
    NioChannels(ThreadAwareExecutor loop, Runnable onEvent, LongConsumer onActiveTime) {
        handler = NioIoHandler.newFactory().newHandler(loop);
        handler.initialize();
        this.onEvent = onEvent;
        this.onActiveTime = onActiveTime;
    }

    IoRegistration register(NioIoHandle channel) throws Exception {
        return handler.register(new NioIoHandle() {
            @Override
            public SelectableChannel selectableChannel() {
                return channel.selectableChannel();
            }

            @Override
            public void handle(IoRegistration registration, IoEvent event) {
                onEvent.run();
                channel.handle(registration, event);
            }

            @Override
            public void registered() {
                channel.registered();
            }

            @Override
            public void unregistered() {
                channel.unregistered();
            }

            @Override
            public void close() throws Exception {
                channel.close();
            }
        });
    }

    /** Serves the channels that are ready, and returns how many. It waits up to {@code nanos}, and as Netty allows. */
    int run(IoHandlerContext netty, long nanos) {
        return handler.run(new IoHandlerContext() {
            @Override
            public boolean canBlock() {
                return nanos > 0 && netty.canBlock();
            }

            @Override
            public long delayNanos(long now) {
                return Math.min(nanos, netty.delayNanos(now));
            }

            @Override
            public long deadlineNanos() {
                return netty.deadlineNanos();
            }

            @Override
            public boolean shouldReportActiveIoTime() {
                return netty.shouldReportActiveIoTime();
            }

            @Override
            public void reportActiveIoTime(long activeNanos) {
                onActiveTime.accept(activeNanos);
            }
        });
    }

    void wakeUp() {
        handler.wakeup();
    }

    void closeChannels() {
        handler.prepareToDestroy();
    }

    void destroy() {
        handler.destroy();
    }
}
