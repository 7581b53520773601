package io.github.verbs4j.overhead;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;

/** The pipeline of an echo, which is the same on every transport. */
abstract class EchoHandler extends ChannelInboundHandlerAdapter {
    /** With a connection fewer the figures would be wrong, so a failure ends the process. */
    @Override
    public final void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        CaseTimer.fail(cause);
    }

    @Override
    public final void channelInactive(ChannelHandlerContext context) {
        CaseTimer.fail(new IllegalStateException(context.channel() + " has closed"));
    }

    static final class Server extends EchoHandler {
        @Override
        public boolean isSharable() {
            return true;
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            ChannelFuture _ = context.write(message, context.voidPromise());
        }

        @Override
        public void channelReadComplete(ChannelHandlerContext context) {
            context.flush();
        }
    }

    /** Has one message in flight at a time. */
    abstract static class Client extends EchoHandler {
        private final ByteBuf message;
        private final int size;
        private int received;

        Client(int size) {
            message = Unpooled.directBuffer(size).writeZero(size);
            this.size = size;
        }

        /** Called whenever the whole of a message has come back. */
        abstract void onEcho(ChannelHandlerContext context);

        final void send(ChannelHandlerContext context) {
            ChannelFuture _ = context.writeAndFlush(message.retainedDuplicate(), context.voidPromise());
        }

        @Override
        public final void channelRead(ChannelHandlerContext context, Object echo) {
            ByteBuf bytes = (ByteBuf) echo;
            received += bytes.readableBytes();
            bytes.release();
            if (received == size) {
                received = 0;
                onEcho(context);
            }
        }
    }
}
