package io.github.verbs4j.rss;

import java.util.BitSet;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One queue's retained packets. A ticket is a place in the arrays here under a serial number, so it is good once, and
 * on this queue only. Each method makes its calls before its stores, so one that overflows the stack changes nothing.
 */
final class Retentions {
    private static final int PLACE_BITS = 16;

    private final SlotQueue released;
    private final long[] tickets;
    private final long[] entries;

    /** Each is made when first needed, and then used again. */
    private final @Nullable Packet[] packets;

    /** A ring, so that a released {@link Packet} stays invalid for as long as it can. */
    private final int[] freePlaces;

    private int firstFree;
    private int size;
    private boolean awaited;

    /** Queues start far apart, so that one's ticket is not another's. */
    private long serial = ThreadLocalRandom.current().nextLong(1L << 46);

    Retentions(int depth, SlotQueue released) {
        this.released = released;
        tickets = new long[depth];
        entries = new long[depth];
        packets = new Packet[depth];
        freePlaces = IntStream.range(0, depth).toArray();
    }

    /** Takes an entry out of an inbox's array, and returns its ticket. */
    synchronized long add(long[] inbox, int at) {
        if (inbox[at] == Slots.NONE) {
            throw new IllegalStateException("This packet is retained already");
        }
        int place = freePlaces[firstFree];
        firstFree = (firstFree + 1) % freePlaces.length;
        size++;
        entries[place] = inbox[at];
        inbox[at] = Slots.NONE;
        tickets[place] = (++serial << PLACE_BITS) | place;
        return tickets[place];
    }

    /** As {@link #add}, but returns a packet that stays valid. */
    synchronized Packet keep(long[] inbox, int at, Supplier<Packet> factory) {
        int place = freePlaces[firstFree];
        Packet packet = packets[place];
        if (packet == null) {
            packet = factory.get();
            packets[place] = packet;
        }
        packet.ticket = add(inbox, at);
        packet.entry = entries[place];
        return packet;
    }

    /** Gives the packet's buffer to the inbox. */
    synchronized void remove(long ticket) {
        int place = (char) ticket;
        if (ticket == 0 || place >= tickets.length || tickets[place] != ticket) {
            throw new IllegalStateException(
                    "Ticket " + ticket + " is not for a packet that this queue has retained. Each is released once.");
        }
        released.add(entries[place]);
        tickets[place] = 0;
        freePlaces[(firstFree + freePlaces.length - size--) % freePlaces.length] = place;
        Packet packet = packets[place];
        if (packet != null) {
            packet.entry = Slots.NONE;
        }
        if (awaited && size == 0) {
            notifyAll();
        }
    }

    synchronized int size() {
        return size;
    }

    /** Waits until nothing is retained, and returns true; or until {@link System#nanoTime} is {@code deadline}. */
    synchronized boolean awaitNone(long deadline) throws InterruptedException {
        awaited = true;
        for (long left = deadline - System.nanoTime(); size > 0 && left > 0; left = deadline - System.nanoTime()) {
            wait(Math.ceilDiv(left, 1_000_000));
        }
        return size == 0;
    }

    synchronized void markHeld(BitSet slots) {
        for (int place = 0; place < tickets.length; place++) {
            if (tickets[place] != 0) {
                slots.set(Slots.slot(entries[place]));
            }
        }
    }
}
