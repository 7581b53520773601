package io.github.verbs4j.stream.internal;

import io.github.verbs4j.Access;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.stream.internal.Buffers.Buffer;
import java.lang.invoke.VarHandle;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The sending direction. It takes only bytes that it can post at once: those for which the peer has offered room and a
 * credit. They stay in the send buffer just until the device has sent them. Positions count from the stream's start.
 */
final class Outbound {
    /** The most bytes in one write. */
    private static final int MAX_TRANSFER = 64 << 10;

    // Within an entry of the table of targets.
    private static final int KEY = 8;
    private static final int LENGTH = 12;

    private final Wire wire;

    /** The most credits that the peer can give: what it gave at first. */
    private final int allCredits;

    /** Credits that are never used. C gives one for each of its receives, though other messages take receives too. */
    private final int spareCredits;

    /** What each entry of the table last held. A peer offers the same few again and again, so they make no garbage. */
    private final RemoteBuffer[] targets = new RemoteBuffer[Wire.TABLE_ENTRIES];

    private int entry;
    private int targetUsed;
    private int credits;

    /** How many messages have used a credit, modulo 2^16. */
    private char sequence;

    private Buffer buffer;

    /** The user's size for the send buffer, and the one that the peer has been told. */
    private int wantedSize;

    private int announcedSize;
    private boolean asksForAllRoom;

    /** The buffer that was in use before position {@link #bufferStart}, until the device has sent its bytes. */
    private @Nullable Buffer replaced;

    private long bufferStart;

    /** Where in the buffer the next transfer starts, and how many bytes of it have been copied there. */
    private int head;

    private int gathered;

    private long posted;

    /** The bytes before this are free, or will be when the signalled requests have completed. */
    private long signalled;

    private long freed;

    Outbound(Wire wire, Settings settings, Greeting peer) {
        this.wire = wire;
        buffer = wire.buffers.send;
        wantedSize = settings.sendBuffer();
        allCredits = peer.credits();
        spareCredits = Math.min(8, allCredits / 4);
        credits = allCredits;
        Arrays.fill(targets, peer.target());
    }

    /** The buffer takes its new size when a write next needs that. */
    void resize(Settings wanted) {
        wantedSize = wanted.sendBuffer();
    }

    /** How many bytes the stream has taken in all. */
    long position() {
        return posted + gathered;
    }

    /** Whether the credits that the peer has returned show that every message has arrived. */
    boolean isAcknowledged() {
        return credits == allCredits && gathered == 0;
    }

    /** How many bytes can be added to the next transfer. {@code wanted} is how many the caller has. */
    int room(int wanted) throws ProtocolException {
        if (gathered == 0) {
            if (!canSendMessage() || !findTarget()) {
                return 0;
            }
            prepareBuffer(wanted);
        }
        return Math.min(Math.min(MAX_TRANSFER, (int) targets[entry].size() - targetUsed), freeInBuffer()) - gathered;
    }

    private boolean canSendMessage() {
        return credits > spareCredits && wire.hasRoomForData();
    }

    /** How much is free from the head on, before the buffer ends. */
    private int freeInBuffer() {
        return buffer.size() - Math.max(head, inFlight());
    }

    private int inFlight() {
        return (int) (posted - Math.max(freed, bufferStart));
    }

    private void prepareBuffer(int wanted) {
        if (head == buffer.size() || inFlight() == 0) {
            // Small messages keep to the same lines of the cache.
            head = 0;
        }
        int size = Math.max(wantedSize, wire.buffers.send.size());
        if (size != buffer.size() && (size < buffer.size() || wanted > buffer.size() - inFlight())) {
            replaceBuffer(size);
        }
    }

    private void replaceBuffer(int size) {
        if (replaced == null) {
            Buffer next = wire.buffers.replace(buffer, size, Access.LOCAL_WRITE);
            if (next.size() == size) {
                replaced = buffer;
                buffer = next;
                bufferStart = posted;
                signalled = posted;
                head = 0;
            }
        }
    }

    /** Copies bytes, for which there is {@link #room}, to the end of the next transfer. */
    void gather(ByteBuffer source, int count) {
        int position = source.position();
        buffer.bytes().put(head + gathered, source, position, count);
        source.position(position + count);
        gathered += count;
    }

    /** Posts the bytes that wait in {@code unsent}, as far as the peer has room. */
    void send(Unsent unsent) throws ProtocolException {
        post();
        for (int room; !unsent.isEmpty() && (room = room(unsent.size())) > 0; post()) {
            gathered = unsent.moveTo(buffer.bytes(), head, room);
        }
    }

    /** Asks the peer to hold as much as it ever does, so that the last bytes need not wait for its user to read. */
    void askForAllRoom() {
        asksForAllRoom = true;
    }

    /** Posts the transfer that has been gathered, if there is one. */
    void post() {
        int length = gathered;
        if (length == 0) {
            return;
        }
        long end = posted + length;
        boolean freeAtOnce = length <= wire.maxInline && freed == posted;
        boolean signal = !freeAtOnce && end - signalled >= buffer.size() / 4;
        wire.writeData(end, signal, buffer, head, length, targets[entry], targetUsed);
        signalled = signal || freeAtOnce ? end : signalled;
        freed = freeAtOnce ? end : freed;
        posted = end;
        gathered = 0;
        head += length;
        targetUsed += length;
        credits--;
        sequence++;
    }

    /** Does what need not go with a write: tells the peer the buffer's size, and frees a buffer that was replaced. */
    void maintain() {
        int size = asksForAllRoom ? Settings.MAX_BUFFER : wantedSize;
        if (announcedSize != size && wire.peerIsVerbs4j && canSendMessage()) {
            wire.tell(Message.of(Message.SEND_BUFFER, size));
            announcedSize = size;
            credits--;
            sequence++;
        }
        if (replaced != null && freed >= bufferStart) {
            wire.buffers.release(replaced);
            replaced = null;
        }
    }

    /** The peer writes an entry at any moment, so each field is read once, and the length, which lands last, first. */
    private boolean findTarget() throws ProtocolException {
        if (targetUsed < targets[entry].size()) {
            return true;
        }
        int next = (entry + 1) % targets.length;
        int at = next * Greeting.ENTRY_BYTES;
        int length = wire.table.getInt(at + LENGTH);
        VarHandle.acquireFence();
        if (length == 0) {
            return false;
        }
        long address = wire.table.getLong(at);
        int key = wire.table.getInt(at + KEY);
        RemoteBuffer last = targets[next];
        if (address != last.address() || key != last.key() || length != last.size()) {
            targets[next] = Greeting.range(address, key, length);
        }
        wire.table.putInt(at + LENGTH, 0);
        entry = next;
        targetUsed = 0;
        return true;
    }

    /** Takes the id of a request that has completed. */
    void completed(long position) {
        freed = Math.max(freed, position);
    }

    /** Takes the number at which messages must now stop. */
    void credit(char limit) throws ProtocolException {
        int now = (char) (limit - sequence);
        if (now < credits || now > allCredits) {
            throw new ProtocolException(
                    "the peer turned " + credits + " credits into " + now + ", having at most " + allCredits);
        }
        credits = now;
    }
}
