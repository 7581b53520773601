package io.github.verbs4j.blocks.internal.client;

import static java.util.Objects.requireNonNullElse;

import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.MemoryAllocator;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.Worker;
import io.github.verbs4j.blocks.internal.Counters;
import io.github.verbs4j.blocks.internal.client.ExceptionFactory.Reason;
import io.github.verbs4j.blocks.internal.protocol.Handshake;
import io.github.verbs4j.blocks.internal.protocol.TicketFields;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Undo;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A client of one server: it moves jobs, sends the heartbeat, and connects again after a break. In a
 * {@link ClusterEngine} it shares its worker, so another's poll may give it its completions.
 */
public final class ClientEngine implements Engine {
    /** The cause for leaving a connection that has not failed. */
    private static final class PlannedReconnect extends Exception {
        private static final long serialVersionUID = 1;

        final boolean showsFirstTicket;

        PlannedReconnect(boolean showsFirstTicket) {
            super("The client had to connect again, "
                    + (showsFirstTicket ? "to show its first ticket." : "since it had sent no heartbeat for long."));
            this.showsFirstTicket = showsFirstTicket;
        }
    }

    /** How often it looks whether a fetch that waits for memory has been cancelled, which lets the next one try. */
    static final long MEMORY_WAIT_NANOS = 10_000_000;

    /** How long an attempt to connect lasts at least. The kernel takes seconds to repeat a request that was lost. */
    private static final long ATTEMPT_NANOS = 1_000_000_000;

    private final Connector connector;
    private final Scheduler scheduler;
    private final ExceptionFactory exceptions;
    private final long peerTimeoutNanos;
    private final boolean ownsDevices;
    private final Runnable onCompleted;
    private final CompletionHandler onCompletion = this::onCompletion;
    final Counters.Client counts;

    /** Jobs that it has taken, and not yet given to the scheduler. */
    private final JobList arrivals = new JobList();

    /** Why the client has ended. It is set once. */
    private volatile @Nullable RuntimeException ending;

    private RequestWindow window;

    /** The worker of the window's device. */
    private Worker worker;

    private @Nullable ConnectAttempt attempt;

    /** The first failure of this connection, which makes the rest of its requests fail as flushed. */
    private @Nullable Throwable broken;

    /** The failure that began a run of connections on which nothing has been answered. */
    private @Nullable Throwable firstCause;

    /** Why the first attempt to connect again failed. Later ones may have had too little time to tell. */
    private @Nullable RuntimeException firstRefusal;

    /** Since when the client has waited for the server without an answer. */
    private long silentSince = System.nanoTime();

    /** When the next turn is due. Time after that is lost by this process, and does not count against the server. */
    private long nextTurn = silentSince;

    private long nextHeartbeat = silentSince;

    /** Whether a request has succeeded since {@link #silentSince} was last set. */
    private boolean answered;

    /** {@code onCompleted} is run at each completion, after which it needs a turn. */
    ClientEngine(Connector connector, RequestWindow window, ClientSettings settings, Runnable onCompleted) {
        this.connector = connector;
        this.window = window;
        this.onCompleted = onCompleted;
        ownsDevices = !settings.isForCluster();
        worker = window.worker;
        exceptions = settings.exceptions();
        peerTimeoutNanos = settings.peerTimeout().toNanos();
        counts = new Counters.Client(() -> device().group.context(), true);
        scheduler = new Scheduler(window, device().buffers, settings, counts);
        window.onCompletion(onCompletion);
    }

    /** Connects, and returns what {@code driver} makes of the engine. If that throws, the engine is closed. */
    public static <T> T connect(InetSocketAddress address, ClientSettings settings, Function<ClientEngine, T> driver)
            throws InterruptedException {
        Counters.ALL.publish();
        try (Undo undo = new Undo()) {
            LocalDevice[] opened = new LocalDevice[1];
            undo.add(() -> Stream.ofNullable(opened[0]).forEach(LocalDevice::close));
            opened[0] = LocalDevice.open(address, settings.options(), settings);
            Devices devices = new Devices(opened[0], settings);
            Runnable wake = () -> devices.current().worker.signal();
            Connector connector = new Connector(address, Handshake.NO_TICKET, settings, devices, wake);
            ClientEngine engine = new ClientEngine(connector, connector.connect(), settings, () -> {});
            undo.add(() -> engine.end(new ResourceClosedException(engine)));
            undo.add(() -> Counters.ALL.remove(engine.counts));
            Counters.ALL.add(engine.counts);
            return undo.keep(driver.apply(engine));
        }
    }

