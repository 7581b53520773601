package io.github.verbs4j.rss;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.Destination;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.RawPacketQueuePair;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.error.QueueFullException;
import io.github.verbs4j.rss.frame.UdpHeaders;
import io.github.verbs4j.rss.internal.Engine;
import io.github.verbs4j.rss.internal.GroupSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The sending side of one queue, with its own depth and completions. For Ethernet it has a queue pair to itself. For
 * datagrams all share the group's one queue pair, and its failure, so that peers see one source.
 */
public final class RssSender {
    /** Takes the ends of sends. It runs under no lock. */
    @FunctionalInterface
    public interface Handler {
        /** Takes the end of the send that was posted with {@code id}. */
        void onSent(long id, CompletionStatus status);
    }

    private static final int BURST = 64;

    private final int index;
    private final QueuePair pair;
    private final CompletionHandler sorter;
    private final Object lock = new Object();

    // A ring of requests: sends end in the order that they were posted.
    private final long[] ids;
    private final CompletionStatus[] statuses;
    private long posted;
    private long ended;
    private long reported;

    private RssSender(int index, QueuePair pair, int depth, CompletionHandler sorter) {
        this.index = index;
        this.pair = pair;
        this.sorter = sorter;
        ids = new long[depth];
        statuses = new CompletionStatus[depth];
    }

    /** A sender for each queue that has a send depth. */
    static List<@Nullable RssSender> forQueues(
            GroupSettings settings, ResourceGroup resources, Optional<UdQueuePair> shared) {
        List<@Nullable RssSender> senders = new ArrayList<>();
        CompletionHandler sorter =
                done -> requireNonNull(senders.get((int) done.id())).end(done.status());
        for (GroupSettings.Queue options : settings.queues()) {
            int index = senders.size();
            Supplier<QueuePair> own = () -> resources.adopt(
                    settings.withSendDepth(settings.domain().rawPacketQueuePair(), options.sendDepth(), resources)
                            .port(settings.port())
                            .receiveDepth(1)
                            .create());
            senders.add(
                    options.sendDepth() == 0
                            ? null
                            : new RssSender(
                                    index,
                                    shared.isPresent() ? shared.get() : GroupSettings.forQueue(index, own),
                                    options.sendDepth(),
                                    sorter));
        }
        return senders;
    }

    /** Sends an Ethernet frame; see {@link RawPacketQueuePair#send}. */
    public void send(long id, MemoryRegion source, long offset, int length) {
        if (!(pair instanceof RawPacketQueuePair frames)) {
            throw new IllegalStateException("A datagram needs a Destination");
        }
        synchronized (lock) {
            note(id);
            frames.send(index, source, offset, length);
            posted++;
        }
    }

    /**
     * Sends a UDP datagram, with its checksums. Its payload must be {@link UdpHeaders#length} bytes past
     * {@code offset}, where this writes the headers.
     */
    public void sendUdp(long id, UdpHeaders headers, MemoryRegion source, long offset, int payloadLength) {
        send(id, source, offset, headers.write(source.segment(), offset, payloadLength));
    }

    /** Sends a datagram; see {@link UdQueuePair#send}. */
    public void send(long id, MemoryRegion source, long offset, int length, Destination to) {
        if (!(pair instanceof UdQueuePair datagrams)) {
            throw new IllegalStateException("An Ethernet frame has its destination in its header");
        }
        synchronized (lock) {
            note(id);
            datagrams.send(index, source, offset, length, to);
            posted++;
        }
    }

    /** How many more sends fit now. Polling makes room. */
    public int space() {
        synchronized (lock) {
            return ids.length - (int) (posted - reported);
        }
    }

    /**
     * Gives {@code handler} up to {@code limit} of this queue's sends that have ended, and returns how many. It never
     * blocks.
     */
    public int poll(Handler handler, int limit) {
        requireNonNull(handler, "handler");
        RssQueue.checkLimit(limit);
        if (!hasEnded()) {
            pair.sendCompletions().poll(sorter, BURST);
        }
        for (int count = 0; count < limit; count++) {
            long id;
            CompletionStatus status;
            synchronized (lock) {
                if (reported == ended) {
                    return count;
                }
                id = ids[place(reported)];
                status = statuses[place(reported)];
                reported++;
            }
            handler.onSent(id, status);
        }
        return limit;
    }

    private boolean hasEnded() {
        synchronized (lock) {
            return reported < ended;
        }
    }

    private void end(CompletionStatus status) {
        synchronized (lock) {
            statuses[(int) (ended++ % ids.length)] = status;
        }
    }

    private int place(long request) {
        return (int) (request % ids.length);
    }

    /** Keeps the id of the next send. Once that is posted, no call is left that could overflow the stack. */
    private void note(long id) {
        if (space() == 0) {
            throw new QueueFullException(
                    "Queue " + index + " has all its " + ids.length + " sends outstanding. Poll its sender first.");
        }
        ids[place(posted)] = id;
    }

    void activate() {
        Engine.activate(pair);
    }
}
