package io.github.verbs4j.rss.internal;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * Calls one queue's handler, and refers to the packet that is in it. All that a call reads and writes is in this one
 * object, since each further reference would cost every packet a load.
 *
 * @param <H> the API's type of handler
 */
public abstract class HandlerCall<H> extends PacketRef {
    /** How many packets handlers have been given. */
    public long packets;

    public long bytes;

    private @Nullable H handler;

    /** Gives {@code target} the API's object for the packet that this refers to. */
    protected abstract void invoke(H target);

    @SuppressWarnings("ReferenceEquality")
    final void setHandler(H next) {
        // A store of a reference costs a barrier of the collector.
        if (handler != next) {
            handler = next;
        }
    }

    final void give(int packetsBuffer, int packetsLength) {
        H target = requireNonNull(handler);
        packets++;
        bytes += packetsLength;
        buffer = packetsBuffer;
        length = packetsLength;
        invoke(target);
    }
}
