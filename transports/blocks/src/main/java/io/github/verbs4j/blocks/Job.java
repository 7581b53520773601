package io.github.verbs4j.blocks;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.MemoryPiece;
import io.github.verbs4j.MemoryRegion;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One fetch or put, between registered memory and a ticket's range. It passes from the caller to the client's thread,
 * which alone changes it, and from there to the thread that completes its future.
 */
abstract sealed class Job {
    /** A fetch into memory of the client's allocator. */
    static final class NewBlock extends Job {
        final CompletableFuture<Block> future = new CompletableFuture<>();

        @Nullable
        CompletableFuture<MemoryPiece> allocation;

        private @Nullable Block block;

        NewBlock(Ticket ticket) {
            super(ticket, false);
        }

        void place(MemoryPiece memory) {
            block = new Block(memory);
            offset = memory.offset();
            region = memory.region();
            allocation = null;
        }

        @Override
        boolean isAbandoned() {
            return future.isDone();
        }

        @Override
        boolean isObserved() {
            return future.getNumberOfDependents() > 0;
        }

        @Override
        @SuppressWarnings("ReferenceEquality")
        void deliver() {
            if (allocation != null && !allocation.cancel(false)) {
                CompletableFuture<?> _ = allocation.thenAccept(MemoryPiece::close);
            }
            if (block == null) {
                block = new Block(null);
            }
            if (failure != null) {
                block.close();
                future.completeExceptionally(failure);
            } else if (!future.complete(block) && (future.isCompletedExceptionally() || future.resultNow() != block)) {
                block.close();
            }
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
        boolean isObserved() {
            return future.isObserved();
        }

        @Override
        void deliver() {
            future.end(failure);
        }
    }

    final Ticket ticket;
    final boolean isPut;

    /** The local memory, once there is any. */
    @Nullable
    MemoryRegion region;

    long offset;

    /** The bytes that have been asked of the device, and of those the ones that it has done. */
    long posted;

    long confirmed;

    /** How many of its steps the device has. Its memory is not free until there are none. */
    int stepsInFlight;

    /** Whether the stamp must be read before any more data moves. */
    boolean checksFirst;

    /** Whether it keeps its export's flag raised on the connection's {@link Board}. */
    boolean holdsFlag;

    /** How many connections in a row have broken while it had steps in flight. */
    int breaks;

    /** Whether it is to have no more steps, and is finished with its last one in flight. */
    boolean stopped;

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

    /** Whether the caller has ended its future, as by cancelling it. */
    abstract boolean isAbandoned();

    /** Whether completing its future would run a stage or wake a thread. */
    abstract boolean isObserved();

    /** Completes its future, and frees what the caller does not get. It bears being repeated. */
    abstract void deliver();
}
