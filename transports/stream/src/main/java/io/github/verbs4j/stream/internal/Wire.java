package io.github.verbs4j.stream.internal;

import io.github.verbs4j.Completion;
import io.github.verbs4j.Context;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.ReceiveBatch;
import io.github.verbs4j.Resource;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.Worker;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.cm.Endpoint;
import io.github.verbs4j.internal.support.Undo;
import io.github.verbs4j.stream.internal.Buffers.Buffer;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * A stream's queues and registered memory, and the requests that carry its {@link Message}s. It is for one thread at a
 * time.
 *
 * <p>Each stream has a protection domain of its own. A key opens a whole region, and keys can be guessed, so anything
 * less would let a peer write to other connections.
 *
 * <p>It has a worker of its own too. A queue pair cannot change its completion queue, and a stream is made before its
 * event loop is chosen, and may move to another.
 *
 * <p>A send's id is the position that the stream had reached, and a receive's is negative.
 */
final class Wire implements AutoCloseable {
    static final int RECEIVES = 192;

    /**
     * Receives are posted again once so many have been used. {@code receiveInto} would post each after its own poll,
     * which costs more where most polls find one message.
     */
    static final int REFILL = 16;

    /** With the receives, they fit a completion queue of 256. */
    private static final int SENDS = 60;

    /** One in so many is signalled. After more, the queue pair would signal one itself, of which no handler hears. */
    private static final int SIGNAL_EVERY = SENDS / 2;

    /** The most requests that one message takes. */
    private static final int REQUESTS_PER_MESSAGE = 2;

    /** The most that is posted in one step without data: the credits, the last message and its confirmation. */
    private static final int REQUESTS_PER_CONTROL = 3;

    /** What data leaves free of the send queue, for credits and for closing. */
    private static final int CONTROL_ROOM = 3 * REQUESTS_PER_CONTROL;

    /** Marks the id of a request that was posted to learn when all before it has arrived. */
    private static final long CONFIRMATION = 1L << 62;

    // Places in the page for the protocol, which starts with the table of targets.
    static final int TABLE_ENTRIES = 2;
    private static final int OFFERS = 64;
    private static final int OUTGOING_MESSAGES = 128;
    private static final int INCOMING_MESSAGES = OUTGOING_MESSAGES + SENDS * Integer.BYTES;

    private static final RemoteBuffer NOWHERE = new RemoteBuffer(0, 0, 0);
    private static final SendFlags QUIET_INLINE = SendFlags.UNSIGNALLED.with(SendFlags.INLINE);

    final RcQueuePair pair;
    final Worker worker;
    final boolean isIwarp;
    final int maxInline;
    final Buffers buffers;

    /** Where the peer writes its offers, in this host's byte order. */
    final ByteBuffer table;

    boolean peerIsVerbs4j;

    private final ProtectionDomain domain;
    private final Buffer control;
    private final ReceiveBatch refill;

    /** The page for the protocol, in the peer's byte order. */
    private final ByteBuffer offers;

    private RemoteBuffer peersTable = NOWHERE;
    private int nextReceive;
    private int usedReceives;
    private int nextOutgoing;
    private int quietRun;

