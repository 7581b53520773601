package io.github.verbs4j.blocks.internal.futures;

import io.github.verbs4j.blocks.internal.protocol.TicketFields;

/** A part of a {@link StagedCopy}. A put's part is two of these: one gets the memory, and the next sends it. */
final class Chunk extends FutureJob {
    enum Work {
        FETCH,
        RESERVE,
        PUT
    }

    final Work work;
    boolean submitted;
    volatile boolean ended;

    private final Runnable copy;
    private volatile boolean dropped;

    /** {@code copy} is run when the chunk has ended. */
    Chunk(TicketFields part, Work work, Runnable copy) {
        super(part, work == Work.PUT, null, 0);
        this.work = work;
        this.copy = copy;
        if (work == Work.RESERVE) {
            wantOnlyMemory();
        }
    }

    /** Frees its memory now, or when it has ended. Returns whether it can no longer write to the export. */
    boolean drop() {
        dropped = true;
        if (ended || !submitted) {
            freeMemory();
            return true;
        }
        return work != Work.PUT;
    }

    @Override
    protected boolean isCancelled() {
        return dropped;
    }

    @Override
    public void run() {
        ended = true;
        if (dropped) {
            freeMemory();
        }
        copy.run();
    }
}
