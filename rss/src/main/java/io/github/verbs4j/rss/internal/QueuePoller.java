package io.github.verbs4j.rss.internal;

import io.github.verbs4j.internal.support.Fields;
import io.github.verbs4j.internal.support.Guard;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * Gives one queue's packets to a handler: from its {@link Inbox}, or straight from the device while that is empty. As a
 * guard, it lets one poll at a time into the inbox.
 *
 * @param <H> the API's type of handler
 */
public final class QueuePoller<H> extends Guard {
    private static final VarHandle FINISHED = Fields.handle(MethodHandles.lookup(), "finished", long.class);

    public final Inbox inbox;
    public final ReceiveRing ring;

    public final HandlerCall<H> call;

    final Waiters.Interest interest = new Waiters.Interest(this);

    /** The position in the inbox of the next packet to give. */
    private long next;

    /** The position up to which the handler has returned, and the buffers have been released. */
    private long finished;

    private long retainedFromInbox;

    /** How many packets had been given when a packet was last retained. */
    private long lastRetained;

    QueuePoller(Inbox inbox, ReceiveRing ring, HandlerCall<H> call) {
        this.inbox = inbox;
        this.ring = ring;
        this.call = call;
    }

    /** Returns how many packets it gave: at most {@code limit}, and at most {@link ReceiveRing#BURST}. */
    public int poll(H handler, int limit) {
        int most = Math.min(limit, ReceiveRing.BURST);
        int count = ring.poll(this, handler, most);
        if (count < most && interest.hasDescriptor) {
            ring.waiters.updateDescriptor(interest);
        }
        return count;
    }

    /** Returns 0 if another poll is in the inbox. */
    int pollInbox(H handler, int limit) {
        if (!tryEnter()) {
            return 0;
        }
        int count;
        try {
            // An Error may have kept the last poll from finishing.
            finish();
            count = ring.isOpen() ? Math.min(inInbox(), limit) : 0;
            if (count > 0) {
                try {
                    count = give(handler, count);
                } finally {
                    call.buffer = PacketRef.NONE;
                    finish();
                }
            }
        } finally {
            // A volatile store: a thread that is about to sleep sees it, or is seen below.
            held = FREE;
        }
        if (count > 0) {
            ring.waiters.wakeIfItHasWork(interest);
        }
        return count;
    }

    /** The loop reads nothing volatile, so that the JIT can move a handler's checks of memory out of it. */
    private int give(H handler, int most) {
        int[] buffers = inbox.buffers;
        int[] lengths = inbox.lengths;
        call.setHandler(handler);
        long first = call.packets;
        long start = next;
        try {
            for (int count = 0; count < most && !ring.closed; count++) {
                int at = (int) next++ & (buffers.length - 1);
                call.give(buffers[at], lengths[at]);
            }
        } finally {
            // If the stack overflowed on the way to the handler, that packet is still to be given.
            next = start + call.packets - first;
        }
        return (int) (next - start);
    }

    /** Releases the buffers of the packets that have been given. It can be repeated. */
    private void finish() {
        int count = (int) (next - finished);
        if (count > 0) {
            int[] buffers = inbox.buffers;
            int from = (int) finished & (buffers.length - 1);
            int beforeWrap = Math.min(count, buffers.length - from);
            ring.release(buffers, from, beforeWrap);
            if (beforeWrap < count) {
                ring.release(buffers, 0, count - beforeWrap);
            }
            inbox.setFreed(next - retainedFromInbox);
            FINISHED.setRelease(this, next);
        }
    }

    /**
     * Whether every packet of the inbox has been through the handler. For the holder of the ring's guard it stays true,
     * so no other thread can call the handler meanwhile. To anyone else it is a hint.
     */
    boolean isInboxFinished() {
        return (long) FINISHED.getAcquire(this) == inbox.added;
    }

    /** Retains the packet that is in the handler, and returns its ticket. */
    public long retain() {
        return inbox.retentions.add(this);
    }

    /** Keeps the buffer of the packet that is in the handler from going back to the device, and returns its index. */
    int keepBuffer() {
        if (call.packets == lastRetained) {
            throw new IllegalStateException("This packet is retained already");
        }
        if (next == finished) {
            ((DedicatedRing) ring).keepCurrent();
        } else {
            inbox.buffers[(int) (next - 1) & (inbox.buffers.length - 1)] = PacketRef.NONE;
            retainedFromInbox++;
        }
        lastRetained = call.packets;
        return call.buffer;
    }

    /** Gives back a retained packet, from any thread. */
    public void release(long ticket) {
        ring.beforeMakingRoom();
        inbox.retentions.remove(ticket, ring);
    }

    /** The queue's descriptor, which is opened by the first call. */
    public int descriptor(Object owner) {
        return ring.waiters.descriptor(interest, owner);
    }

    /** How many packets wait in the inbox. Exact in a poll, and a hint to anyone else. */
    public int inInbox() {
        return (int) (inbox.published() - next);
    }

    /** Whether a poll would do something, even if the device had nothing new. */
    boolean hasWork() {
        return inInbox() > 0 || ring.restartDue || ring.hasFailed() || !ring.isOpen();
    }

    /** Whether a poll would now give a packet or throw. One that meets another in the inbox would do neither. */
    boolean isReady() {
        return !ring.isOpen() || (held == FREE && (inInbox() > 0 || ring.hasFailed()));
    }
}
