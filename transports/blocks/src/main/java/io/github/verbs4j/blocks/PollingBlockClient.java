package io.github.verbs4j.blocks;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryAllocator;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.Worker;
import io.github.verbs4j.blocks.internal.client.ClientEngine;
import io.github.verbs4j.blocks.internal.client.PolledJob;
import io.github.verbs4j.blocks.internal.client.PollingLoop;
import io.github.verbs4j.blocks.internal.protocol.TicketFields;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.support.Deadline;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Fetches and puts the blocks of one {@link BlockServer} on the caller's thread. It has no thread of its own and makes
 * no futures: you start transfers, and a poll moves them on and calls their handlers.
 *
 * <pre>{@code
 * PollingBlockClient client = PollingBlockClient.connect(address);
 * client.fetch(7, ticket, region, 0, id -> consume(region));
 * client.awaitAll(Duration.ofSeconds(30));
 * }</pre>
 *
 * <p>Any number of transfers can be pending, in no order among themselves. Each has an id of your choice, and ends with
 * exactly one call of its handler, from a poll, a wait or {@link #close}. A handler may use the client. A transfer to
 * or from a region makes no garbage, once the client has had as many pending before, up to 16,384.
 *
 * <p>Polls also send the heartbeat. If there is none for longer than the {@linkplain BlockClientBuilder#peerTimeout
 * peer timeout}, the server may drop the connection. Later polls then connect again, and the pending transfers go on.
 *
 * <p>It belongs to the first thread that uses it, until that thread ends or calls {@link #disown}. Others get a
 * {@link WrongThreadException}, but may close it.
 */
public final class PollingBlockClient implements AutoCloseable {
    /** A transfer with its id and its handler, which is one of two kinds. */
    private static final class Pending extends PolledJob {
        long id;

        @Nullable
        TransferHandler onTransfer;

        @Nullable
        BlockHandler onBlock;

        Pending(PollingLoop<Pending> loop, TicketFields ticket) {
            super(loop, ticket);
        }

        @Override
        protected void report() {
            if (onTransfer != null) {
                reportTo(onTransfer, id, failure());
            } else {
                reportTo(requireNonNull(onBlock), id, failure(), new Block(buffer()));
            }
        }

        private void reportTo(TransferHandler handler, long ownId, @Nullable RuntimeException failure) {
            release();
            onTransfer = null;
            if (failure == null) {
                handler.onSuccess(ownId);
            } else {
                handler.onFailure(ownId, failure);
            }
        }

        private void reportTo(BlockHandler handler, long ownId, @Nullable RuntimeException failure, Block block) {
            release();
            onBlock = null;
            if (failure != null) {
                handler.onFailure(ownId, failure);
                return;
            }
            try {
                handler.onBlock(ownId, block);
            } catch (Throwable thrown) {
                block.close();
                throw thrown;
            }
        }
    }

    private final ClientEngine engine;
    private final PollingLoop<Pending> loop;

    PollingBlockClient(ClientEngine engine) {
        this.engine = engine;
        loop = new PollingLoop<>(engine, Pending::new);
    }

    /** Connects with the defaults: see {@link BlockClientBuilder#connectPolling}. */
    public static PollingBlockClient connect(InetSocketAddress address) throws InterruptedException {
        return BlockClient.builder().connectPolling(address);
    }

    /**
     * Starts a fetch straight into a region of this client's {@link #domain}, which needs {@link Access#LOCAL_WRITE},
     * and on iWARP {@link Access#REMOTE_WRITE}. Leave that range alone until the handler is called. Transfers reach the
     * device with the next poll, or once 64 have been started.
     *
     * @throws BlockException if the server has been lost. Whatever it throws, nothing has been started.
     */
    public void fetch(long id, Ticket ticket, MemoryRegion target, long offset, TransferHandler handler) {
        start(id, ticket.fields, false, target, offset, handler);
    }

    /**
     * Starts a fetch into a new {@link Block}. Such fetches get their memory in the order of the calls, and wait while
     * the budget is spent.
     *
     * @throws BlockException if the server has been lost
     */
    public void fetch(long id, Ticket ticket, BlockHandler handler) {
        requireNonNull(handler, "handler");
        Pending job = loop.prepare(ticket.fields, false, null, 0);
        job.id = id;
        job.onTransfer = null;
        job.onBlock = handler;
        loop.start(job);
    }

    /**
     * Starts to write a ticket's whole range straight from a region of this client's {@link #domain}. No byte is
     * written twice: if the connection breaks while some are under way, the put fails as
     * {@link BlockException.Reason#INTERRUPTED}.
     *
     * @throws IllegalArgumentException if the ticket is not {@linkplain Ticket#isWritable writable}
     * @throws BlockException if the server has been lost
     */
    public void put(long id, Ticket ticket, MemoryRegion source, long offset, TransferHandler handler) {
        start(id, ticket.fields, true, source, offset, handler);
    }

    private void start(
            long id, TicketFields ticket, boolean isPut, MemoryRegion region, long offset, TransferHandler handler) {
        requireNonNull(handler, "handler");
        engine.checkRegion(ticket, isPut, region, offset);
        Pending job = loop.prepare(ticket, isPut, region, offset);
        job.id = id;
        job.onTransfer = handler;
        loop.start(job);
    }

    /**
     * Moves the transfers on, and calls the handlers of those that have ended. It never waits for the network, not even
     * to connect again. If a handler throws, the results after that one wait for the next poll.
     *
     * @return how many handlers it called
     * @throws BlockException if the server has been lost, and no transfer is pending
     * @throws ResourceClosedException if the client is closed, and no transfer is pending
     */
    public int poll() {
        return loop.poll();
    }

    /**
     * As {@link #poll}, but waits until it has called a handler, as a {@link Worker} waits. It keeps the connection
     * alive meanwhile, even if nothing is pending.
     *
     * @return how many handlers it called; 0 after the timeout
     */
    public int await(Duration timeout) throws InterruptedException {
        return loop.await(Deadline.ofWait(timeout));
    }

    /**
     * Waits until no transfer is pending, including those that handlers start meanwhile.
     *
     * @throws TimeoutException if some still are. They go on, unless you {@link #cancelAll}.
     */
    public void awaitAll(Duration timeout) throws InterruptedException, TimeoutException {
        long deadline = Deadline.ofWait(timeout);
        while (loop.pending() > 0) {
            loop.await(deadline);
            if (loop.pending() > 0 && deadline - System.nanoTime() <= 0) {
                throw new TimeoutException(
                        loop.pending() + " transfers of " + this + " are still pending after " + timeout);
            }
        }
    }

    /** How many transfers have been started whose handlers have not been called. */
    public int pending() {
        return loop.pending();
    }

    /**
     * Posts no more of the pending transfers. Each fails with a {@link CancellationException}, unless it fails for
     * another reason, in a later poll when the device is done with its memory. Any part of a put may have landed.
     */
    public void cancelAll() {
        loop.cancelAll();
    }

    /** Lets the next thread that uses the client have it, with the pending transfers. */
    public void disown() {
        loop.disown();
    }

    /** As {@link BlockClient#domain}. */
    public ProtectionDomain domain() {
        return allocator().domain();
    }

    /** As {@link BlockClient#allocator}. */
    public MemoryAllocator allocator() {
        return engine.allocator();
    }

    /** As {@link BlockClient#reconnections}. */
    public long reconnections() {
        return engine.reconnections();
    }

    /**
     * Disconnects, and fails the unfinished transfers. It calls the handlers of all that are pending, unless the client
     * belongs to another thread, whose next poll then does. Unless the allocator was the caller's, it closes that too,
     * and with it every block. When it returns, the device touches no caller's region.
     *
     * @throws IllegalStateException if a handler throws, as by default one does for a failure. The client is closed all
     *     the same.
     */
    @Override
    public void close() {
        loop.close(new ResourceClosedException(this));
    }

    @Override
    public String toString() {
        return engine.toString();
    }
}
