package io.github.verbs4j.netty;

import io.netty.channel.AbstractChannel;
import io.netty.channel.Channel;
import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.IoEvent;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandle;
import io.netty.channel.IoRegistration;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.UnresolvedAddressException;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** What connections and listeners share: a place on an event loop, and whether the pipeline wants to read. */
abstract class AbstractRdmaChannel extends AbstractChannel {
    private static final ChannelMetadata METADATA = new ChannelMetadata(false, 16);

    volatile boolean open = true;
    volatile @Nullable InetSocketAddress local;

    /** Whether the pipeline is to be given what arrives. */
    boolean reading;

    /** Whether the pipeline has asked for a read since it was last given a message. */
    private boolean readPending;

    private @Nullable IoRegistration registration;

    AbstractRdmaChannel(@Nullable Channel parent) {
        super(parent);
    }

    /** Makes what the event loop waits for agree with {@link #reading}. */
    abstract void updateInterest();

    @Override
    public boolean isOpen() {
        return open;
    }

    @Override
    public ChannelMetadata metadata() {
        return METADATA;
    }

    @Override
    protected @Nullable SocketAddress localAddress0() {
        return local;
    }

    @Override
    protected boolean isCompatible(EventLoop loop) {
        return loop instanceof IoEventLoop io && io.isCompatible(Handle.class);
    }

    @Override
    protected void doRegister(ChannelPromise promise) {
        try {
            // On the event loop, registering is done at once.
            registration = ((IoEventLoop) eventLoop())
                    .register(new Handle())
                    .syncUninterruptibly()
                    .getNow();
            joinedLoop();
            promise.setSuccess();
        } catch (RuntimeException | Error failure) {
            cancelRegistration();
            promise.tryFailure(failure);
        }
    }

    void joinedLoop() {
        updateInterest();
    }

    void leavingLoop() {}

    @Override
    protected void doDeregister() throws Exception {
        try {
            // Netty does not try again if an Error has cut doClose short, but it does come here next.
            if (closeFuture().isDone()) {
                doClose();
            }
            leavingLoop();
        } finally {
            cancelRegistration();
        }
    }

    private void cancelRegistration() {
        if (registration != null) {
            registration.cancel();
            registration = null;
        }
    }

    @Override
    protected void doDisconnect() throws Exception {
        doClose();
    }

    /** Closes the channel without going through its pipeline. */
    final void closeNow() {
        unsafe().close(unsafe().voidPromise());
    }

    /** That of its event loop, while it is registered. */
    final @Nullable RdmaIoHandler handler() {
        return registration == null ? null : registration.attachment();
    }

    /**
     * Runs a task on the event loop that the channel has by then, since it may be moving to another. If the JVM runs
     * out of memory or stack during the task, it is run again.
     *
     * @return false if that loop has shut down, and so has closed the channel
     */
    final boolean later(Runnable task) {
        try {
            eventLoop().execute(() -> {
                try {
                    if (eventLoop().inEventLoop()) {
                        task.run();
                        return;
                    }
                } catch (VirtualMachineError shortage) {
                    // Nothing else would do the task's work, and somebody is waiting for it.
                }
                later(task);
            });
            return true;
        } catch (RejectedExecutionException shutDown) {
            return false;
        }
    }

    @Override
    protected void doBeginRead() {
        readPending = true;
        reading = true;
        updateInterest();
    }

    final void deliver(Object message) {
        readPending = false;
        pipeline().fireChannelRead(message);
    }

    /** After a round of reading: goes on only with auto-read, or if a handler has asked meanwhile. */
    final void finishReading() {
        reading &= readPending || config().isAutoRead();
        updateInterest();
    }

    final void autoReadCleared() {
        if (!isRegistered() || eventLoop().inEventLoop()) {
            stopReading();
        } else {
            later(this::stopReading);
        }
    }

    private void stopReading() {
        readPending = false;
        reading = false;
        updateInterest();
    }

    /** Refuses what NIO refuses, and in the same way. */
    static InetSocketAddress ipAddress(SocketAddress address) {
        if (!(address instanceof InetSocketAddress ip)) {
            throw new UnsupportedAddressTypeException();
        }
        if (ip.isUnresolved()) {
            throw new UnresolvedAddressException();
        }
        return ip;
    }

    /** Lets an event loop count the channel, and close it on shutting down. Readiness comes from the selector. */
    final class Handle implements IoHandle {
        @Override
        public void handle(IoRegistration registration, IoEvent event) {
            throw new UnsupportedOperationException("An RDMA event loop has no events of this kind");
        }

        @Override
        public void close() {
            closeNow();
        }
    }
}
