package io.github.verbs4j.blocks.internal.client;

import io.github.verbs4j.MemoryPiece;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.blocks.internal.protocol.SessionPage;
import io.github.verbs4j.blocks.internal.protocol.TicketFields;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One fetch or put, between local memory and a ticket's range. A subclass says who gets its result. Only the
 * {@link Engine} changes a job from when it takes it until it has finished.
 *
 * <p>The local memory is a region of the caller's. A job that has none is given a {@link BlockBuffer}.
 */
public abstract class Job {
    static final int NO_ENTRY = -1;

    /** Where its server listens. Only a {@link ClusterEngine} needs to know. */
    @Nullable
    InetSocketAddress server;

    TicketFields ticket;
    long size;
    boolean isPut;

    /** Whether it finishes as soon as it has a buffer, which is then filled for a put. */
    boolean wantsOnlyMemory;

    /** The local memory, if it is registered. */
    @Nullable
    MemoryRegion region;

    long offset;

    /** The local memory otherwise. Its bytes pass through the window's bounce buffer. */
    @Nullable
    MemorySegment unregistered;

    /** Its request to the allocator, while it waits for a buffer. */
    @Nullable
    CompletableFuture<MemoryPiece> allocation;

    @Nullable
    BlockBuffer buffer;

    /** How many bytes the device has been asked to move. */
    long posted;

    /** How many of those it has moved. */
    long confirmed;

    /** How many of its steps the device has. Its memory is not free until there are none. */
    int stepsInFlight;

    /** Whether its stamp has been found on this connection, so that its data may move. */
    boolean checked;

    /** A put's entry in the connection's {@link SessionPage}. */
    int entry = NO_ENTRY;

    /** How many connections in a row have broken while it had steps in flight. */
    int breaks;

    /** Whether it is to move no more data, because it has failed or been cancelled. */
    boolean stopped;

    /**
     * Why it failed. A put that a break has cut short has a failure before it is stopped, since its stamp may yet show
     * that it was revoked.
     */
    @Nullable
    RuntimeException failure;

    /** Its neighbours in the one {@link JobList} that it is in. */
    @Nullable
    Job previous;

    @Nullable
    Job next;

    protected Job(TicketFields ticket, boolean isPut, @Nullable MemoryRegion region, long offset) {
        this.ticket = ticket;
        this.isPut = isPut;
        this.region = region;
        this.offset = offset;
        size = ticket.size();
    }

    /** Makes a job that has finished into a new one. */
    final void reuse(TicketFields newTicket, boolean isNewPut, @Nullable MemoryRegion newRegion, long newOffset) {
        ticket = newTicket;
        size = newTicket.size();
        isPut = isNewPut;
        region = newRegion;
        offset = newOffset;
        unregistered = null;
        allocation = null;
        buffer = null;
        posted = 0;
        confirmed = 0;
        stepsInFlight = 0;
        checked = false;
        entry = NO_ENTRY;
        breaks = 0;
        stopped = false;
        failure = null;
    }

    /** Whether nobody wants its result any more. It may then finish with no failure, and with bytes missing. */
    protected abstract boolean isCancelled();

    /** Hears how many bytes have been moved so far. */
    protected void onProgress(long bytes) {}

    protected final void wantOnlyMemory() {
        wantsOnlyMemory = true;
    }

    public final void addressTo(InetSocketAddress address) {
        server = address;
    }

    public final TicketFields ticket() {
        return ticket;
    }

    public final @Nullable RuntimeException failure() {
        return failure;
    }

    /** Ends a job that the engine has not taken. */
    public final void refuse(RuntimeException reason) {
        failure = reason;
    }

    /** Its buffer, which is empty if it needed none. */
    public final BlockBuffer buffer() {
        return buffer == null ? BlockBuffer.EMPTY : buffer;
    }

    /** After an {@link Error} the job is unchanged. */
    public final void useBuffer(BlockBuffer memory) {
        MemoryPiece piece = memory.piece;
        MemoryRegion newRegion = piece == null ? null : piece.region();
        MemorySegment newUnregistered = piece == null ? memory.segment() : null;
        offset = piece == null ? 0 : piece.offset();
        region = newRegion;
        unregistered = newUnregistered;
        buffer = memory;
        allocation = null;
    }

    /** Gives back its buffer, or withdraws its request to the allocator. */
    public final void freeMemory() {
        if (allocation != null && !allocation.cancel(false)) {
            CompletableFuture<?> _ = allocation.thenAccept(MemoryPiece::close);
        }
        if (buffer != null) {
            buffer.close();
        }
    }

    /** A buffer from before a reset of the device is still good memory, but is no longer registered. */
    final void dropRegionOutside(ProtectionDomain domain) {
        if (buffer != null && region != null && !region.domain().equals(domain)) {
            unregistered = buffer.segment();
            region = null;
        }
    }

    final void confirm(int bytes) {
        confirmed += bytes;
        onProgress(confirmed);
    }

    /** Whether no other job is in its list. */
    final boolean isAlone() {
        return previous == null && next == null;
    }

    final boolean needsBuffer() {
        return region == null && unregistered == null && !needsOnlyLastCheck();
    }

    /** Whether it has no more data to move. */
    final boolean needsOnlyLastCheck() {
        return confirmed == size || stopped || failure != null;
    }

    /** Whether its next step takes an entry of the session's page. */
    final boolean needsEntry() {
        return isPut && entry == NO_ENTRY && !needsOnlyLastCheck();
    }
}