    Wire(Endpoint endpoint, Settings settings) {
        Context context = endpoint.context();
        try (Undo undo = new Undo()) {
            domain = undo.acquire(context::createProtectionDomain, Resource::close);
            worker = undo.acquire(context.completionQueue(SENDS + RECEIVES)::createWorker, Resource::close);
            buffers = undo.acquire(() -> new Buffers(domain, settings), Buffers::close);
            control = buffers.control;
            table = control.bytes();
            offers = table.duplicate();
            // On iWARP a read confirms what was sent, and some adapters read once as they connect.
            pair = domain.rcQueuePair()
                    .port(endpoint.devicePort())
                    .sendDepth(SENDS)
                    .receiveDepth(RECEIVES)
                    .readDepth(1)
                    .worker(worker)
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
    Greeting greeting(long password) {
        return new Greeting(
                true,
                ByteOrder.nativeOrder(),
                Inbound.CREDITS,
                control.remote().slice(0, TABLE_ENTRIES * Greeting.ENTRY_BYTES),
                buffers.firstHalf.remote(),
                password);
    }

    void meet(Greeting peer) {
        peerIsVerbs4j = peer.isVerbs4j();
        peersTable = peer.table();
        offers.order(peer.order());
    }

    static long positionOf(long id) {
        return id & ~CONFIRMATION;
    }

    static boolean isConfirmation(long id) {
        return (id & CONFIRMATION) != 0;
    }

    /**
     * Whether a confirmation proves that the peer has all before it. On iWARP a write or a send is complete once TCP
     * has it, so that takes a read, which a C peer does not serve.
     */
    boolean confirmsArrival() {
        return !isIwarp || peerIsVerbs4j;
    }

    /** Whether the completion of this request is the best sign that there is of its bytes' arrival. */
    boolean showsArrival(long id) {
        return isConfirmation(id) || !confirmsByRead();
    }

    private boolean confirmsByRead() {
        return isIwarp && peerIsVerbs4j;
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
        return control.bytes().getInt(INCOMING_MESSAGES + ~(int) receive.id() * Integer.BYTES);
    }

    boolean needsReceives() {
        return usedReceives >= REFILL;
    }

    void refillReceives() {
        try {
            for (int i = 0; i < REFILL; i++) {
                int slot = nextReceive + i;
                refill.receive(~slot, control.region(), INCOMING_MESSAGES + (long) slot * Integer.BYTES, Integer.BYTES);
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
        return pair.sendSpace() >= REQUESTS_PER_CONTROL;
    }

    /** Sends a message alone. */
    void tell(int message) {
        tell(message, 0, false);
    }

    private void tell(int message, long id, boolean signal) {
        if (isIwarp) {
            send(message, id, signal);
        } else {
            write(message, id, signal, control, 0, 0, peersTable, 0);
        }
    }

    /** Sends a message, and has it confirmed as {@link #confirm} does. */
    void tellAndConfirm(int message, long position) {
        if (confirmsByRead()) {
            tell(message);
            confirm(position);
        } else {
            tell(message, position | CONFIRMATION, true);
        }
    }

    /** Posts a request of no bytes, whose completion {@linkplain #isConfirmation confirms} all that came before. */
    void confirm(long position) {
        if (confirmsByRead()) {
            pair.read(position | CONFIRMATION, control.region(), 0, 0, peersTable, 0, flags(true, 0));
        } else {
            pair.write(position | CONFIRMATION, control.region(), 0, 0, peersTable, 0, flags(true, 0));
        }
    }

    /** Offers the peer a half of the ring, as its target with this number, and sends a message. */
    void offer(long number, Buffer half, int message) {
        // The offer before last, whose place this takes, has arrived: the peer has filled that half.
        int source = OFFERS + (int) (number & 1) * Greeting.ENTRY_BYTES;
        offers.position(source)
                .putLong(half.remote().address())
                .putInt(half.remote().key())
                .putInt(half.size());
        long entry = number * Greeting.ENTRY_BYTES % peersTable.size();
        write(message, 0, false, control, source, Greeting.ENTRY_BYTES, peersTable, entry);
    }

    /**
     * Writes bytes of the stream that end at position {@code end}. A C peer does not say on closing how much it has
     * received, so each write to it is signalled.
     */
    void writeData(long end, boolean signal, Buffer source, int offset, int length, RemoteBuffer target, long at) {
        write(Message.of(Message.DATA, length), end, signal || !peerIsVerbs4j, source, offset, length, target, at);
    }

    /** Writes a part of a buffer to the peer, and sends a message. Up to {@link #maxInline} bytes are copied now. */
    private void write(
            int message, long id, boolean signal, Buffer source, int offset, int length, RemoteBuffer target, long at) {
        int start = source.offset() + offset;
        if (isIwarp) {
            pair.write(0, source.region(), start, length, target, at, flags(false, length));
            send(message, id, signal);
        } else {
            pair.writeWithImmediate(id, source.region(), start, length, target, at, message, flags(signal, length));
        }
    }

    private void send(int message, long id, boolean signal) {
        int offset = OUTGOING_MESSAGES + nextOutgoing * Integer.BYTES;
        nextOutgoing = (nextOutgoing + 1) % SENDS;
        control.bytes().putInt(offset, message);
        pair.send(id, control.region(), offset, Integer.BYTES, flags(signal, Integer.BYTES));
    }

    /** A write of no bytes. The peer's device answers it, or the queue pair fails. */
    void probe() {
        pair.write(0, control.region(), 0, 0, peersTable, 0, flags(true, 0));
    }

    /** Most requests are not signalled, so that they wake nobody. Enough are to keep room in the send queue. */
    private SendFlags flags(boolean signal, int length) {
        boolean inline = length > 0 && length <= maxInline;
        if (signal || ++quietRun == SIGNAL_EVERY) {
            quietRun = 0;
            return inline ? SendFlags.INLINE : SendFlags.NONE;
        }
        return inline ? QUIET_INLINE : SendFlags.UNSIGNALLED;
    }

    /** Closing the queue pair also ends its connection. */
    @Override
    public void close() {
        try (Buffers _ = buffers;
                Worker _ = worker) {
            domain.close();
        }
    }
}
