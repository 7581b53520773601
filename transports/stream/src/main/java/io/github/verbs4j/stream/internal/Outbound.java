package io.github.verbs4j.stream.internal;

import io.github.verbs4j.address.RemoteBuffer;
import java.lang.invoke.VarHandle;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * The sending direction: a buffer whose bytes are written to the targets that the peer offers, as far as its credits
 * go. Bytes that must wait leave together later. Positions count from the start of the stream.
 */
final class Outbound {
    /** The most bytes in one write. */
    private static final int MAX_TRANSFER = 64 << 10;

    // Within an entry of the table of targets.
    private static final int KEY = 8;
    private static final int LENGTH = 12;

    private final Wire wire;
    private final int start;
    private final int size;

    /** The most credits that the peer can give: what it gave at first. */
    private final int allCredits;

    /** Credits that are never used. C gives one for each of its receives, though other messages take receives too. */
    private final int spareCredits;

    /** What each entry of the table last held. A peer offers the same few again and again, so they make no garbage. */
    private final RemoteBuffer[] targets = new RemoteBuffer[Wire.TABLE_ENTRIES];

    private int entry;
    private int targetUsed;
    private int credits;

    /** How many data messages have been sent, modulo 2^16. */
    private char sequence;

    private long appended;
    private long posted;

    /** The bytes before this are free, or will be when the signalled requests have completed. */
    private long signalled;

    private long freed;

    /** Where in the buffer the first byte that has not been posted is. */
    private int head;

    Outbound(Wire wire, Settings settings, Greeting peer) {
        this.wire = wire;
        start = Wire.RING + settings.receiveBuffer();
        size = settings.sendBuffer();
        allCredits = peer.credits();
        spareCredits = Math.min(8, allCredits / 4);
        credits = allCredits;
        Arrays.fill(targets, peer.target());
    }

    /** How many bytes the stream has had in all. */
    long position() {
        return appended;
    }

    boolean hasUnposted() {
        return posted != appended;
    }

    int room() {
        return size - (int) (appended - freed);
    }

    /** Whether there is enough room to be worth waking a writer. */
    boolean isWritable() {
        return room() >= size / 4;
    }

    boolean canSendAtOnce(int length) {
        return posted == appended
                && credits > spareCredits
                && length <= Math.min(Math.min(room(), MAX_TRANSFER), targets[entry].size() - targetUsed);
    }

    int append(ByteBuffer source) {
        int count = Math.min(Math.min(room(), MAX_TRANSFER), source.remaining());
        int position = source.position();
        if (freed == appended) {
            // Small messages keep to the same lines of the cache.
            head = 0;
        }
        int tail = wrap(head + (int) (appended - posted));
        int beforeEnd = Math.min(count, size - tail);
        wire.memory.put(start + tail, source, position, beforeEnd);
        if (beforeEnd < count) {
            wire.memory.put(start, source, position + beforeEnd, count - beforeEnd);
        }
        source.position(position + count);
        appended += count;
        return count;
    }

    private int wrap(int offset) {
        return offset < size ? offset : offset - size;
    }

    /** Posts as much as the peer and the send queue have room for. */
    void post() throws ProtocolException {
        while (posted != appended && credits > spareCredits && wire.hasRoomForData() && findTarget()) {
            RemoteBuffer target = targets[entry];
            int inBuffer = Math.min((int) (appended - posted), size - head);
            int length = Math.min(Math.min(inBuffer, MAX_TRANSFER), (int) target.size() - targetUsed);
            long end = posted + length;
            boolean freeAtOnce = length <= wire.maxInline && freed == posted;
            boolean signal = !freeAtOnce && end - signalled >= size / 4;
            wire.write(Message.of(Message.DATA, length), end, signal, start + head, length, target, targetUsed);
            signalled = signal || freeAtOnce ? end : signalled;
            freed = freeAtOnce ? end : freed;
            posted = end;
            head = wrap(head + length);
            targetUsed += length;
            credits--;
            sequence++;
        }
    }

    /** The peer writes an entry at any moment, so each field is read once, and the length, which lands last, first. */
    private boolean findTarget() throws ProtocolException {
        if (targetUsed < targets[entry].size()) {
            return true;
        }
        int next = (entry + 1) % targets.length;
        int at = next * Greeting.ENTRY_BYTES;
        int length = wire.memory.getInt(at + LENGTH);
        VarHandle.acquireFence();
        if (length == 0) {
            return false;
        }
        long address = wire.memory.getLong(at);
        int key = wire.memory.getInt(at + KEY);
        RemoteBuffer last = targets[next];
        if (address != last.address() || key != last.key() || length != last.size()) {
            targets[next] = Greeting.range(address, key, length);
        }
        wire.memory.putInt(at + LENGTH, 0);
        entry = next;
        targetUsed = 0;
        return true;
    }

    /** Takes the id of a request that has completed. */
    void completed(long position) {
        freed = Math.max(freed, position);
    }

    /** Takes the number at which data messages must now stop. */
    void credit(char limit) throws ProtocolException {
        int now = (char) (limit - sequence);
        if (now < credits || now > allCredits) {
            throw new ProtocolException(
                    "the peer turned " + credits + " credits into " + now + ", having at most " + allCredits);
        }
        credits = now;
    }
}
