package io.github.verbs4j.blocks.internal.client;

import io.github.verbs4j.MemoryAllocator;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.Worker;
import io.github.verbs4j.blocks.internal.Counters;
import io.github.verbs4j.blocks.internal.client.ClusterMember.Server;
import io.github.verbs4j.blocks.internal.protocol.TicketFields;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Undo;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A client of many servers, on one worker. It gives each job its memory, and passes it to the {@link ClusterMember} of
 * its server. Only members that have something to do get a turn, so idle ones cost the others nothing.
 */
public final class ClusterEngine implements Engine {
    /** The members' timers are looked at no more often than this. */
    private static final long TIMER_NANOS = 10_000_000;

    private static final long LONGEST_SLEEP_NANOS = TimeUnit.HOURS.toNanos(1);

    /** Hears of a server that was connected and has gone. It must not block. */
    public volatile BiConsumer<InetSocketAddress, RuntimeException> onServerLost = (_, _) -> {};

    private final ClientSettings settings;
    private final Devices devices;
    private final Counters.Client counts;
    private final Map<Server, ClusterMember> members = new HashMap<>();
    private final Queue<ClusterMember> turns = new ConcurrentLinkedQueue<>();
    private final JobList arrivals = new JobList();
    private final JobList finished = new JobList();

    /**
     * Memory is given in the order of the calls, whatever their servers. If a quick server's blocks could overtake,
     * they might fill the budget while their caller waits for an earlier one.
     */
    private final JobList needMemory = new JobList();

    private volatile @Nullable RuntimeException ending;

    /** The driving thread, while it sleeps without a worker because the device has failed. */
    private volatile @Nullable Thread parked;

    private @Nullable Worker failedWorker;
    private long timersCheckedAt = System.nanoTime();
    private long nextTimer = timersCheckedAt;

    private ClusterEngine(Devices devices, ClientSettings settings) {
        this.devices = devices;
        this.settings = settings;
        counts = new Counters.Client(() -> devices.current().group.context(), false);
    }

    /**
     * Opens the device that has this host's address {@code own}, and returns what {@code driver} makes of the engine.
     */
    public static <T> T open(InetSocketAddress own, ClientSettings settings, Function<ClusterEngine, T> driver)
            throws InterruptedException {
        Counters.ALL.publish();
        try (Undo undo = new Undo()) {
            LocalDevice[] opened = new LocalDevice[1];
            undo.add(() -> Stream.ofNullable(opened[0]).forEach(LocalDevice::close));
            opened[0] = LocalDevice.open(own, settings.options().withSource(own.getAddress()), settings);
            ClusterEngine engine = new ClusterEngine(new Devices(opened[0], settings), settings);
            undo.add(() -> engine.end(new ResourceClosedException(engine)));
            undo.add(() -> Counters.ALL.remove(engine.counts));
            Counters.ALL.add(engine.counts);
            return undo.keep(driver.apply(engine));
        }
    }

    @Override
    public MemoryAllocator allocator() {
        return devices.current().buffers.allocator;
    }

    @Override
    public void checkRegion(TicketFields ticket, boolean isPut, MemoryRegion region, long offset) {
        devices.current().checkRegion(ticket, isPut, region, offset);
    }

    @Override
    public boolean accepts(Job job) {
        devices.current().buffers.checkSize(job);
        return job.failure == null;
    }

    @Override
    public void take(JobList jobs) {
        arrivals.takeAll(jobs);
    }

    @Override
    public JobList finished() {
        return finished;
    }

    @Override
    public boolean turn() {
        RuntimeException reason = ending;
        if (reason != null) {
            shutDown(reason);
            return true;
        }
        long now = System.nanoTime();
        try {
            boolean hasNewJobs = arrivals.first != null;
            passJobsOn();
            poll();
            if (now - nextTimer >= 0) {
                checkTimers(now);
            }
            // Members ask again during their turns, and those must not keep the results from the driver.
            int due = turns.size();
            for (int served = 0; served < due; served++) {
                giveTurn(turns.remove(), now);
            }
            return hasNewJobs || due > 0 || finished.first != null;
        } catch (VirtualMachineError shortage) {
            nextTimer = now;
            throw shortage;
        }
    }

