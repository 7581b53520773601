package io.github.verbs4j.blocks;

import io.github.verbs4j.MemoryPiece;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Undo;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Moves a range between a ticket and something that is not registered, through a few chunks of the client's memory at a
 * time. Each copy has a virtual thread, which is never interrupted, since that would close the caller's file.
 */
final class StagedCopy {
    /** Takes each chunk that has arrived whole, in order. */
    interface Sink {
        void write(long offset, MemorySegment chunk) throws IOException;
    }

    private interface Work {
        void run() throws IOException;
    }

    private static final long LARGEST_CHUNK = 1 << 20;
    private static final int CHUNKS_IN_FLIGHT = 4;

    private final Transfer transfer = new Transfer();
    private final BlockClient client;
    private final Ticket ticket;
    private final long chunkBytes;

    /** An empty range too has one chunk, which finds out whether it has been revoked. */
    private final long chunks;

    StagedCopy(BlockClient client, Ticket ticket) {
        this.client = client;
        this.ticket = ticket;
        chunkBytes = Math.clamp(client.allocator().budget() / (2 * CHUNKS_IN_FLIGHT), 1, LARGEST_CHUNK);
        chunks = Math.max(1, Math.ceilDiv(ticket.size(), chunkBytes));
    }

    Transfer fetchInto(Sink sink) {
        return start(() -> fetch(sink));
    }

    Transfer putFrom(MemorySegment source) {
        return start(() -> put(source));
    }

    private Transfer start(Work work) {
        Thread.startVirtualThread(() -> {
            Throwable failure = failureOf(work);
            Background.persist(() -> transfer.end(failure));
        });
        return transfer;
    }

    private static @Nullable Throwable failureOf(Work work) {
        try {
            work.run();
            return null;
        } catch (CompletionException wrapped) {
            return wrapped.getCause() == null ? wrapped : wrapped.getCause();
        } catch (IOException | RuntimeException | Error failure) {
            return failure;
        }
    }

    private void fetch(Sink sink) throws IOException {
        Deque<CompletableFuture<Block>> ahead = new ArrayDeque<>();
        try {
            for (long written = 0, asked = 0; written < chunks; written++) {
                while (asked < chunks && ahead.size() < CHUNKS_IN_FLIGHT) {
                    ahead.add(client.fetch(chunk(asked++)));
                }
                try (Block block = await(ahead.getFirst())) {
                    sink.write(written * chunkBytes, block.segment());
                    transfer.advanceTo(written * chunkBytes + block.size());
                }
                ahead.removeFirst();
            }
        } finally {
            ahead.forEach(unwanted -> discard(unwanted, Block::close));
        }
    }

    private void put(MemorySegment source) {
        Deque<Transfer> ahead = new ArrayDeque<>();
        try {
            for (long done = 0, asked = 0; done < chunks; done++) {
                while (asked < chunks && ahead.size() < CHUNKS_IN_FLIGHT) {
                    ahead.add(putChunk(asked++, source));
                }
                await(ahead.getFirst());
                transfer.advanceTo(done * chunkBytes + ahead.removeFirst().transferredBytes());
            }
        } finally {
            ahead.forEach(unwanted -> unwanted.cancel(false));
            ahead.forEach(unwanted -> unwanted.released().join());
        }
    }

    private Transfer putChunk(long index, MemorySegment source) {
        Ticket part = chunk(index);
        CompletableFuture<MemoryPiece> allocation = client.allocator().allocateAsync(Math.max(1, part.size()));
        try (Undo undo = new Undo()) {
            undo.add(() -> discard(allocation, MemoryPiece::close));
            MemoryPiece memory = await(allocation);
            MemorySegment.copy(source, index * chunkBytes, memory.segment(), 0, part.size());
            Transfer put = undo.keep(client.put(part, memory.region(), memory.offset()));
            CompletableFuture<?> _ = put.released().thenRun(memory::close);
            return put;
        }
    }

    private Ticket chunk(long index) {
        long offset = index * chunkBytes;
        return ticket.slice(offset, Math.min(chunkBytes, ticket.size() - offset));
    }

    /** Waits for a part, unless the caller ends the whole first, or the client ends. */
    private <T extends @Nullable Object> T await(CompletableFuture<T> part) {
        CompletableFuture.anyOf(part, transfer, client.failure()).join();
        if (transfer.isDone()) {
            throw new CancellationException();
        }
        return part.join();
    }

    private static <T> void discard(CompletableFuture<T> future, Consumer<T> release) {
        if (!future.cancel(false)) {
            CompletableFuture<?> _ = future.thenAccept(release);
        }
    }
}
