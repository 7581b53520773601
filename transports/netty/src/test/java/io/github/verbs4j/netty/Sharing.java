package io.github.verbs4j.netty;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.function.UnaryOperator;

/** The ways to make a message of a buffer and keep the buffer. Once the message is released, its count is as before. */
enum Sharing {
    RETAINED(ByteBuf::retain),
    UNRELEASABLE(Unpooled::unreleasableBuffer),
    DUPLICATE(ByteBuf::retainedDuplicate),
    READ_ONLY(buffer -> buffer.retain().asReadOnly()),
    ONLY_COMPONENT(buffer -> Unpooled.compositeBuffer().addComponent(true, buffer.retain())),
    TWO_COMPONENTS(buffer -> Unpooled.wrappedUnmodifiableBuffer(
            buffer.retainedSlice(0, buffer.readableBytes() / 2),
            buffer.retainedSlice(buffer.readableBytes() / 2, Math.ceilDiv(buffer.readableBytes(), 2))));

    private final UnaryOperator<ByteBuf> share;

    Sharing(UnaryOperator<ByteBuf> share) {
        this.share = share;
    }

    ByteBuf of(ByteBuf buffer) {
        return share.apply(buffer);
    }
}