    private LocalDevice device() {
        return connector.devices.current();
    }

    @Override
    public MemoryAllocator allocator() {
        return device().buffers.allocator;
    }

    public long reconnections() {
        return counts.get(Counters.Count.RECONNECTIONS);
    }

    @Override
    public void checkRegion(TicketFields ticket, boolean isPut, MemoryRegion region, long offset) {
        device().checkRegion(ticket, isPut, region, offset);
    }

    @Override
    public boolean accepts(Job job) {
        if (connector.recognises(job.ticket)) {
            device().buffers.checkSize(job);
        } else {
            job.failure = connector.foreign(job.ticket);
        }
        return job.failure == null;
    }

    @Override
    public void take(JobList jobs) {
        arrivals.takeAll(jobs);
    }

    @Override
    public JobList finished() {
        return scheduler.finished;
    }

    boolean hasNoJobs() {
        return arrivals.first == null && scheduler.isIdle();
    }

    /** The {@link System#nanoTime} at which it needs a turn, if nothing happens before. */
    long nextTurn() {
        return nextTurn;
    }

    @Override
    public boolean turn() {
        long now = System.nanoTime();
        boolean busy = true;
        try {
            silentSince += Math.clamp(now - nextTurn, 0, Math.max(0, now - silentSince));
            nextTurn = now;
            if (ending == null && broken == null) {
                busy = transfer(now);
            } else if (ending == null && broken != null) {
                reconnect(broken, now);
            }
        } catch (RuntimeException failure) {
            broken = broken == null ? failure : broken;
        } catch (VirtualMachineError shortage) {
            broken = broken == null ? shortage : broken;
            silentSince = now;
            nextTurn = now;
            throw shortage;
        }
        RuntimeException reason = ending;
        if (reason != null) {
            shutDown(reason);
        }
        return busy || reason != null;
    }

    @Override
    public void await(BooleanSupplier takeTurn, long nanos) throws InterruptedException {
        if (attempt != null) {
            attempt.await(nanos);
            return;
        }
        try {
            boolean _ =
                    worker.awaitUntil(takeTurn, Math.min(nanos, nextTurn - System.nanoTime()), TimeUnit.NANOSECONDS);
        } catch (ResourceClosedException | VerbsException workerEnded) {
            // The next turn's poll meets the same failure.
        }
    }

    @Override
    public void signal() {
        connector.wake.run();
    }

    private boolean transfer(long now) {
        // Read before the poll, which then finds any completion that says why the connection has ended.
        boolean connected = window.isConnected();
        boolean busy = arrivals.first != null;
        while (worker.poll() > 0) {
            busy = true;
        }
        if (answered || (window.isEmpty() && firstCause == null)) {
            endSilence(now);
        }
        if (broken == null) {
            broken = reasonToReconnect(connected, now);
        }
        if (broken != null) {
            return true;
        }
        if (now - silentSince > peerTimeoutNanos) {
            lose(firstCause == null ? silence() : firstCause, null);
            return true;
        }
        if (now - nextHeartbeat >= 0 && window.hasRoomForBatch()) {
            window.postHeartbeat();
            nextHeartbeat = now + peerTimeoutNanos / 4;
            connector.devices.closeUnused();
        }
        if (window.reachesExports) {
            scheduler.admit(arrivals);
            scheduler.fill();
        }
        nextTurn = now + Math.max(MEMORY_WAIT_NANOS, scheduler.waitsForMemory() ? 0 : nextHeartbeat - now);
        return busy;
    }

    private void endSilence(long now) {
        silentSince = now;
        firstCause = null;
        answered = false;
    }

    private @Nullable Throwable reasonToReconnect(boolean connected, long now) {
        if (now - nextHeartbeat > peerTimeoutNanos && window.isEmpty()) {
            // The server has dropped this client, or is about to. If it did so amid a put, that put would fail.
            endSilence(now);
            return new PlannedReconnect(false);
        }
        if (!connected) {
            return disconnection();
        }
        return window.reachesExports || arrivals.first == null ? null : new PlannedReconnect(true);
    }

