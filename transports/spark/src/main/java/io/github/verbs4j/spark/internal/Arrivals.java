package io.github.verbs4j.spark.internal;

import io.github.verbs4j.blocks.Block;
import io.github.verbs4j.blocks.ClusterBlockClient;
import io.github.verbs4j.blocks.RemoteBlocks;
import io.github.verbs4j.blocks.Ticket;
import io.github.verbs4j.blocks.Transfer;
import io.netty.buffer.ByteBuf;
import java.io.File;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Semaphore;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.buffer.NettyManagedBuffer;
import org.apache.spark.network.shuffle.DownloadFile;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.util.NettyUtils;
import org.apache.spark.network.util.TransportConf;
import org.jspecify.annotations.Nullable;

/**
 * Decides where a block lands. A reader gets it in registered memory, with no copy, while such blocks take no more than
 * half the budget. Further ones are copied, through the other half, to the memory that Spark's own client would use.
 *
 * <p>So no fetch waits for a reader to release a block. A task that joins two shuffles holds the blocks of one while it
 * waits for the other's.
 */
final class Arrivals {
    /** A block that is on its way. It must be awaited, once. */
    interface Arrival {
        /**
         * Returns a buffer for the caller to release.
         *
         * @throws CompletionException once all that it had taken has been freed
         */
        ManagedBuffer await();
    }

    private static final int UNIT = 1024;

    private final ClusterBlockClient cluster;
    private final TransportConf conf;

    /** The room for blocks that readers hold in registered memory, with a permit for each {@link #UNIT}. */
    private final Semaphore room;

    Arrivals(ClusterBlockClient cluster, TransportConf conf) {
        this.cluster = cluster;
        this.conf = conf;
        room = new Semaphore(units(cluster.allocator().budget() / 2));
    }

    private static int units(long bytes) {
        return Math.clamp(Math.ceilDiv(bytes, UNIT), 0, Integer.MAX_VALUE);
    }

    /** Returns nothing if there is no place for the block. Spark's own client knows what to do about that. */
    Optional<Arrival> start(InetSocketAddress server, Ticket ticket, @Nullable DownloadFileManager toDisk) {
        RemoteBlocks remote = cluster.at(server);
        try {
            if (toDisk != null) {
                return Optional.of(toFile(remote, ticket, toDisk));
            }
            boolean hasRoom = room.tryAcquire(units(ticket.size()));
            return Optional.of(hasRoom ? inPlace(remote, ticket) : copied(remote, ticket));
        } catch (IOException | ArithmeticException | OutOfMemoryError noPlace) {
            ExecutorShuffle.LOG.debug("There is no place for {}", ticket, noPlace);
            return Optional.empty();
        }
    }

    private Arrival inPlace(RemoteBlocks remote, Ticket ticket) {
        Runnable giveRoomBack = () -> room.release(units(ticket.size()));
        CompletableFuture<Block> block = remote.fetch(ticket);
        return () -> new RegisteredBuffer(join(block, giveRoomBack), giveRoomBack);
    }

    private Arrival copied(RemoteBlocks remote, Ticket ticket) {
        int size = Math.toIntExact(ticket.size());
        ByteBuf memory = NettyUtils.getSharedPooledByteBufAllocator(true, false).directBuffer(size, size);
        Transfer transfer = remote.fetch(ticket, MemorySegment.ofBuffer(memory.nioBuffer(0, size)));
        return () -> {
            join(transfer, memory::release);
            return new NettyManagedBuffer(memory.writerIndex(size));
        };
    }

    private Arrival toFile(RemoteBlocks remote, Ticket ticket, DownloadFileManager files) throws IOException {
        DownloadFile file = files.createTempFile(conf);
        FileChannel channel =
                FileChannel.open(Path.of(file.path()), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        Transfer transfer = remote.fetch(ticket, channel, 0);
        return () -> {
            try (channel) {
                join(transfer, file::delete);
            } catch (IOException unsaved) {
                boolean _ = file.delete();
                throw new CompletionException(unsaved);
            }
            if (!files.registerTempFileToClean(file)) {
                // The task has ended.
                boolean _ = file.delete();
            }
            return new FileSegmentManagedBuffer(conf, new File(file.path()), 0, ticket.size());
        };
    }

    private static <T extends @Nullable Object> T join(CompletableFuture<T> fetch, Runnable onFailure) {
        try {
            return fetch.join();
        } catch (CompletionException failure) {
            onFailure.run();
            throw failure;
        }
    }
}
