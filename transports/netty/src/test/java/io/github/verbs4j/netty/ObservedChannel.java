package io.github.verbs4j.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultMaxMessagesRecvByteBufAllocator;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.timeout.IdleStateEvent;
import io.netty.util.ReferenceCounted;
import io.netty.util.concurrent.Future;
import java.net.SocketException;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.CRC32;

/** A channel of either transport, with all that its user could have seen of it. */
final class ObservedChannel extends SimpleChannelInboundHandler<ByteBuf> {
    private static final int LARGEST_READ = 16 << 10;

    record Observations(
            List<String> outcomes,
            List<String> events,
            List<String> timeouts,
            long received,
            long checksum,
            List<Integer> referenceCounts,
            String state,
            List<Object> options) {}

    final SocketChannel channel;
    final List<ChannelFuture> calls = new ArrayList<>();
    final List<ReferenceCounted> written = new ArrayList<>();
    long received;

    private final List<String> events = new ArrayList<>();
    private final List<String> timeouts = new ArrayList<>();
    private final CRC32 checksum = new CRC32();

    /** How many more bytes to ask for while auto-read is off. */
    private int wanted;

    ObservedChannel(SocketChannel channel) {
        this.channel = channel;
        channel.pipeline().addLast(this);
        // How bytes are cut into reads depends on timing, so no read may take more than is wanted.
        channel.config().setRecvByteBufAllocator(new DefaultMaxMessagesRecvByteBufAllocator() {
            @Override
            public ExtendedHandle newHandle() {
                return new MaxMessageHandle() {
                    @Override
                    public int guess() {
                        return wanted > 0 ? Math.min(wanted, LARGEST_READ) : LARGEST_READ;
                    }
                };
            }
        });
    }

    void read(int bytes) {
        wanted += bytes;
        channel.read();
    }

    void setAutoRead(boolean on) {
        wanted = 0;
        // This also withdraws a read that is pending.
        channel.config().setAutoRead(true).setAutoRead(on);
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
        received += bytes.readableBytes();
        checksum.update(bytes.nioBuffer());
        wanted = Math.max(0, wanted - bytes.readableBytes());
        if (wanted > 0) {
            context.read();
        }
    }

    @Override
    public void channelRegistered(ChannelHandlerContext context) {
        events.add("registered");
    }

    @Override
    public void channelUnregistered(ChannelHandlerContext context) {
        events.add("unregistered");
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        events.add("active");
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        events.add("inactive");
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof IdleStateEvent idle) {
            timeouts.add(idle.toString());
        } else {
            events.add(event.getClass().getSimpleName());
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        events.add(kind(cause));
    }

    /** Netty's subclasses of these two add only an address, or save a stack trace. */
    private static String kind(Throwable failure) {
        Class<?> type = failure.getClass();
        boolean isNettys = type.getName().startsWith("io.netty.")
                && (failure instanceof ClosedChannelException || failure instanceof SocketException);
        return (isNettys ? type.getSuperclass() : type).getSimpleName();
    }

    private static String outcome(Future<?> call) {
        return !call.isDone() ? "pending" : call.isSuccess() ? "success" : kind(call.cause());
    }

    Observations observations() {
        return new Observations(
                calls.stream().map(ObservedChannel::outcome).toList(),
                List.copyOf(events),
                timeouts.stream().sorted().toList(),
                received,
                checksum.getValue(),
                written.stream().map(ReferenceCounted::refCnt).toList(),
                "open " + channel.isOpen() + ", closed " + channel.closeFuture().isDone()
                        + ", active " + channel.isActive() + ", writable " + channel.isWritable()
                        + ", input shut down " + channel.isInputShutdown()
                        + ", output shut down " + channel.isOutputShutdown(),
                channel.isOpen() ? options() : List.of());
    }

    private List<Object> options() {
        return Stream.of(
                        ChannelOption.AUTO_READ,
                        ChannelOption.SO_KEEPALIVE,
                        ChannelOption.SO_LINGER,
                        ChannelOption.TCP_NODELAY)
                .<Object>map(channel.config()::getOption)
                .toList();
    }
}
