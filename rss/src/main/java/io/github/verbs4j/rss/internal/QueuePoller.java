package io.github.verbs4j.rss;

import io.github.verbs4j.internal.support.Guard;
import io.github.verbs4j.internal.support.ReadyFlag;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Takes one queue's packets from its inbox through a handler. As a guard, it lets in one poll at a time. */
final class Delivery extends Guard {
    final Inbox inbox;
    final ReceiveRing ring;

    /** The position in the inbox of the next packet to give, and so the number given. */
    long given;

    long bytes;

    /** The queue's descriptor, if it has been asked for. */
    volatile @Nullable ReadyFlag flag;

    private final long[] entries;
    private final Packet packet;
    private final Supplier<Packet> newPacket;

    /** Whether packets have been given whose buffers the ring has not been told of. */
    private boolean unfinished;

    Delivery(RssQueue queue, Inbox inbox, ReceiveRing ring, Routing routing) {
        this.inbox = inbox;
        this.ring = ring;
        entries = inbox.finished.entries;
        newPacket = () -> new Packet(queue, this, routing);
        packet = newPacket.get();
    }

    /** Returns how many packets it gave: at most {@code limit}, which is at most a burst. */
    int poll(PacketHandler handler, int limit) {
        if (!tryEnter()) {
            return 0;
        }
        try {
            int count = run(handler, limit);
            exit();
            return count;
        } catch (Throwable thrown) {
            // Plain stores, which cannot overflow the stack.
            packet.entry = Slots.NONE;
            held = FREE;
            throw thrown;
        }
    }

    private int run(PacketHandler handler, int limit) {
        if (unfinished) {
            finish();
        }
        ring.receive(inbox, limit);
        int count = Math.min(waiting(), limit);
        if (count > 0 && ring.isOpen()) {
            unfinished = true;
            try {
                count = give(handler, count);
            } finally {
                packet.entry = Slots.NONE;
                finish();
            }
        } else {
            count = 0;
        }
        ReadyFlag descriptor = flag;
        if (descriptor != null && count < limit) {
            ring.arm();
            ring.waiters.update(this, descriptor);
        }
        return count;
    }

    /** The loop reads nothing volatile, so that the JIT can move a handler's checks of memory out of it. */
    private int give(PacketHandler handler, int most) {
        long[] waiting = entries;
        Packet view = packet;
        Waiters told = ring.waiters;
        long first = given;
        int count = 0;
        while (count < most && !told.closed) {
            long entry = waiting[((int) first + count) & (waiting.length - 1)];
            given = first + ++count;
            bytes += Slots.length(entry);
            view.entry = entry;
            handler.onPacket(view);
        }
        return count;
    }

    /** If an {@link Error} cuts this short, the next poll does it. */
    private void finish() {
        inbox.finished.addUpTo(given);
        ring.afterFreeing();
        unfinished = false;
    }

    /** Retains the packet that is in the handler. */
    long retain() {
        return inbox.retentions.add(entries, current());
    }

    Packet keep() {
        return inbox.retentions.keep(entries, current(), newPacket);
    }

    private int current() {
        return (int) (given - 1) & (entries.length - 1);
    }

    /** How many packets wait for the handler. Exact in a poll, and a hint to anyone else. */
    int waiting() {
        return (int) (inbox.published() - given);
    }

    /** Whether a poll would do something, even if the device had nothing new. */
    boolean hasWork() {
        return waiting() > 0 || ring.restartNeeded || ring.hasFailed() || !ring.isOpen();
    }

    boolean isPolling() {
        return held != FREE;
    }
}
