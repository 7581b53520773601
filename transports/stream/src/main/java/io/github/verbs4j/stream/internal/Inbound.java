package io.github.verbs4j.stream.internal;

import java.net.ProtocolException;
import java.nio.ByteBuffer;

/**
 * The receiving direction: a ring that the peer fills in order. Each half is offered to the peer again once it has been
 * read. Credits come back as messages arrive, read or not, so many small writes stall no sooner than one large one.
 */
final class Inbound {
    /** The rest of the receives cover those that wait to be posted again, and the messages that need no credit. */
    static final int CREDITS = Wire.RECEIVES - 2 * Wire.REFILL;

    private final Wire wire;
    private final int size;

    /** Where in the ring the next byte to read is. */
    private int head;

    private int unread;

    /** How many more bytes the peer may write, and in how many more messages. */
    private int granted;

    private int credits = CREDITS;

    /** How many data messages have come, modulo 2^16. */
    private char sequence;

    /** The first half is offered in the greeting. */
    private long halvesOffered = 1;

    Inbound(Wire wire, Settings settings) {
        this.wire = wire;
        size = settings.receiveBuffer();
        granted = size / 2;
    }

    int available() {
        return unread;
    }

    /** A peer that goes beyond its credits finds no receive, which is its own loss. */
    void arrived(int length) throws ProtocolException {
        if (length > granted) {
            throw new ProtocolException(
                    "the peer claimed to have written " + length + " bytes, where it had room for " + granted);
        }
        credits--;
        sequence++;
        granted -= length;
        unread += length;
    }

    int read(ByteBuffer target) {
        int count = Math.min(unread, target.remaining());
        int position = target.position();
        int beforeEnd = Math.min(count, size - head);
        target.put(position, wire.memory, Wire.RING + head, beforeEnd);
        if (beforeEnd < count) {
            target.put(position + beforeEnd, wire.memory, Wire.RING, count - beforeEnd);
        }
        target.position(position + count);
        skip(count);
        return count;
    }

    void skip(int count) {
        head += count < size - head ? count : count - size;
        unread -= count;
    }

    /** Whether the peer should be given room or credits. */
    boolean owesGrant() {
        return hasFreeHalf() || credits <= CREDITS / 2;
    }

    private boolean hasFreeHalf() {
        return unread + granted <= size / 2;
    }

    void grant() {
        int message = Message.of(Message.CREDIT, (char) (sequence + CREDITS));
        if (hasFreeHalf()) {
            wire.offer(halvesOffered, message);
            halvesOffered++;
            granted += size / 2;
        } else {
            wire.tell(message, 0, false);
        }
        credits = CREDITS;
    }
}
