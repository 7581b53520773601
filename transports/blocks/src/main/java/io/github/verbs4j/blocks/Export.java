package io.github.verbs4j.blocks;

import io.github.verbs4j.CloseHook;
import io.github.verbs4j.internal.support.Failures;
import io.github.verbs4j.internal.support.Sizes;

/**
 * A file or memory that a {@link BlockServer}'s clients can fetch. It closes with its server, and with the region that
 * it is a part of. Any thread may use it.
 */
public final class Export implements AutoCloseable {
    private final Ticket ticket;
    private final CloseHook revocation;
    private final Runnable deregister;

    Export(Ticket ticket, CloseHook revocation, Runnable deregister) {
        this.ticket = ticket;
        this.revocation = revocation;
        this.deregister = deregister;
    }

    /** Its size in bytes. */
    public long size() {
        return ticket.size();
    }

    /** The ticket for all of it. */
    public Ticket ticket() {
        return ticket;
    }

    /** The ticket for a part. Tickets cost the server nothing, share the export's key, and are revoked together. */
    public Ticket slice(long offset, long length) {
        return ticket.slice(offset, length);
    }

    /**
     * Revokes its tickets and its key, and unmaps its file. A fetch then arrives whole or fails as revoked. Once this
     * returns, no put changes the memory and no fetch gives out what is later stored there. It waits for no client.
     */
    @Override
    public void close() {
        Failures failures = new Failures();
        failures.run(revocation::close);
        failures.run(deregister);
        failures.throwIfAny();
    }

    @Override
    public String toString() {
        return "an export of " + Sizes.format(size());
    }
}
