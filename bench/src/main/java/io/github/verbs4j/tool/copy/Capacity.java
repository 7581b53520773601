package io.github.verbs4j.tool.copy;

import java.time.Duration;
import java.util.concurrent.Semaphore;

/**
 * Shares the locked-memory limit among a server's clients, so that none has to wait for memory that another holds. Half
 * is for the clients' places, each with a small part of a file. A quarter is spare, and makes parts larger. The rest is
 * for connections that have no place. Any thread may call it.
 */
final class Capacity {
    /** How many connections may wait to be accepted, and how many may be being turned away. */
    static final int BACKLOG = 8;

    private static final int SMALL_PART = 128 << 10;
    private static final int LARGEST_PART = 32 << 20;
    private static final int MOST_SPARE = 1 << 30;
    private static final int MOST_PLACES = 256;

    /** A small part, and the queues and buffers of a stream and a block server. */
    private static final long PLACE_BYTES = SMALL_PART + (128 << 10);

    /** How long a client may take over a request, if others want its place and if none does. */
    private static final Duration TIMEOUT_WHILE_BUSY = Duration.ofSeconds(1);

    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    /** A permit for each client that can be served at once. */
    final Semaphore places;

    private final int placeCount;
    private final int spareBytes;
    private final Semaphore spare;
    private volatile long lastTurnedAway = System.nanoTime() - TIMEOUT_WHILE_BUSY.toNanos();

    Capacity(long lockedMemoryLimit) {
        placeCount = Math.clamp(lockedMemoryLimit / 2 / PLACE_BYTES, 1, MOST_PLACES);
        places = new Semaphore(placeCount);
        spareBytes = (int) Math.min(lockedMemoryLimit / 4, MOST_SPARE);
        spare = new Semaphore(spareBytes);
    }

    /** Returns the size of a client's next part: a small one, with its share of the spare memory if that is free. */
    int takePart() {
        int clients = Math.max(1, placeCount - places.availablePermits());
        int share = Math.min(spareBytes / clients, LARGEST_PART - SMALL_PART) / SMALL_PART * SMALL_PART;
        return SMALL_PART + (spare.tryAcquire(share) ? share : 0);
    }

    void releasePart(int size) {
        spare.release(size - SMALL_PART);
    }

    void noteTurnedAway() {
        lastTurnedAway = System.nanoTime();
    }

    /** How long the server should now wait for a client before it drops it. */
    Duration requestTimeout() {
        return System.nanoTime() - lastTurnedAway < TIMEOUT_WHILE_BUSY.toNanos() ? TIMEOUT_WHILE_BUSY : TIMEOUT;
    }
}
