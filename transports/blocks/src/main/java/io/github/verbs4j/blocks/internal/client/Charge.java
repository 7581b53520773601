package io.github.verbs4j.blocks.internal.client;

import java.util.concurrent.atomic.AtomicLong;

/** Bytes that are added to a total at most once, and taken off it at most once, by any thread. */
final class Charge {
    private final AtomicLong total;
    private final long bytes;
    private boolean added;

    Charge(AtomicLong total, long bytes) {
        this.total = total;
        this.bytes = bytes;
    }

    synchronized void add() {
        total.addAndGet(bytes);
        added = true;
    }

    synchronized void remove() {
        if (added) {
            total.addAndGet(-bytes);
            added = false;
        }
    }
}
