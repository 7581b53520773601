package io.github.verbs4j.rss;

/** Where a feed leaves one queue's packets, and finds the buffers that it has finished with. */
final class Inbox {
    final int index;
    final RssQueueOptions options;
    final int bufferSize;

    /** Packets, each a slot and a length. The feed's dispatcher adds them and the queue's thread takes them. */
    final Ring ready;

    /** Slots that are free again, which the queue's thread adds. */
    final Ring finished;

    /** The same for retained packets, which any thread adds under this ring's monitor. */
    final Ring released;

    volatile boolean stopped;

    /** Under the feed's lock. */
    boolean wakePending;

    // The dispatcher alone writes these.
    long dropped;
    long oversized;
    long malformed;

    Inbox(int index, RssQueueOptions options) {
        this.index = index;
        this.options = options;
        bufferSize = options.bufferSize();
        ready = new Ring(options.depth);
        finished = new Ring(options.depth);
        released = new Ring(options.depth);
    }

    /** The length travels with the slot, so that the queue's thread reads nothing else that the dispatcher wrote. */
    void add(int slot, int length) {
        ready.add(((long) length << Integer.SIZE) | slot);
    }

    static int slot(long packet) {
        return (int) packet;
    }

    static int length(long packet) {
        return (int) (packet >>> Integer.SIZE);
    }

    /** Takes a free slot, or returns {@link Ring#NONE}. */
    long takeFree() {
        long slot = finished.poll();
        return slot == Ring.NONE ? released.poll() : slot;
    }
}