    private void passJobsOn() {
        for (Job job = arrivals.first; job != null; job = arrivals.first) {
            if (job.needsBuffer()) {
                needMemory.take(job, arrivals);
            } else {
                assign(job, arrivals);
            }
        }
        for (Job job = needMemory.first; job != null && hasBeenServed(job); job = needMemory.first) {
            if (job.buffer == null || job.wantsOnlyMemory) {
                finished.take(job, needMemory);
            } else {
                assign(job, needMemory);
            }
        }
    }

    private boolean hasBeenServed(Job job) {
        return !job.needsBuffer() || devices.current().buffers.tryServe(job, counts);
    }

    private void assign(Job job, JobList from) {
        ClusterMember member = members.computeIfAbsent(
                Server.of(job), server -> new ClusterMember(server, settings, devices, turns, this::signal));
        member.askForTurn();
        member.arrivals.take(job, from);
    }

    @SuppressWarnings("ReferenceEquality")
    private void poll() {
        Worker worker = devices.current().worker;
        try {
            while (worker != failedWorker && worker.poll() > 0) {
                // Each completion's member asks for a turn.
            }
        } catch (ResourceClosedException | VerbsException ended) {
            members.values().forEach(ClusterMember::askForTurn);
            failedWorker = worker;
        }
    }

    private void checkTimers(long now) {
        timersCheckedAt = now;
        nextTimer = now + LONGEST_SLEEP_NANOS;
        for (ClusterMember member : members.values()) {
            // An Error may have kept one that wants a turn out of the queue.
            if (member.wantsTurn || now - member.nextTurn() >= 0) {
                turns.add(member);
            } else {
                setTimer(member);
            }
        }
    }

    private void setTimer(ClusterMember member) {
        long delay = Math.max(TIMER_NANOS, member.nextTurn() - timersCheckedAt);
        nextTimer = timersCheckedAt + Math.min(delay, nextTimer - timersCheckedAt);
    }

    @SuppressWarnings("ReferenceEquality")
    private void giveTurn(ClusterMember member, long now) {
        if (members.get(member.server) != member) {
            return;
        }
        member.turn(now, finished);
        RuntimeException reason = member.ending();
        if (reason == null) {
            setTimer(member);
            return;
        }
        if (!(reason instanceof ResourceClosedException)) {
            // Otherwise each budget's worth of them would wait out the server again.
            failWaitingJobs(member.server, reason);
        }
        remove(member, reason);
        if (member.hasLostServer()) {
            onServerLost.accept(member.server.address(), reason);
        }
    }

    private void failWaitingJobs(Server server, RuntimeException reason) {
        for (Job job = needMemory.first, next; job != null; job = next) {
            next = job.next;
            if (Server.of(job).equals(server)) {
                job.failure = reason;
                finished.take(job, needMemory);
            }
        }
    }

    private void remove(ClusterMember member, RuntimeException reason) {
        try {
            member.close(reason, finished);
        } catch (RuntimeException unreleased) {
            Background.rethrowIfShortage(unreleased);
            Background.report("Closing the connection to a block server", unreleased);
        }
        members.remove(member.server);
    }

    private void shutDown(RuntimeException reason) {
        List.copyOf(members.values()).forEach(member -> remove(member, reason));
        needMemory.takeAll(arrivals);
        for (Job job = needMemory.first; job != null; job = needMemory.first) {
            job.failure = reason;
            finished.take(job, needMemory);
        }
    }

    @Override
    public void await(BooleanSupplier takeTurn, long nanos) throws InterruptedException {
        long sleep = Math.min(nanos, nextTimer - System.nanoTime());
        sleep = needMemory.first == null ? sleep : Math.min(sleep, ClientEngine.MEMORY_WAIT_NANOS);
        try {
            boolean _ = devices.current().worker.awaitUntil(takeTurn, sleep, TimeUnit.NANOSECONDS);
        } catch (ResourceClosedException | VerbsException workerEnded) {
            // The next member to connect opens the device again.
            parked = Thread.currentThread();
            if (!takeTurn.getAsBoolean()) {
                LockSupport.parkNanos(sleep);
            }
            parked = null;
        }
    }

    @Override
    public void signal() {
        devices.current().worker.signal();
        LockSupport.unpark(parked);
    }

    @Override
    public synchronized void end(RuntimeException reason) {
        if (ending == null) {
            ending = reason;
        }
    }

    @Override
    public @Nullable RuntimeException ending() {
        return ending;
    }

    @Override
    public void close() {
        Counters.ALL.remove(counts);
        devices.close();
    }

    @Override
    public String toString() {
        return "the client of a cluster of block servers";
    }
}
