package io.github.verbs4j.rss;

import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

/**
 * One queue's retained packets. A ticket is a place here under a serial number, so it is good once, and on this queue
 * only.
 */
final class Retentions {
    private static final int PLACE_BITS = 16;

    private final long[] tickets;
    private final int[] slots;
    private final int[] freePlaces;
    private int size;

    /** Queues start far apart, so that one's ticket is not another's. */
    private long serial = ThreadLocalRandom.current().nextLong(1L << 46);

    Retentions(int depth) {
        tickets = new long[depth];
        slots = new int[depth];
        freePlaces = IntStream.range(0, depth).toArray();
    }

    synchronized long add(int slot) {
        int place = freePlaces[size++];
        slots[place] = slot;
        tickets[place] = (++serial << PLACE_BITS) | place;
        return tickets[place];
    }

    /** Returns the packet's slot. */
    synchronized int remove(long ticket) {
        int place = (char) ticket;
        if (ticket == 0 || place >= tickets.length || tickets[place] != ticket) {
            throw new IllegalStateException(
                    "Ticket " + ticket + " is not for a packet that this queue has retained. Each is released once.");
        }
        tickets[place] = 0;
        freePlaces[--size] = place;
        return slots[place];
    }

    synchronized int size() {
        return size;
    }
}
