package io.github.verbs4j.rss;

import io.github.verbs4j.Context;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Affinity;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.rss.frame.FrameView;
import io.github.verbs4j.rss.internal.ReceiveRing;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * UDP datagrams from the wire to a handler, past the kernel: an {@link RssGroup} with a thread for each queue. It takes
 * only what is sent to this host's addresses and the groups that it has joined, and the host's sockets do not get that.
 *
 * <p>The handler gets only whole datagrams with right checksums. {@link Packet#frame} has their addresses and payload.
 */
public final class UdpReceiver implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final Duration IDLE = Duration.ofDays(1);
    private static final long RETRY_NANOS = 100_000_000;

    private final RssGroup group;
    private final @Nullable Context ownContext;
    private final PacketHandler handler;
    private final Consumer<Throwable> errors;
    private final boolean spinning;
    private final boolean verifying;
    private final boolean adapterVerifies;
    private final List<Thread> threads = new CopyOnWriteArrayList<>();
    private final LongAdder rejected = new LongAdder();
    private volatile boolean running = true;

    UdpReceiver(
            RssGroup group,
            @Nullable Context ownContext,
            PacketHandler handler,
            Consumer<Throwable> errors,
            boolean spinning,
            boolean verifying) {
        this.group = group;
        this.ownContext = ownContext;
        this.handler = handler;
        this.errors = errors;
        this.spinning = spinning;
        this.verifying = verifying;
        adapterVerifies = group.tells(PacketField.CHECKSUM);
    }

    /** Starts a receiver. It needs {@code CAP_NET_RAW}. */
    public static UdpReceiverBuilder builder() {
        return new UdpReceiverBuilder();
    }

    /** Returns once each thread is pinned. They keep the JVM alive. */
    void startThreads(List<Integer> cpus) {
        for (RssQueue queue : group.queues()) {
            CompletableFuture<RssQueue> pinned = new CompletableFuture<>();
            Thread thread = Thread.ofPlatform()
                    .name("verbs4j-udp-" + queue.index())
                    .daemon(false)
                    .unstarted(() -> {
                        pinned.completeAsync(() -> pin(queue, cpus), Runnable::run);
                        if (!pinned.isCompletedExceptionally()) {
                            serve(queue);
                        }
                    });
            threads.add(thread);
            thread.start();
            try {
                pinned.join();
            } catch (CompletionException e) {
                throw e.getCause() instanceof RuntimeException refused ? refused : e;
            }
        }
    }

    private static RssQueue pin(RssQueue queue, List<Integer> cpus) {
        if (!cpus.isEmpty()) {
            Affinity.pin(cpus.get(queue.index()));
        }
        return queue;
    }

    private void serve(RssQueue queue) {
        PacketHandler checking = this::deliver;
        while (queue.state() != RssQueue.State.CLOSED) {
            try {
                boolean last = !running;
                if (last || spinning) {
                    if (queue.poll(checking, ReceiveRing.BURST) == 0 && last) {
                        return;
                    }
                } else {
                    queue.await(checking, ReceiveRing.BURST, IDLE);
                }
            } catch (InterruptedException ignored) {
                // Only closing ends the thread. A handler may have left the interrupt.
            } catch (Throwable thrown) {
                if (!recover(queue, thrown)) {
                    return;
                }
            }
        }
    }

    private void deliver(Packet packet) {
        FrameView frame = packet.frame();
        if (frame.isUdp() && (!verifying || (adapterVerifies && packet.isChecksumValid()) || frame.verifyChecksums())) {
            handler.onPacket(packet);
        } else {
            rejected.increment();
        }
    }

    /** Reports what was thrown, and waits until the queue runs again. Returns whether it does. */
    private boolean recover(RssQueue queue, Throwable thrown) {
        try {
            if (queue.state() != RssQueue.State.CLOSED) {
                errors.accept(thrown);
            }
        } catch (Throwable ignored) {
            // There is nobody left to tell, and the queue must not lose its thread.
        }
        while (running && queue.state() == RssQueue.State.FAILED) {
            try {
                queue.reset();
            } catch (VerbsException | ResourceClosedException | VirtualMachineError stillFailed) {
                LockSupport.parkNanos(RETRY_NANOS);
            }
        }
        return queue.state() != RssQueue.State.FAILED;
    }

    /** Its group, for its counters, and for changing its joins and its table while it runs. */
    public RssGroup group() {
        return group;
    }

    /** How many packets its handler was not given: fragments, and those that were cut short or had a wrong checksum. */
    public long rejected() {
        return rejected.sum();
    }

    /**
     * Stops taking datagrams, handles those that have arrived, waits until the retained ones are released, and closes.
     * After the timeout or an interrupt it closes anyway, and reading a packet that is still retained then throws.
     *
     * @return whether every handler had returned and every packet was back
     */
    public boolean close(Duration timeout) {
        Deadline deadline = Deadline.after(timeout);
        try {
            group.stopTraffic();
            running = false;
            group.queues().forEach(RssQueue::wake);
            boolean ended = true;
            for (Thread thread : threads) {
                ended &= thread.equals(Thread.currentThread()) || thread.join(deadline.remaining());
            }
            for (RssQueue queue : group.queues()) {
                ended &= !group.isOpen() || queue.poller.inbox.retentions.awaitNone(deadline.nanoTime());
            }
            return ended;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        } finally {
            abandon();
        }
    }

    /**
     * As {@link #close(Duration)}, with 30 seconds.
     *
     * @throws IllegalStateException if a handler or a retained packet took longer. It is closed all the same.
     */
    @Override
    public void close() {
        if (!close(PATIENCE) && !Thread.currentThread().isInterrupted()) {
            throw new IllegalStateException("The receiver closed after " + PATIENCE.toSeconds()
                    + " s with a handler still running or packets still retained. Release them first.");
        }
    }

    /** Closes at once, which ends the threads. */
    void abandon() {
        running = false;
        try (Context _ = ownContext) {
            group.close();
        }
    }

    @Override
    public String toString() {
        return "a UDP receiver with " + group;
    }
}
