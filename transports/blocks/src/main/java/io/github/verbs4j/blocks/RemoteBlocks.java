package io.github.verbs4j.blocks;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.blocks.internal.client.JobList;
import io.github.verbs4j.blocks.internal.futures.BlockFetch;
import io.github.verbs4j.blocks.internal.futures.ClientThread;
import io.github.verbs4j.blocks.internal.futures.RegionTransfer;
import io.github.verbs4j.blocks.internal.futures.StagedCopy;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.support.Ranges;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Fetches and puts the blocks of one {@link BlockServer}. A {@link BlockClient} is one, and a
 * {@link ClusterBlockClient} has one for each server.
 *
 * <p>Any thread may call, and no transfer blocks its caller. Transfers are in no order among themselves. A future fails
 * with a {@link BlockException} for what lies with the server, and with {@link ResourceClosedException} once the client
 * is closed. Its stages run on a virtual thread, or on a platform thread when every carrier is busy.
 *
 * <p>{@link CompletableFuture#cancel} and {@link CompletableFuture#orTimeout} end a future at once. The client then
 * posts no more of it, and frees its memory when the device is done with that. A {@code get} that times out ends
 * nothing.
 */
public sealed class RemoteBlocks permits BlockClient {
    final ClientThread thread;
    private final InetSocketAddress server;

    RemoteBlocks(ClientThread thread, InetSocketAddress server) {
        this.thread = thread;
        this.server = server;
    }

    /**
     * As {@link #fetch(Ticket)}, for a ticket's wire form.
     *
     * @throws IllegalArgumentException if the bytes are cut, altered or no ticket
     */
    public CompletableFuture<Block> fetch(byte[] ticket) {
        return fetch(Ticket.fromBytes(ticket));
    }

    /**
     * Fetches a block, which the caller must close. Fetches get their memory in the order of the calls, and wait while
     * the budget is spent. One that is larger than the whole budget fails with an {@link IllegalArgumentException}.
     */
    public CompletableFuture<Block> fetch(Ticket ticket) {
        BlockFetch<Block> job = new BlockFetch<>(ticket.fields, Block::new);
        thread.submit(job, server);
        return job.future;
    }

    /**
     * Fetches many blocks, of which the small ones share doorbells. Each fails or arrives by itself. Take and close
     * them in order or as they come, and any number fit in the budget; waiting for all at once needs room for all.
     *
     * @return a future for each ticket, in their order
     */
    public List<CompletableFuture<Block>> fetchAll(Collection<Ticket> tickets) {
        List<CompletableFuture<Block>> futures = new ArrayList<>(tickets.size());
        JobList jobs = new JobList();
        for (Ticket ticket : tickets) {
            BlockFetch<Block> job = new BlockFetch<>(ticket.fields, Block::new);
            futures.add(job.future);
            thread.addUnlessRefused(job, server, jobs);
        }
        // Nothing may fail after they are submitted, since nobody would close their blocks.
        List<CompletableFuture<Block>> result = Collections.unmodifiableList(futures);
        thread.submit(jobs);
        return result;
    }

    /**
     * Fetches straight into a region of the client's {@linkplain BlockClient#domain domain}, with no copy and none of
     * the budget. The region needs {@link Access#LOCAL_WRITE}, and on iWARP {@link Access#REMOTE_WRITE}.
     */
    public Transfer fetch(Ticket ticket, MemoryRegion target, long offset) {
        return transfer(ticket, false, target, offset);
    }

    /**
     * Fetches into the start of any memory that other threads may write, on the heap or off it. It is copied there
     * through a few chunks of the budget, so it may be of any size.
     */
    public Transfer fetch(Ticket ticket, MemorySegment target) {
        checkSegment(ticket, target);
        if (target.isReadOnly()) {
            throw new IllegalArgumentException("The target of a fetch cannot be read-only");
        }
        return fetchInChunks(ticket, (offset, chunk) -> MemorySegment.copy(chunk, 0, target, offset, chunk.byteSize()));
    }

    /**
     * Fetches into a file from {@code position} on, through a few chunks of the budget, so it may be of any size. The
     * channel stays open, and its own position is not used. The future may also fail with an {@link IOException}.
     */
    public Transfer fetch(Ticket ticket, FileChannel target, long position) {
        requireNonNull(target, "target");
        if (Ranges.isOutside(position, ticket.size(), Long.MAX_VALUE)) {
            throw new IllegalArgumentException("A file has no room for " + ticket + " at position " + position);
        }
        return fetchInChunks(ticket, (offset, chunk) -> {
            ByteBuffer bytes = chunk.asByteBuffer();
            while (bytes.hasRemaining()) {
                int _ = target.write(bytes, position + offset + bytes.position());
            }
        });
    }

    private Transfer fetchInChunks(Ticket ticket, StagedCopy.Copier sink) {
        Transfer transfer = new Transfer();
        StagedCopy.fetch(thread, server, ticket.fields, sink, transfer.state);
        return transfer;
    }

    /**
     * Writes a ticket's whole range straight from a region of the client's {@linkplain BlockClient#domain domain}. When
     * the future completes, the bytes are in the server's memory. None is written twice: if the connection breaks while
     * some are under way, the put fails as {@link BlockException.Reason#INTERRUPTED}.
     *
     * @throws IllegalArgumentException if the ticket is not {@linkplain Ticket#isWritable writable}
     */
    public Transfer put(Ticket ticket, MemoryRegion source, long offset) {
        return transfer(ticket, true, source, offset);
    }

    /**
     * As {@link #put(Ticket, MemoryRegion, long)}, from any memory that other threads may read, which is copied through
     * a few chunks of the budget. It must have the ticket's size; {@linkplain Ticket#slice slice} either to fit.
     */
    public Transfer put(Ticket ticket, MemorySegment source) {
        ticket.fields.requireWritable();
        checkSegment(ticket, source);
        if (source.byteSize() > ticket.size()) {
            throw new IllegalArgumentException(source.byteSize() + " bytes do not fit in " + ticket);
        }
        Transfer transfer = new Transfer();
        StagedCopy.put(thread, server, ticket.fields, source, transfer.state);
        return transfer;
    }

    private void checkSegment(Ticket ticket, MemorySegment memory) {
        if (memory.byteSize() < ticket.size()) {
            throw new IllegalArgumentException(
                    "A segment of " + memory.byteSize() + " bytes is too small for " + ticket);
        }
        if (!thread.canAccess(memory)) {
            throw new IllegalArgumentException(
                    "Another thread does the copying, so use Arena.ofShared, not ofConfined");
        }
    }

    private Transfer transfer(Ticket ticket, boolean isPut, MemoryRegion region, long offset) {
        thread.engine.checkRegion(ticket.fields, isPut, region, offset);
        Transfer transfer = new Transfer();
        thread.submit(new RegionTransfer(ticket.fields, isPut, region, offset, transfer.state), server);
        return transfer;
    }

    @Override
    public String toString() {
        return "the blocks of the server at " + server;
    }
}
