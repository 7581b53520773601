package io.github.verbs4j.blocks.internal.futures;

import io.github.verbs4j.blocks.internal.CallbackQueue;
import io.github.verbs4j.blocks.internal.protocol.TicketFields;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Moves a range between a ticket and something that is not registered, through a few chunks of the client's memory at a
 * time. It has no thread: it runs, on one thread at a time, whenever one of its chunks has ended.
 */
public final class StagedCopy implements CallbackQueue.Task {
    /** Copies between a chunk and the caller's memory or file. A fetch's chunks come in order. */
    public interface Copier {
        void copy(long offset, MemorySegment chunk) throws IOException;
    }

    private static final long LARGEST_CHUNK = 256 << 10;
    private static final int MOST_CHUNKS_IN_FLIGHT = 16;

    private final TransferState transfer;
    private final ClientThread client;
    private final InetSocketAddress server;
    private final TicketFields ticket;
    private final Chunk.Work firstWork;
    private final Copier copier;
    private final long chunkBytes;

    /** An empty range too has one chunk, which finds out whether it has been revoked. */
    private final long chunks;

    /** The chunks from {@link #done} to {@link #started}. They take at most half the budget. */
    private final @Nullable Chunk[] ring;

    private long started;
    private long done;
    private @Nullable Throwable failure;
    private volatile boolean ended;

    // Under its own lock: whether a thread is running it, and whether that one must look again.
    private boolean running;
    private boolean again;

    private StagedCopy(
            ClientThread client,
            InetSocketAddress server,
            TicketFields ticket,
            Chunk.Work firstWork,
            Copier copier,
            TransferState transfer) {
        this.transfer = transfer;
        this.client = client;
        this.server = server;
        this.ticket = ticket;
        this.firstWork = firstWork;
        this.copier = copier;
        long budget = client.engine.allocator().budget();
        chunkBytes = Math.clamp(budget / 8, 1, LARGEST_CHUNK);
        chunks = Math.max(1, Math.ceilDiv(ticket.size(), chunkBytes));
        ring = new Chunk[Math.clamp(Math.min(chunks, budget / 2 / chunkBytes), 1, MOST_CHUNKS_IN_FLIGHT)];
    }

    public static void fetch(
            ClientThread client, InetSocketAddress server, TicketFields ticket, Copier sink, TransferState transfer) {
        new StagedCopy(client, server, ticket, Chunk.Work.FETCH, sink, transfer).start();
    }

    public static void put(
            ClientThread client,
            InetSocketAddress server,
            TicketFields ticket,
            MemorySegment source,
            TransferState transfer) {
        Copier fill = (offset, chunk) -> MemorySegment.copy(source, offset, chunk, 0, chunk.byteSize());
        new StagedCopy(client, server, ticket, Chunk.Work.RESERVE, fill, transfer).start();
    }

    private void start() {
        CompletableFuture<?> _ = transfer.future.whenComplete((_, _) -> {
            if (!ended) {
                CallbackQueue.start(this);
            }
        });
        CallbackQueue.start(this);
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
        if (failure == null && !transfer.future.isDone()) {
            try {
                moveChunks();
            } catch (IOException | RuntimeException | Error thrown) {
                failure = thrown;
            }
        }
        if (failure != null || transfer.future.isDone() || done == chunks) {
            boolean writesNoMore = true;
            for (Chunk chunk : ring) {
                writesNoMore &= chunk == null || chunk.drop();
            }
            if (writesNoMore) {
                ended = true;
                transfer.end(failure);
            }
        }
    }

    private void moveChunks() throws IOException {
        for (long index = done; index < started && !transfer.future.isDone(); index++) {
            Chunk chunk = ring[slot(index)];
            if (chunk == null || !chunk.ended) {
                continue;
            }
            if (chunk.failure() != null) {
                failure = chunk.failure();
                return;
            }
            if (chunk.work == Chunk.Work.RESERVE) {
                send(index, chunk);
            } else if (index == done) {
                retire(chunk);
            }
        }
        while (started < chunks && started - done < ring.length) {
            long offset = started * chunkBytes;
            TicketFields part = ticket.slice(offset, Math.min(chunkBytes, ticket.size() - offset));
            submit(started++, new Chunk(part, firstWork, this));
        }
    }

    private void send(long index, Chunk reserved) throws IOException {
        Chunk put = new Chunk(reserved.ticket(), Chunk.Work.PUT, this);
        if (reserved.ticket().size() > 0) {
            copier.copy(index * chunkBytes, reserved.buffer().segment());
            put.useBuffer(reserved.buffer());
        }
        submit(index, put);
    }

    private void retire(Chunk chunk) throws IOException {
        if (chunk.work == Chunk.Work.FETCH) {
            copier.copy(done * chunkBytes, chunk.buffer().segment());
        }
        chunk.freeMemory();
        transfer.advanceTo(done * chunkBytes + chunk.ticket().size());
        ring[slot(done++)] = null;
    }

    private void submit(long index, Chunk chunk) {
        ring[slot(index)] = chunk;
        client.submit(chunk, server);
        chunk.submitted = true;
    }

    private int slot(long index) {
        return (int) (index % ring.length);
    }
}
