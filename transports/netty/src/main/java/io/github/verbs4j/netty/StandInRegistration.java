package io.github.verbs4j.netty;

import io.github.verbs4j.stream.internal.Stream;
import io.github.verbs4j.stream.internal.StreamSelector;
import io.github.verbs4j.stream.internal.pairing.StreamSocket;
import io.netty.channel.IoOps;
import io.netty.channel.IoRegistration;
import io.netty.channel.nio.NioIoEvent;
import io.netty.channel.nio.NioIoHandle;
import io.netty.channel.nio.NioIoOps;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import org.jspecify.annotations.Nullable;

/** Gives Netty's NIO code the readiness of a {@link StandInChannel}'s stream, as a selector's key would. */
final class StandInRegistration implements IoRegistration {
    private static final NioIoEvent READABLE = () -> NioIoOps.READ;
    private static final NioIoEvent WRITABLE = () -> NioIoOps.WRITE;

    private final RdmaIoHandler loop;
    private final NioIoHandle channel;
    private final StreamSelector.@Nullable Key key;
    private int operations;

    /** That code reads its interest from the key that it expects as the attachment. */
    private final SelectionKey interest = new SelectionKey() {
        @Override
        public int interestOps() {
            return operations;
        }

        @Override
        public SelectionKey interestOps(int wanted) {
            submit(NioIoOps.valueOf(wanted));
            return this;
        }

        @Override
        public boolean isValid() {
            return StandInRegistration.this.isValid();
        }

        @Override
        public void cancel() {
            StandInRegistration.this.cancel();
        }

        @Override
        public SelectableChannel channel() {
            return channel.selectableChannel();
        }

        @Override
        public int readyOps() {
            throw new UnsupportedOperationException();
        }

        @Override
        public Selector selector() {
            throw new UnsupportedOperationException();
        }
    };

    /** {@code connection} is null for a channel that has yet to connect, which has no events. */
    StandInRegistration(RdmaIoHandler loop, NioIoHandle channel, @Nullable StreamSocket connection) {
        this.loop = loop;
        this.channel = channel;
        key = connection == null ? null : loop.register(connection.stream(), this::ready);
    }

    private void ready(int readiness) {
        if ((readiness & Stream.WRITABLE) != 0 && wants(SelectionKey.OP_WRITE)) {
            channel.handle(this, WRITABLE);
        }
        if ((readiness & Stream.READABLE) != 0 && wants(SelectionKey.OP_READ)) {
            channel.handle(this, READABLE);
        }
    }

    private boolean wants(int operation) {
        return (operations & operation) != 0 && channel.selectableChannel().isOpen();
    }

    @Override
    public long submit(IoOps wanted) {
        operations = ((NioIoOps) wanted).value();
        if (key != null) {
            key.interest((wants(SelectionKey.OP_READ) ? Stream.READABLE : 0)
                    | (wants(SelectionKey.OP_WRITE) ? Stream.WRITABLE : 0));
        }
        return operations;
    }

    @Override
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    public <T> T attachment() {
        return (T) interest;
    }

    @Override
    public boolean isValid() {
        return loop.has(this) && channel.selectableChannel().isOpen();
    }

    @Override
    public boolean cancel() {
        operations = 0;
        if (key != null) {
            key.cancel();
        }
        return loop.remove(this);
    }
}
