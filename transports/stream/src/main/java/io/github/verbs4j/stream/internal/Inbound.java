package io.github.verbs4j.stream.internal;

import io.github.verbs4j.Access;
import io.github.verbs4j.stream.internal.Buffers.Buffer;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;

/**
 * The receiving direction: a ring of two halves that the peer fills in turn. Each half is offered to the peer again
 * once it has been read. Credits come back as messages arrive, read or not, so many small writes stall no sooner than
 * one large one.
 *
 * <p>A writer keeps no bytes back for later, since nothing would send them once its process has ended. So what TCP
 * would hold in the writer's send buffer is held here: if the reader falls behind, full halves are moved to the heap.
 */
final class Inbound {
    /** The rest of the receives cover those that wait to be posted again, and the messages that need no credit. */
    static final int CREDITS = Wire.RECEIVES - 2 * Wire.REFILL;

    /** The most of a peer's send buffer that is held for it, unless this end's own is larger. */
    private static final int MAX_HELD_FOR_PEER = 4 << 20;

    /** Halves that are used up faster than this are too small for the traffic. */
    private static final long BUSY_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private static final class Half {
        Buffer buffer;
        boolean offered;
        int filled;
        int taken;

        Half(Buffer buffer) {
            this.buffer = buffer;
        }

        boolean isFull() {
            return filled == buffer.size();
        }
    }

    private final Wire wire;

    /** Bytes that come before the ring's. */
    private final Overflow overflow = new Overflow();

    /** The half that is read next, and the one after it. */
    private Half older;

    private Half newer;

    private Settings settings;
    private int peersSendBuffer;
    private int unread;
    private long received;
    private boolean discards;

    /** How many more messages the peer may send. */
    private int credits = CREDITS;

    /** How many messages have used a credit, modulo 2^16. */
    private char sequence;

    /** How many halves have been offered. The first is in the greeting. */
    private long offers = 1;

    /** The count of offers when the peer was last told that there is no more room. */
    private long offersWhenFull;

    private long lastOfferNanos = System.nanoTime() - BUSY_NANOS;

    Inbound(Wire wire, Settings settings) {
        this.wire = wire;
        this.settings = settings;
        older = new Half(wire.buffers.firstHalf);
        newer = new Half(wire.buffers.secondHalf);
        older.offered = true;
    }

    /** The ring takes its new size as its halves come round. */
    void resize(Settings wanted) {
        settings = wanted;
    }

    int available() {
        return unread;
    }

    /** How many bytes have arrived in all. */
    long received() {
        return received;
    }

    boolean discards() {
        return discards;
    }

    long offers() {
        return offers;
    }

    void arrived(int length) throws ProtocolException {
        Half half = older.isFull() ? newer : older;
        int room = half.offered ? half.buffer.size() - half.filled : 0;
        if (length > room) {
            throw new ProtocolException(
                    "the peer claimed to have written " + length + " bytes, where it had room for " + room);
        }
        useCredit();
        half.filled += length;
        unread += length;
        received += length;
        if (discards) {
            discardAll();
        }
    }

    void peerHasSendBuffer(int size) {
        useCredit();
        peersSendBuffer = size;
    }

    /** A peer that goes beyond its credits finds no receive, which is its own loss. */
    private void useCredit() {
        credits--;
        sequence++;
    }

    int read(ByteBuffer target) {
        int count = Math.min(unread, target.remaining());
        int start = target.position();
        for (int at = start, end = start + count; at < end; ) {
            at += overflow.isEmpty() ? readRing(target, at, end - at) : overflow.read(target, at, end - at);
        }
        target.position(start + count);
        unread -= count;
        return count;
    }

    private int readRing(ByteBuffer target, int at, int most) {
        int count = Math.min(most, older.filled - older.taken);
        target.put(at, older.buffer.bytes(), older.taken, count);
        take(count);
        return count;
    }

    /** Takes bytes out of the older half. Once that is used up, it waits to be offered as the newer. */
    private void take(int count) {
        Half half = older;
        half.taken += count;
        if (half.taken == half.buffer.size()) {
            half.offered = false;
            half.filled = 0;
            half.taken = 0;
            older = newer;
            newer = half;
        }
    }

    /** Drops what has arrived, and from now on what does. */
    void discardAll() {
        discards = true;
        overflow.clear();
        while (older.taken < older.filled) {
            take(older.filled - older.taken);
        }
        unread = 0;
    }

    /** Whether the peer has no room, although it is entitled to more. {@link #moveToHeap} makes some. */
    boolean holdsPeerUp() {
        return isRingFull() && unread < capacity();
    }

    private boolean isRingFull() {
        return older.isFull() && newer.isFull();
    }

    /** Lets the peer tell a user who does not read from a process that does not run. It says so once each time. */
    void tellIfFull() {
        if (isRingFull()
                && unread >= capacity()
                && offersWhenFull != offers
                && wire.peerIsVerbs4j
                && wire.hasRoomForControl()) {
            wire.tell(Message.of(Message.CONTROL, Message.FULL));
            offersWhenFull = offers;
        }
    }

    /** How many unread bytes it may hold, in the ring and on the heap. */
    private int capacity() {
        if (!Overflow.hasRoom()) {
            return 0;
        }
        int most =
                Overflow.hasRoomToSpare() ? Math.max(settings.sendBuffer(), MAX_HELD_FOR_PEER) : settings.sendBuffer();
        return settings.receiveBuffer() + Math.min(peersSendBuffer, most);
    }

    /** Empties full halves, as far as the capacity allows the peer to fill them again. */
    void moveToHeap() {
        for (int promised = unread; older.isFull() && promised < capacity(); ) {
            int count = older.filled - older.taken;
            if (!overflow.add(older.buffer.bytes(), older.taken, count)) {
                return;
            }
            promised += older.buffer.size();
            take(count);
        }
    }

    /** Whether the peer should be given room or credits. */
    boolean owesGrant() {
        return !newer.offered || credits <= CREDITS / 2;
    }

    void grant() {
        if (newer.offered) {
            returnCredits();
            return;
        }
        Half half = older.offered ? newer : older;
        fitToTraffic(half);
        wire.offer(offers, half.buffer, creditMessage());
        half.offered = true;
        offers++;
        credits = CREDITS;
    }

    /** The message also tells the peer how many of its own have arrived. */
    void returnCredits() {
        wire.tell(creditMessage());
        credits = CREDITS;
    }

    private int creditMessage() {
        return Message.of(Message.CREDIT, (char) (sequence + CREDITS));
    }

    private void fitToTraffic(Half empty) {
        Buffer current = empty.buffer;
        int wanted = Math.max(settings.receiveBuffer() / 2, wire.buffers.firstHalf.size());
        if (current.size() == wanted) {
            return;
        }
        long now = System.nanoTime();
        boolean otherHasGrown = Math.max(older.buffer.size(), newer.buffer.size()) == wanted;
        if (current.size() > wanted || otherHasGrown || now - lastOfferNanos < BUSY_NANOS) {
            empty.buffer = wire.buffers.replace(current, wanted, Access.REMOTE_WRITE);
            if (empty.buffer.size() == wanted) {
                wire.buffers.release(current);
            }
        }
        lastOfferNanos = now;
    }
}
