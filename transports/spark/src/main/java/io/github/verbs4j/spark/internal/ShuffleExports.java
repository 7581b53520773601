package io.github.verbs4j.spark.internal;

import io.github.verbs4j.Access;
import io.github.verbs4j.OnDemandOperation;
import io.github.verbs4j.blocks.BlockServer;
import io.github.verbs4j.blocks.BlockServerBuilder;
import io.github.verbs4j.blocks.Export;
import io.github.verbs4j.blocks.Ticket;
import io.github.verbs4j.internal.support.Pages;
import io.github.verbs4j.spark.internal.DataFile.Range;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Exports an executor's map outputs as reducers ask for them, within a budget of pinned memory and of keys.
 *
 * <p>A file is exported whole and stays so, where the device pages on demand or half the budget has room to pin it.
 * Otherwise a large block is pinned alone, until its reducer gives the lease back. Closing an export too early is safe:
 * its blocks fail as revoked, and go Spark's way.
 */
final class ShuffleExports implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger("io.github.verbs4j.spark");

    /** Each export is a key and a mapping, of which Linux by default allows a process 65,530. */
    private static final int MOST_EXPORTS = 16_384;

    /** A smaller block costs more to pin than to send. */
    private static final long SMALLEST_LEASED = 128 << 10;

    /** After so long an unused file gives way to another, and a lease ends whose reducer has not been heard from. */
    private static final long IDLE_NANOS = TimeUnit.MINUTES.toNanos(1);

    private static final class Exported {
        final DataFile file;
        final Export export;
        final long pinned;
        long lastUse = System.nanoTime();

        Exported(DataFile file, Export export, long pinned) {
            this.file = file;
            this.export = export;
            this.pinned = pinned;
        }

        boolean isIdle() {
            return System.nanoTime() - lastUse > IDLE_NANOS;
        }
    }

    private final BlockServerBuilder builder;
    private final InetAddress address;
    private final long budget;

    /** In the order of their last use. */
    private final SequencedMap<Path, Exported> files = new LinkedHashMap<>(16, 0.75f, true);

    /** In the order in which they were given. None is empty. */
    private final SequencedMap<Long, List<Exported>> leases = new LinkedHashMap<>();

    private BlockServer server;
    private Future<?> serverEnded;
    private boolean canPage;
    private boolean isClosed;
    private boolean hasWarned;
    private long lastLease = Grant.NO_LEASE;
    private int exportCount;
    private long pinned;
    private long pinnedByFiles;

    ShuffleExports(BlockServerBuilder builder, InetAddress address, long budget) throws InterruptedException {
        this.builder = builder;
        this.address = address;
        this.budget = budget;
        listen();
    }

    private void listen() throws InterruptedException {
        server = builder.listen(new InetSocketAddress(address, 0));
        serverEnded = server.ended();
        canPage = server.domain().context().attributes().rcOnDemandOperations().contains(OnDemandOperation.READ);
    }

    synchronized Grant grant(List<Optional<Range>> blocks) throws InterruptedException {
        if (serverEnded.isDone() && !isClosed) {
            // The device has been reset.
            closeServer();
            listen();
        }
        while (!leases.isEmpty() && leases.firstEntry().getValue().getFirst().isIdle()) {
            release(leases.firstEntry().getKey());
        }
        List<Exported> leased = new ArrayList<>();
        List<Optional<Ticket>> tickets = blocks.stream()
                .map(block -> block.map(range -> ticketOrNull(range, leased)))
                .toList();
        if (!leased.isEmpty()) {
            leases.put(++lastLease, leased);
        }
        return new Grant(server.localAddress(), leased.isEmpty() ? Grant.NO_LEASE : lastLease, tickets);
    }

    private @Nullable Ticket ticketOrNull(Range block, List<Exported> leased) {
        try {
            Exported whole = whole(block.file());
            if (whole != null) {
                whole.lastUse = System.nanoTime();
                return whole.export.slice(block.offset(), block.length());
            }
            long cost = Pages.mostPinnedBy(block.length());
            if (block.length() >= SMALLEST_LEASED && fits(cost)) {
                Export export = server.export(block.file().path(), block.offset(), block.length());
                leased.add(book(new Exported(block.file(), export, cost)));
                return export.ticket();
            }
            warnOnce("spark.shuffle.rdma.pinnedMemory, the locked-memory limit or the keys are spent");
        } catch (RuntimeException failure) {
            warnOnce(failure.toString());
        }
        return null;
    }

    private void warnOnce(String cause) {
        if (!hasWarned) {
            LOG.warn("verbs4j leaves some of this executor's blocks to TCP: {}", cause);
        }
        hasWarned = true;
    }

    private @Nullable Exported whole(DataFile file) {
        Exported known = files.get(file.path());
        if (known != null && known.file.equals(file)) {
            return known;
        }
        closeFile(file.path());
        long cost = canPage ? 0 : Pages.mostPinnedBy(file.size());
        if (cost > budget / 2 || !makeRoomForFile(cost)) {
            return null;
        }
        Export export = canPage ? server.export(file.path(), Access.ON_DEMAND) : server.export(file.path());
        Exported whole = book(new Exported(file, export, cost));
        files.put(file.path(), whole);
        pinnedByFiles += cost;
        return whole;
    }

    /** Files that are in use stay. Every reducer reads them all, so taking turns would export each for every block. */
    private boolean makeRoomForFile(long cost) {
        while (!fits(cost) || pinnedByFiles + cost > budget / 2) {
            if (files.isEmpty() || !files.firstEntry().getValue().isIdle()) {
                return false;
            }
            closeFile(files.firstEntry().getKey());
        }
        return true;
    }

    private boolean fits(long cost) {
        return exportCount < MOST_EXPORTS && pinned + cost <= budget;
    }

    private Exported book(Exported made) {
        exportCount++;
        pinned += made.pinned;
        return made;
    }

    private void close(Exported open) {
        exportCount--;
        pinned -= open.pinned;
        open.export.close();
    }

    private void closeFile(Path file) {
        Exported whole = files.remove(file);
        if (whole != null) {
            pinnedByFiles -= whole.pinned;
            close(whole);
        }
    }

    /** It does nothing to a lease that has ended. */
    synchronized void release(long lease) {
        Objects.requireNonNullElse(leases.remove(lease), List.<Exported>of()).forEach(this::close);
    }

    synchronized void remove(int shuffle) {
        keysWhere(files, whole -> whole.file.shuffle() == shuffle).forEach(this::closeFile);
        keysWhere(leases, leased -> leased.getFirst().file.shuffle() == shuffle).forEach(this::release);
    }

    private static <K, V> Collection<K> keysWhere(Map<K, V> map, Predicate<V> condition) {
        return map.entrySet().stream()
                .filter(entry -> condition.test(entry.getValue()))
                .map(Map.Entry::getKey)
                .toList();
    }

    private void closeServer() {
        files.clear();
        leases.clear();
        exportCount = 0;
        pinned = 0;
        pinnedByFiles = 0;
        server.close();
    }

    @Override
    public synchronized void close() {
        isClosed = true;
        closeServer();
    }
}