    /** It notes its own failures, since the poll may be another engine's. */
    private void onCompletion(Completion done) {
        if (broken != null || ending != null) {
            return;
        }
        try {
            onCompleted.run();
            if (done.status() == CompletionStatus.FLUSHED) {
                broken = disconnection();
            } else {
                answered |= window.complete(done, scheduler);
            }
        } catch (RuntimeException failure) {
            broken = failure;
        } catch (VirtualMachineError shortage) {
            broken = shortage;
            throw shortage;
        }
    }

    private static IOException disconnection() {
        return new IOException("The server ended the connection.");
    }

    private TimeoutException silence() {
        return new TimeoutException("It did not answer for " + peerTimeoutNanos / 1_000_000 + " ms.");
    }

    private void reconnect(Throwable cause, long now) {
        ConnectAttempt current = attempt;
        if (current == null) {
            startAttempt(cause, now);
        } else if (current.isOver()) {
            endAttempt(current, cause, now);
        } else {
            nextTurn = now + Math.max(0, current.deadline - now);
        }
    }

    /** After an {@link Error} it is run again from the start. */
    private void startAttempt(Throwable cause, long now) {
        if (answered) {
            endSilence(now);
        }
        boolean isRepeated = firstCause != null;
        firstCause = firstCause == null ? cause : firstCause;
        // A server that is slow to accept, as through its rule of admission, is not for that reason lost.
        long needed = 4 * connector.handshakeNanos();
        long left = silentSince + Math.max(peerTimeoutNanos, needed) - now;
        if (left <= 0) {
            lose(firstCause, firstRefusal);
            return;
        }
        nextTurn = now + Math.min(left, Math.max(Math.max(ATTEMPT_NANOS, needed), (now - silentSince) / 5));
        closeConnection();
        scheduler.rewind(cause);
        attempt = new ConnectAttempt(connector, nextTurn, isRepeated);
        attempt.start();
    }

    private void endAttempt(ConnectAttempt over, Throwable cause, long now) {
        attempt = null;
        RuntimeException failure = over.failure;
        if (over.window != null) {
            window = over.window;
            resume(over, cause, now);
        } else if (failure == null) {
            // The JVM was short of memory or threads, which is not the server's fault.
            silentSince = now;
        } else {
            firstRefusal = firstRefusal == null ? failure : firstRefusal;
            if (connector.isFinal(failure) || connector.devices.isDomainClosed()) {
                lose(requireNonNullElse(firstCause, cause), failure);
            }
        }
    }

    private void resume(ConnectAttempt over, Throwable cause, long now) {
        worker = window.worker;
        window.onCompletion(onCompletion);
        scheduler.restart(window, device().buffers, cause);
        nextHeartbeat = over.connectedAt;
        silentSince = over.isRepeated ? silentSince : now;
        firstRefusal = null;
        if (cause instanceof PlannedReconnect planned && planned.showsFirstTicket) {
            firstCause = null;
        } else {
            counts.add(Counters.Count.RECONNECTIONS, 1);
        }
        broken = null;
    }

    /** Also takes the flushed completions, which hold the callers' regions. */
    private void closeConnection() {
        try {
            window.close();
            while (worker.poll() > 0) {
                // The handler passes them over.
            }
        } catch (ResourceClosedException | VerbsException gone) {
            // The domain has been closed or the device removed, and the requests have ended with that.
        }
    }

    private void lose(Throwable cause, @Nullable RuntimeException retry) {
        if (retry instanceof ResourceClosedException && connector.devices.isDomainClosed()) {
            end(retry);
            return;
        }
        String message = "Lost the block server at " + connector.address + ". " + cause.getMessage()
                + (retry == null ? "" : " Connecting again: " + retry.getMessage());
        RuntimeException lost = exceptions.create(Reason.SERVER_LOST, message, cause);
        if (retry != null) {
            lost.addSuppressed(retry);
        }
        end(lost);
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

    private void shutDown(RuntimeException reason) {
        if (attempt != null) {
            attempt.cancel();
        }
        closeConnection();
        scheduler.failAll(arrivals, reason);
    }

    @Override
    public void close() {
        Counters.ALL.remove(counts);
        if (ownsDevices) {
            connector.devices.close();
        } else {
            connector.close();
        }
    }

    @Override
    public String toString() {
        return "the client of the block server at " + connector.address;
    }
}
