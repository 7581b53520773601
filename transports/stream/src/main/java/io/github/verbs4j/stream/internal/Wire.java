package io.github.verbs4j.stream.internal;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.Context;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.ReceiveBatch;
import io.github.verbs4j.Resource;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.cm.Endpoint;
import io.github.verbs4j.internal.support.Undo;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * A stream's queues and registered memory, and the requests that carry its {@link Message}s. It is for one thread at a
 * time.
 *
 * <p>Each stream has a protection domain of its own, with one region in it. A key opens a whole region, and keys can be
 * guessed, so anything less would let a peer write to other connections. It can write anywhere in this region, so
 * nothing that is read from there is trusted.
 */
final class Wire implements AutoCloseable {
    static final int RECEIVES = 384;

    /** Receives are posted again once so many have been used. */
    static final int REFILL = 32;

    /** With the receives, they fit a completion queue of 512. */
    private static final int SENDS = 120;

    /** The most requests that one message takes. */
    private static final int REQUESTS_PER_MESSAGE = 2;

    /** What data leaves free of the send queue, for credits and for closing. */
    private static final int CONTROL_ROOM = 4 * REQUESTS_PER_MESSAGE;

    // The region's first page. The ring follows it, and the send buffer follows that.
    static final int TABLE_ENTRIES = 2;
    private static final int OFFERS = 64;
    private static final int OUTGOING_MESSAGES = 128;
    private static final int INCOMING_MESSAGES = OUTGOING_MESSAGES + SENDS * Integer.BYTES;
    static final int RING = 4096;

    /**
     * From this size on, siw lends an unsignalled write's memory to TCP, which may still read it after a later request
     * has completed. It copies a signalled one.
     */
    private static final int ZERO_COPY = 4096;

    private static final RemoteBuffer NOWHERE = new RemoteBuffer(0, 0, 0);
    private static final SendFlags QUIET_INLINE = SendFlags.UNSIGNALLED.with(SendFlags.INLINE);

    final RcQueuePair pair;
    final CompletionQueue completions;
    final boolean isIwarp;
    final int maxInline;

    /** All of the region, in this host's byte order. Its position and limit never move. */
    final ByteBuffer memory;

    private final ProtectionDomain domain;
    private final MemoryRegion region;
    private final ReceiveBatch refill;
    private final int half;
    private RemoteBuffer peersTable = NOWHERE;
    private int nextReceive;
    private int usedReceives;
    private int nextOutgoing;
    private int quietRun;

    Wire(Endpoint endpoint, Settings settings) {
        Context context = endpoint.context();
        half = settings.receiveBuffer() / 2;
        try (Undo undo = new Undo()) {
            domain = undo.acquire(context::createProtectionDomain, Resource::close);
            completions = undo.acquire(context.completionQueue(SENDS + RECEIVES)::create, Resource::close);
            region = domain.allocate(
                    (long) RING + settings.receiveBuffer() + settings.sendBuffer(), Access.REMOTE_WRITE);
            memory = region.segment().asByteBuffer().order(ByteOrder.nativeOrder());
            // Some iWARP adapters read once as they connect.
            pair = domain.rcQueuePair()
                    .port(endpoint.devicePort())
                    .sendDepth(SENDS)
                    .receiveDepth(RECEIVES)
                    .readDepth(1)
                    .completions(completions)
                    .create();
            isIwarp = pair.transport() == Transport.IWARP;
            maxInline = pair.maxInline();
            refill = pair.newReceiveBatch(REFILL);
            for (usedReceives = RECEIVES; usedReceives > 0; ) {
                refillReceives();
            }
            Wire _ = undo.keep(this);
        }
    }

    /** What to tell the peer on connecting. */
    Greeting greeting() {
        RemoteBuffer whole = region.remoteBuffer();
        return new Greeting(
                ByteOrder.nativeOrder(),
                Inbound.CREDITS,
                whole.slice(0, TABLE_ENTRIES * Greeting.ENTRY_BYTES),
                whole.slice(RING, half));
    }

