package io.github.verbs4j.blocks;

import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.internal.support.Sizes;
import org.jspecify.annotations.Nullable;

/**
 * A file or memory that a {@link BlockServer}'s clients can fetch. It closes with its server, and with the region that
 * it is a part of. Any thread may use it.
 */
public final class Export implements AutoCloseable {
    private final Ticket ticket;
    private final Runnable revoke;
    private final @Nullable MemoryRegion mapping;

    Export(Ticket ticket, Runnable revoke, @Nullable MemoryRegion mapping) {
        this.ticket = ticket;
        this.revoke = revoke;
        this.mapping = mapping;
    }

    /** Its size in bytes. */
    public long size() {
        return ticket.size();
    }

    /** The ticket for all of it. */
    public Ticket ticket() {
        return ticket;
    }

    /** The ticket for a part. Tickets cost the server nothing, and are revoked together. */
    public Ticket slice(long offset, long length) {
        return ticket.slice(offset, length);
    }

    /**
     * Revokes its tickets, and unmaps its file. A fetch then arrives whole or fails as revoked. Once this returns, no
     * put changes the memory and no fetch gives out what is later stored there. It waits for no client.
     */
    @Override
    public void close() {
        revoke.run();
        if (mapping != null) {
            mapping.close();
        }
    }

    @Override
    public String toString() {
        return "an export of " + Sizes.format(size());
    }
}
