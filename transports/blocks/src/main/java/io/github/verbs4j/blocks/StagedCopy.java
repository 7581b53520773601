package io.github.verbs4j.blocks;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Moves a range between a ticket and something that is not registered, through a few chunks of the client's memory at a
 * time. It has no thread: it runs, on one thread at a time, whenever one of its chunks has ended.
 */
final class StagedCopy implements Callbacks.Task {
    /** Copies between a chunk and the caller's memory or file. A fetch's chunks come in order. */
    interface Copier {
        void copy(long offset, MemorySegment chunk) throws IOException;
    }

    private static final long LARGEST_CHUNK = 256 << 10;
    private static final int MOST_CHUNKS_IN_FLIGHT = 16;

    private final Transfer transfer = new Transfer();
    private final BlockClient client;
    private final Ticket ticket;
    private final Job.Chunk.Work firstWork;
    private final Copier copier;
    private final long chunkBytes;

    /** An empty range too has one chunk, which finds out whether it has been revoked. */
    private final long chunks;

    /** The chunks from {@link #done} to {@link #started}. They take at most half the budget. */
    private final Job.@Nullable Chunk[] ring;

    private long started;
    private long done;
    private @Nullable Throwable failure;
    private volatile boolean ended;

    // Under its own lock: whether a thread is running it, and whether that one must look again.
    private boolean running;
    private boolean again;

    private StagedCopy(BlockClient client, Ticket ticket, Job.Chunk.Work firstWork, Copier copier) {
        this.client = client;
        this.ticket = ticket;
        this.firstWork = firstWork;
        this.copier = copier;
        long budget = client.allocator().budget();
        chunkBytes = Math.clamp(budget / 8, 1, LARGEST_CHUNK);
        chunks = Math.max(1, Math.ceilDiv(ticket.size(), chunkBytes));
        ring = new Job.Chunk[Math.clamp(Math.min(chunks, budget / 2 / chunkBytes), 1, MOST_CHUNKS_IN_FLIGHT)];
    }

    static Transfer fetch(BlockClient client, Ticket ticket, Copier sink) {
        return new StagedCopy(client, ticket, Job.Chunk.Work.FETCH, sink).start();
    }

    static Transfer put(BlockClient client, Ticket ticket, MemorySegment source) {
        Copier fill = (offset, chunk) -> MemorySegment.copy(source, offset, chunk, 0, chunk.byteSize());
        return new StagedCopy(client, ticket, Job.Chunk.Work.RESERVE, fill).start();
    }

    private Transfer start() {
        CompletableFuture<?> _ = transfer.whenComplete((_, _) -> {
            if (!ended) {
                Callbacks.start(this);
            }
        });
        Callbacks.start(this);
        return transfer;
    }

    @Override
    public void run() {
        synchronized (this) {
            again = true;
            if (running) {
                return;
            }
            running = true;
        }
        try {
            while (takeTurn()) {
                advance();
            }
        } catch (Error cutShort) {
            synchronized (this) {
                running = false;
            }
            throw cutShort;
        }
    }

    private synchronized boolean takeTurn() {
        running = again;
        again = false;
        return running;
    }

    private void advance() {
        if (failure == null && !transfer.isDone()) {
            try {
                moveChunks();
            } catch (IOException | RuntimeException | Error thrown) {
                failure = thrown;
            }
        }
        if (failure != null || transfer.isDone() || done == chunks) {
            boolean isQuiet = true;
            for (Job.Chunk chunk : ring) {
                isQuiet &= chunk == null || chunk.drop();
            }
            if (isQuiet) {
                ended = true;
                transfer.end(failure);
            }
        }
    }

    private void moveChunks() throws IOException {
        for (long index = done; index < started && !transfer.isDone(); index++) {
            Job.Chunk chunk = ring[slot(index)];
            if (chunk == null || !chunk.ended) {
                continue;
            }
            if (chunk.failure != null) {
                failure = chunk.failure;
                return;
            }
            if (chunk.work == Job.Chunk.Work.RESERVE) {
                send(index, chunk);
            } else if (index == done) {
                retire(chunk);
            }
        }
        while (started < chunks && started - done < ring.length) {
            long offset = started * chunkBytes;
            Ticket part = ticket.slice(offset, Math.min(chunkBytes, ticket.size() - offset));
            submit(started++, new Job.Chunk(part, firstWork, this));
        }
    }

    private void send(long index, Job.Chunk reserved) throws IOException {
        Job.Chunk put = new Job.Chunk(reserved.ticket, Job.Chunk.Work.PUT, this);
        if (reserved.block != null) {
            copier.copy(index * chunkBytes, reserved.block.segment());
            put.place(reserved.block);
        }
        submit(index, put);
    }

    private void retire(Job.Chunk chunk) throws IOException {
        if (!chunk.isPut) {
            copier.copy(
                    done * chunkBytes,
                    requireNonNullElse(chunk.block, Block.EMPTY).segment());
        }
        chunk.freeMemory();
        transfer.advanceTo(done * chunkBytes + chunk.ticket.size());
        ring[slot(done++)] = null;
    }

    private void submit(long index, Job.Chunk chunk) {
        ring[slot(index)] = chunk;
        client.submit(chunk);
        chunk.submitted = true;
    }

    private int slot(long index) {
        return (int) (index % ring.length);
    }
}