    /** Writes out, as the peer wants them, the two entries that offer it the halves of the ring. */
    void meet(Greeting peer) {
        peersTable = peer.table();
        RemoteBuffer whole = region.remoteBuffer();
        ByteBuffer offers = memory.duplicate().order(peer.order()).position(OFFERS);
        for (int start : new int[] {RING, RING + half}) {
            offers.putLong(whole.address() + start).putInt(whole.key()).putInt(half);
        }
    }

    static boolean isReceive(Completion completion) {
        return completion.id() < 0;
    }

    /** The message that a receive has brought. */
    int messageOf(Completion receive) throws ProtocolException {
        usedReceives++;
        int immediate = receive.immediate();
        if (immediate != 0 || receive.hasImmediate()) {
            return immediate;
        }
        if (receive.byteCount() != Integer.BYTES) {
            throw new ProtocolException("the peer sent a message of " + receive.byteCount() + " bytes, not 4");
        }
        return memory.getInt(INCOMING_MESSAGES + ~(int) receive.id() * Integer.BYTES);
    }

    boolean needsReceives() {
        return usedReceives >= REFILL;
    }

    void refillReceives() {
        try {
            for (int i = 0; i < REFILL; i++) {
                int slot = nextReceive + i;
                refill.receive(~slot, region, INCOMING_MESSAGES + (long) slot * Integer.BYTES, Integer.BYTES);
            }
            refill.post();
        } finally {
            refill.disown();
        }
        nextReceive = (nextReceive + REFILL) % RECEIVES;
        usedReceives -= REFILL;
    }

    boolean hasRoomForData() {
        return pair.sendSpace() >= REQUESTS_PER_MESSAGE + CONTROL_ROOM;
    }

    boolean hasRoomForControl() {
        return pair.sendSpace() >= REQUESTS_PER_MESSAGE;
    }

    /** Sends a message alone. An {@code id} is not negative, and comes back if the request is signalled. */
    void tell(int message, long id, boolean signal) {
        if (isIwarp) {
            send(message, id, signal);
        } else {
            write(message, id, signal, 0, 0, peersTable, 0);
        }
    }

    /** Offers the peer a half of the ring, as its target with this number, and sends a message. */
    void offer(long number, int message) {
        int source = OFFERS + (int) (number & 1) * Greeting.ENTRY_BYTES;
        long entry = number * Greeting.ENTRY_BYTES % peersTable.size();
        write(message, 0, false, source, Greeting.ENTRY_BYTES, peersTable, entry);
    }

    /** Writes a part of the region to the peer, and sends a message. Up to {@link #maxInline} bytes are copied now. */
    void write(int message, long id, boolean signal, int offset, int length, RemoteBuffer target, long at) {
        if (isIwarp) {
            pair.write(0, region, offset, length, target, at, flags(length >= ZERO_COPY, length));
            send(message, id, signal);
        } else {
            pair.writeWithImmediate(id, region, offset, length, target, at, message, flags(signal, length));
        }
    }

    private void send(int message, long id, boolean signal) {
        int offset = OUTGOING_MESSAGES + nextOutgoing * Integer.BYTES;
        nextOutgoing = (nextOutgoing + 1) % SENDS;
        memory.putInt(offset, message);
        pair.send(id, region, offset, Integer.BYTES, flags(signal, Integer.BYTES));
    }

    /** A write of no bytes. The peer's device answers it, or the queue pair fails. */
    void probe() {
        pair.write(0, region, 0, 0, peersTable, 0, flags(true, 0));
    }

    /** Most requests are not signalled, so that they wake nobody. Enough are to keep room in the send queue. */
    private SendFlags flags(boolean signal, int length) {
        boolean inline = length > 0 && length <= maxInline;
        if (signal || ++quietRun == SENDS / 4) {
            quietRun = 0;
            return inline ? SendFlags.INLINE : SendFlags.NONE;
        }
        return inline ? QUIET_INLINE : SendFlags.UNSIGNALLED;
    }

    /** Closing the queue pair also ends its connection. */
    @Override
    public void close() {
        try (CompletionQueue _ = completions) {
            domain.close();
        }
    }
}
