package io.github.verbs4j.tool.selftest;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.CompletionQueueBuilder;
import io.github.verbs4j.ConnectedQueuePair;
import io.github.verbs4j.Context;
import io.github.verbs4j.DataPath;
import io.github.verbs4j.Device;
import io.github.verbs4j.DeviceAttributes;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.Port;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Worker;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.measure.SelfConnection;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** What one check works with. It has a context of its own, so that a failure leaves nothing for the next check. */
final class Testbed implements AutoCloseable {
    static final int DEPTH = 32;

    /** Long enough for a waiter to have gone to sleep. */
    private static final long SEND_DELAY_MILLIS = 100;

    interface Wait {
        void run() throws InterruptedException, TimeoutException;
    }

    /** Two queue pairs that are connected to each other. On iWARP the near one must send first. */
    record Link<P extends ConnectedQueuePair>(P near, P far) {}

    final ProtectionDomain domain;
    final DeviceAttributes claims;
    final Port port;
    final Duration patience;

    private final DataPath path;
    private final List<Ended> completions;
    private final Random random = new Random(1);
    private @Nullable ConnectionManager manager;

    /** Adds each completion that is taken to {@code completions}. */
    Testbed(Context context, int port, DataPath path, Duration patience, List<Ended> completions) {
        this.path = path;
        this.port = context.port(port);
        this.patience = patience;
        this.completions = completions;
        claims = context.attributes();
        domain = context.createProtectionDomain();
    }

    /** The same conditions on another context of the device. */
    Testbed on(Context other) {
        return new Testbed(other, port.number(), path, patience, completions);
    }

    boolean isIwarp() {
        return domain.context().device().nodeType() == Device.NodeType.RNIC;
    }

    CompletionQueueBuilder completionQueue() {
        return domain.context().completionQueue(2 * DEPTH).dataPath(path);
    }

    /** Gives a builder this port, small depths, and completion queues that no other queue pair has. */
    <P extends QueuePair> QueuePairBuilder<P> prepare(QueuePairBuilder<P> builder) {
        return builder.port(port.number())
                .sendDepth(DEPTH)
                .receiveDepth(DEPTH)
                .sendCompletions(completionQueue().create())
                .receiveCompletions(completionQueue().create());
    }

    /** As {@link #prepare}, for a kind that sends from a GID. With RoCE off, a port has none. */
    <P extends QueuePair> QueuePairBuilder<P> addressed(QueuePairBuilder<P> builder) {
        NotOffered.unless(!port.gids().isEmpty(), "the port has no GID");
        return prepare(builder);
    }

    Link<RcQueuePair> reliableLink() throws InterruptedException {
        return link(domain.rcQueuePair());
    }

    <P extends ConnectedQueuePair> Link<P> link(QueuePairBuilder<P> builder) throws InterruptedException {
        return connect(addressed(builder).create(), addressed(builder).create());
    }

    <P extends ConnectedQueuePair> Link<P> connect(P near, P far) throws InterruptedException {
        if (isIwarp() && near instanceof RcQueuePair one && far instanceof RcQueuePair other) {
            SelfConnection.make(manager(), one, other);
        } else {
            near.connect(far.localAddress());
            far.connect(near.localAddress());
        }
        return new Link<>(near, far);
    }

    ConnectionManager manager() {
        try {
            manager = manager == null ? ConnectionManager.open(domain) : manager;
            return manager;
        } catch (VerbsException e) {
            throw new NotOffered(String.valueOf(e.getMessage()));
        }
    }

    /** Zeroed memory that takes receives, reads and, if the device has them, writes. */
    MemoryRegion blank(int size) {
        boolean hasWrites = !claims.supportsSrd() || claims.supportsSrdWrites();
        return domain.allocate(size, hasWrites ? Access.REMOTE_WRITE : Access.LOCAL_WRITE);
    }

    /** Memory to send or be read from, with bytes that no other region of this check has. */
    MemoryRegion filled(int size) {
        boolean hasReads = !claims.supportsSrd() || claims.supportsSrdReads();
        MemoryRegion region =
                domain.allocate(size, Access.LOCAL_WRITE, hasReads ? Access.REMOTE_READ : Access.LOCAL_WRITE);
        refill(region);
        return region;
    }

    /** Returns the new bytes. */
    MemorySegment refill(MemoryRegion region) {
        byte[] bytes = new byte[(int) region.size()];
        random.nextBytes(bytes);
        region.buffer(0, bytes.length).put(bytes);
        return MemorySegment.ofArray(bytes);
    }

    /** Waits for a completion of any status, and shows it to {@code handler}. */
    Ended next(CompletionQueue queue, CompletionHandler handler) throws InterruptedException, TimeoutException {
        List<Ended> taken = new ArrayList<>();
        queue.awaitOne(
                completion -> {
                    handler.onCompletion(completion);
                    taken.add(Ended.of(completion));
                },
                patience);
        completions.addAll(taken);
        return taken.getFirst();
    }

    /** Waits for a completion, which must be the success of request {@code id}. */
    Ended succeed(CompletionQueue queue, long id) throws InterruptedException, TimeoutException {
        Ended ended = next(queue, Completion::requireSuccess);
        expect("the request that completed", ended.id(), id);
        return ended;
    }

    /** A handler for a worker's queue. It requires success, and adds the completion to {@code taken}. */
    CompletionHandler recordIn(List<Ended> taken) {
        return completion -> {
            taken.add(Ended.of(completion.requireSuccess()));
            completions.add(taken.getLast());
        };
    }

    /** Waits until a worker has given its handlers one completion. */
    void next(Worker worker) throws InterruptedException, TimeoutException {
        if (!worker.awaitUntil(() -> worker.poll(1) > 0, patience)) {
            throw new TimeoutException("nothing completed on a worker in " + patience.toMillis() + " ms");
        }
    }

    /** Has another thread {@code send} a little later, and requires that to end {@code wait}. */
    void wakesFor(Runnable send, Wait wait) throws InterruptedException, TimeoutException {
        long start = System.nanoTime();
        CompletableFuture<?> _ = CompletableFuture.runAsync(
                send, CompletableFuture.delayedExecutor(SEND_DELAY_MILLIS, TimeUnit.MILLISECONDS));
        wait.run();
        // A waiter looks once more as it gives up, so a lost event shows only as a wait of the full time.
        if (System.nanoTime() - start >= patience.toNanos()) {
            throw new Failure("the message arrived, but no event woke its receiver");
        }
    }

    static void expect(String what, Object actual, Object wanted) {
        if (!actual.equals(wanted)) {
            throw new Failure(what + " was " + actual + ", not " + wanted);
        }
    }

    /** Requires {@code sent} at the start of {@code arrived}, and after it the zeros of a {@link #blank} region. */
    static void expectOnly(MemorySegment sent, MemorySegment arrived) {
        MemorySegment wanted =
                MemorySegment.ofArray(new byte[(int) arrived.byteSize()]).copyFrom(sent);
        long wrong = wanted.mismatch(arrived);
        if (wrong >= 0) {
            throw new Failure("WRONG DATA: in a message of " + sent.byteSize() + " bytes, byte " + wrong + " is "
                    + arrived.get(JAVA_BYTE, wrong) + ", not " + wanted.get(JAVA_BYTE, wrong));
        }
    }

    @Override
    public void close() {
        if (manager != null) {
            manager.close();
        }
    }
}
