package io.github.verbs4j;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.queue.Poller;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.internal.support.Signal;
import io.github.verbs4j.internal.waiting.Epoll;
import io.github.verbs4j.internal.waiting.NativeChannel;
import io.github.verbs4j.internal.waiting.ReadyList;
import io.github.verbs4j.internal.waiting.Watch;
import java.time.Duration;

/**
 * Lets one thread or event loop serve many completion queues: {@code struct ibv_comp_channel}. It arms them and
 * acknowledges their events itself. Closing it closes them.
 */
public final class CompletionChannel extends Resource {
    final NativeChannel channel;

    private final Context context;
    private final Signal signal = new Signal();

    private final Epoll epoll = new Epoll();
    private final ReadyList<CompletionQueue> ready = new ReadyList<>(signal, epoll.flag);

    /**
     * An epoll set of the channel and the ready list's flag: events alone would miss what a limit, a throw or a flush
     * leaves behind.
     */
    private final int descriptor;

    /** Wakes {@link #await} for an event. An event loop needs none, so it starts with the first wait. */
    private final Watch watch;

    private CompletionChannel(Lifetime lifetime, Context context, NativeChannel channel) {
        super(lifetime, channel.handle);
        this.context = context;
        this.channel = channel;
        watch = new Watch(channel.descriptor, signal::raise);
        lifetime.onClose(signal::raise);
        lifetime.onClose(watch::close);
        lifetime.onClose(() -> {
            synchronized (ready) {
                epoll.close();
            }
        });
        descriptor = epoll.open(context);
        epoll.add(channel.descriptor, Libc.EPOLLIN, 0, context);
    }

    static CompletionChannel open(Lifetime lifetime, Context context) {
        return new CompletionChannel(lifetime, context, new NativeChannel(lifetime, context.handle, context));
    }

    @Override
    public Context context() {
        return context;
    }

    /**
     * A descriptor for an event loop, readable whenever {@link #drain} has work. Watch it, level-triggered, but do not
     * read or close it.
     */
    public int descriptor() {
        lifetime.requireOpen();
        return descriptor;
    }

    /**
     * Gives {@code handler} up to {@code limit} completions, from each notified queue in turn, and arms a queue before
     * the poll that finds it empty, so that no completion is missed. It never blocks.
     *
     * @return how many it gave
     */
    public int drain(CompletionHandler handler, int limit) {
        return Math.max(0, serveReady(requireNonNull(handler, "handler"), CompletionQueue.checkLimit(limit)));
    }

    /** Returns how many completions it gave; or, for none, why: {@link Poller#ONLY_ROOM}, BUSY or EMPTY. */
    private int serveReady(CompletionHandler handler, int limit) {
        int handled = 0;
        boolean room = false;
        boolean busy = false;
        try {
            channel.deliver();
            // Two turns let a queue be emptied and armed. The bound keeps one that another thread is polling from
            // holding the caller.
            for (int turns = 2 * ready.size(); turns > 0 && handled < limit; turns--) {
                ReadyList.Entry<CompletionQueue> entry = ready.claim();
                if (entry == null) {
                    break;
                }
                try {
                    int result = serve(entry, handler, limit - handled);
                    handled += Math.max(0, result);
                    room |= result == Poller.ONLY_ROOM;
                    busy |= result == Poller.BUSY;
                } finally {
                    entry.claimed = false;
                }
            }
        } finally {
            // Waking other waiters for a queue that is busy would only make them spin too.
            ready.publish(!busy);
        }
        if (handled == 0 && ready.size() == 0) {
            lifetime.requireOpen();
        }
        return handled > 0 ? handled : room ? Poller.ONLY_ROOM : busy ? Poller.BUSY : Poller.EMPTY;
    }

    private int serve(ReadyList.Entry<CompletionQueue> entry, CompletionHandler handler, int limit) {
        CompletionQueue queue = entry.member;
        int result = queue.tryPoll(handler, limit, false);
        if (result == Poller.EMPTY) {
            result = queue.tryPoll(handler, limit, true);
        }
        if (result == Poller.EMPTY || result == Poller.ENDED) {
            ready.finish(entry);
        }
        if (result == Poller.ENDED && queue.isOpen()) {
            throw queue.ending();
        }
        return result;
    }

    /**
     * As {@link #drain}, but waits for a completion. On a virtual thread it frees the carrier.
     *
     * @return how many it gave; 0 after the timeout, after a {@link #wake}, or when unsignalled requests have made room
     *     in their queue
     */
    public int await(CompletionHandler handler, int limit, Duration timeout) throws InterruptedException {
        requireNonNull(handler, "handler");
        CompletionQueue.checkLimit(limit);
        long deadline = Deadline.ofWait(timeout);
        watch.start();
        long retry = Signal.NO_RETRY;
        while (true) {
            long ticket = signal.ticket();
            int result = serveReady(handler, limit);
            if (result > 0 || result == Poller.ONLY_ROOM) {
                return Math.max(0, result);
            }
            retry = result == Poller.BUSY ? Signal.retryAfter(retry) : Signal.NO_RETRY;
            if (!signal.await(ticket, deadline, retry)) {
                return 0;
            }
        }
    }

    /** Makes one {@link #await} return: one that is waiting, or else the next that would. */
    public void wake() {
        signal.wake();
    }

    /** Gives a queue a turn. After an event nobody need be told, since the thread that read it serves the queue. */
    void markReady(ReadyList.Entry<CompletionQueue> entry, boolean byEvent) {
        ready.add(entry);
        if (!byEvent) {
            ready.publish(true);
        }
    }

    /** Lets go of a queue that has ended and has nothing left. */
    void forget(ReadyList.Entry<CompletionQueue> entry) {
        ready.remove(entry);
        ready.publish(true);
    }

    @Override
    public String toString() {
        return "a completion channel on " + context;
    }
}
