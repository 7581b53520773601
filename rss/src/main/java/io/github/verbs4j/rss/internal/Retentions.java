package io.github.verbs4j.rss.internal;

import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One queue's retained packets. A ticket is a place in the array here under a serial number, so it is good once, and on
 * this queue only. No call comes between moving a buffer and recording that, so an overflow of the stack loses none.
 */
public final class Retentions {
    private static final int PLACE_BITS = 16;

    /** How many have ever been released. */
    volatile long released;

    private final PacketRef[] packets;

    /** Oldest first, so that the reference to a released packet stays invalid for as long as it can. */
    private final int[] freePlaces;

    private final int[] beingReleased = new int[1];
    private int firstFree;
    private int size;
    private boolean awaited;

    /** Queues start far apart, so that one's ticket is not another's. */
    private long serial = ThreadLocalRandom.current().nextLong(1L << 46);

    Retentions(int depth) {
        packets = Stream.generate(PacketRef::new).limit(depth).toArray(PacketRef[]::new);
        freePlaces = IntStream.range(0, depth).toArray();
    }

    /** The place that the next packet will be retained in, which is below the queue's depth. */
    public synchronized int nextPlace() {
        return freePlaces[firstFree];
    }

    /** What refers to each packet that is retained in a place. */
    public PacketRef at(int place) {
        return packets[place];
    }

    /** Retains the packet that is in a queue's handler, and returns its ticket. */
    synchronized long add(QueuePoller<?> queue) {
        int place = freePlaces[firstFree];
        PacketRef packet = packets[place];
        packet.buffer = queue.keepBuffer();
        packet.length = queue.call.length;
        packet.ticket = (++serial << PLACE_BITS) | place;
        firstFree = (firstFree + 1) % freePlaces.length;
        size++;
        return packet.ticket;
    }

    /** Gives a packet's buffer back to its ring. */
    @SuppressWarnings("NonAtomicVolatileUpdate")
    synchronized void remove(long ticket, ReceiveRing ring) {
        int place = (char) ticket;
        if (place >= packets.length || packets[place].ticket != ticket || packets[place].buffer == PacketRef.NONE) {
            throw new IllegalStateException(
                    "Ticket " + ticket + " is not for a packet that this queue has retained. Each is released once.");
        }
        beingReleased[0] = packets[place].buffer;
        try {
            ring.release(beingReleased, 0, 1);
        } finally {
            if (beingReleased[0] == PacketRef.NONE) {
                packets[place].buffer = PacketRef.NONE;
                freePlaces[(firstFree + freePlaces.length - size--) % freePlaces.length] = place;
                released++;
            }
        }
        if (awaited && size == 0) {
            notifyAll();
        }
    }

    public synchronized int size() {
        return size;
    }

    /** Waits until nothing is retained, and returns true; or until {@link System#nanoTime} is {@code deadline}. */
    public synchronized boolean awaitNone(long deadline) throws InterruptedException {
        awaited = true;
        for (long left = deadline - System.nanoTime(); size > 0 && left > 0; left = deadline - System.nanoTime()) {
            wait(Math.ceilDiv(left, 1_000_000));
        }
        return size == 0;
    }
}
