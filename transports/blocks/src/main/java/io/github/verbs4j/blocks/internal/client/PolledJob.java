package io.github.verbs4j.blocks.internal.client;

import io.github.verbs4j.blocks.internal.protocol.TicketFields;

/** A job whose result goes to a handler, on the thread that polls. Its {@link PollingLoop} uses it again afterwards. */
public abstract class PolledJob extends Job {
    private final PollingLoop<?> loop;

    /** How often the loop had cancelled all its jobs when this one started. */
    long generation;

    protected PolledJob(PollingLoop<?> loop, TicketFields ticket) {
        super(ticket, false, null, 0);
        this.loop = loop;
    }

    @Override
    protected final boolean isCancelled() {
        return generation != loop.generation;
    }

    /**
     * Gives the result to the handler. It must call {@link #release} just before, once it has read all that it needs of
     * this job. If an {@link Error} strikes earlier, it is called again.
     */
    protected abstract void report();

    /** From here on the job may stand for another transfer. */
    protected final void release() {
        loop.release(this);
    }
}
