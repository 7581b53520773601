package io.github.verbs4j.rss;

/** Where a feed leaves one queue's packets, and finds the buffers that it has finished with. */
final class Inbox {
    final int index;
    final QueueOptions options;
    final int bufferSize;

    /** Slots with packets. The feed's dispatcher adds them and the queue's thread takes them. */
    final Ring ready;

    /** Slots that are free again. They are added under the feed's lock. */
    final Ring free;

    volatile boolean stopped;

    /** Under the feed's lock. */
    boolean wakePending;

    // The dispatcher alone writes these.
    long dropped;
    long oversized;
    long malformed;

    Inbox(int index, QueueOptions options) {
        this.index = index;
        this.options = options;
        bufferSize = options.bufferSize();
        ready = new Ring(options.depth);
        free = new Ring(options.depth);
    }
}
