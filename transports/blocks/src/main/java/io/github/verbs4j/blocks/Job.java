package io.github.verbs4j.blocks;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.MemoryPiece;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One fetch or put, between local memory and a ticket's range. It passes from the caller to the client's thread, which
 * alone changes it, and from there to {@link Callbacks}. Running it gives out its result, and frees what nobody gets.
 */
abstract sealed class Job implements Callbacks.Task {
    /** A job whose memory is a block of the client's budget. */
    abstract static sealed class InBlock extends Job {
        @Nullable
        CompletableFuture<MemoryPiece> allocation;

        @Nullable
        Block block;

        private InBlock(Ticket ticket, boolean isPut) {
            super(ticket, isPut);
        }

        /** It takes effect whole or not at all. */
        final void place(Block memory) {
            MemoryPiece piece = memory.piece;
            MemoryRegion newRegion = piece == null ? null : piece.region();
            MemorySegment newUnregistered = piece == null ? memory.segment() : null;
            offset = piece == null ? 0 : piece.offset();
            region = newRegion;
            unregistered = newUnregistered;
            block = memory;
            allocation = null;
        }

        /** Gives back its memory, or its place in the allocator's line. */
        final void freeMemory() {
            if (allocation != null && !allocation.cancel(false)) {
                CompletableFuture<?> _ = allocation.thenAccept(MemoryPiece::close);
            }
            if (block != null) {
                block.close();
            }
        }

        /** A block from before a reset of the device is still good memory, but is no longer registered. */
        final void dropRegionOutside(ProtectionDomain domain) {
            if (block != null && region != null && !region.domain().equals(domain)) {
                unregistered = block.segment();
                region = null;
            }
        }
    }

    /** A fetch whose block goes to the caller. */
    static final class NewBlock extends InBlock {
        final CompletableFuture<Block> future = new CompletableFuture<>();

        NewBlock(Ticket ticket) {
            super(ticket, false);
        }

        @Override
        boolean isAbandoned() {
            return future.isDone();
        }

        @Override
        public boolean mayBlock() {
            return future.getNumberOfDependents() > 0;
        }

        @Override
        @SuppressWarnings("ReferenceEquality")
        public void run() {
            Block result = block == null ? Block.EMPTY : block;
            if (failure != null) {
                freeMemory();
                future.completeExceptionally(failure);
            } else if (!future.complete(result)
                    && (future.isCompletedExceptionally() || future.resultNow() != result)) {
                freeMemory();
            }
        }
    }

    /** A part of a {@link StagedCopy}. A put's part is two of these: one gets the memory, and the next sends it. */
    static final class Chunk extends InBlock {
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

        Chunk(Ticket part, Work work, Runnable copy) {
            super(part, work == Work.PUT);
            this.work = work;
            this.copy = copy;
        }

        /** Frees its memory now, or when it has ended. Returns whether it can no longer write to the export. */
        boolean drop() {
            dropped = true;
            if (ended || !submitted) {
                freeMemory();
                return true;
            }
            return !isPut;
        }

        @Override
        boolean isAbandoned() {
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

    /** A fetch into the caller's region, or a put from it. */
    static final class InRegion extends Job {
        final Transfer future = new Transfer();

        InRegion(Ticket ticket, boolean isPut, MemoryRegion region, long offset) {
            super(ticket, isPut);
            this.region = region;
            this.offset = offset;
        }

        @Override
        void confirm(int bytes) {
            super.confirm(bytes);
            future.advanceTo(confirmed);
        }

        @Override
        boolean isAbandoned() {
            return future.isDone();
        }

        @Override
        public boolean mayBlock() {
            return future.mayBlock();
        }

        @Override
        public void run() {
            future.end(failure);
        }
    }

    static final int NO_ENTRY = -1;

    final Ticket ticket;
    final boolean isPut;

    /** The local memory, if it is registered. */
    @Nullable
    MemoryRegion region;

    long offset;

    /** The local memory otherwise. Its bytes pass through the window's bounce buffer. */
    @Nullable
    MemorySegment unregistered;

    /** The bytes that have been asked of the device, and of those the ones that it has done. */
    long posted;

    long confirmed;

    /** How many of its steps the device has. Its memory is not free until there are none. */
    int stepsInFlight;

    /** Whether its stamp has been found on this connection, so that its data may move. */
    boolean checked;

    /** A put's entry in the connection's {@link SessionPage}. */
    int entry = NO_ENTRY;

    /** How many connections in a row have broken while it had steps in flight. */
    int breaks;

    /** Whether it is to move no more data, and end with {@link #failure}. */
    boolean stopped;

    /** Set before it is stopped only for a put that a break has cut short, which may yet turn out to be revoked. */
    @Nullable
    Throwable failure;

    /** Its neighbours in the one {@link JobList} that it is in. */
    @Nullable
    Job previous;

    @Nullable
    Job next;

    private Job(Ticket ticket, boolean isPut) {
        this.ticket = requireNonNull(ticket, "ticket");
        this.isPut = isPut;
    }

    void confirm(int bytes) {
        confirmed += bytes;
    }

    /** Whether all that is left is the last reading of its stamp. */
    final boolean isEnding() {
        return confirmed == ticket.size() || stopped || failure != null;
    }

    /** Whether its next step takes an entry of the session's page. */
    final boolean needsEntry() {
        return isPut && entry == NO_ENTRY && !isEnding();
    }

    /** Whether nobody wants its result any more, as when the caller has cancelled its future. */
    abstract boolean isAbandoned();
}
