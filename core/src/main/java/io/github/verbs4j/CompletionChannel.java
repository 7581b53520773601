package io.github.verbs4j;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.Lifetime;
import io.github.verbs4j.internal.ReadyFlag;
import io.github.verbs4j.internal.Signal;
import io.github.verbs4j.internal.Watch;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.internal.support.Undo;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import org.jspecify.annotations.Nullable;

/**
 * Lets one thread or event loop serve many completion queues: {@code struct ibv_comp_channel}. It arms them and
 * acknowledges their events itself. Closing it closes them.
 */
public final class CompletionChannel extends Resource {
    final NativeChannel channel;

    private final Context context;
    private final Signal signal = new Signal();

    /** The queues that may have completions, in turn. It guards the flag too. */
    private final SequencedSet<CompletionQueue> ready = new LinkedHashSet<>();

    private final ReadyFlag flag;

    /**
     * An epoll set of the channel and the flag: events alone would miss what a limit, a throw or a flush leaves behind.
     */
    private final int descriptor;

    private @Nullable Watch watch;

    private CompletionChannel(Context context, NativeChannel channel, ReadyFlag flag, int descriptor) {
        super(channel.handle, Lifetime.Rank.ORDINARY);
        this.context = context;
        this.channel = channel;
        this.flag = flag;
        this.descriptor = descriptor;
    }

    static CompletionChannel open(Context context) {
        try (Undo undo = new Undo()) {
            NativeChannel channel = new NativeChannel(context);
            undo.add(channel::close);
            ReadyFlag flag = new ReadyFlag(context);
            undo.add(flag::close);
            int epoll = (int) Errors.check(Libc.epollCreate(), "epoll_create1", context);
            undo.add(() -> Libc.close(epoll));
            for (int member : new int[] {channel.descriptor(), flag.descriptor()}) {
                Errors.check(
                        Libc.epollControl(epoll, Libc.EPOLL_CTL_ADD, member, Libc.EPOLLIN, 0), "epoll_ctl", context);
            }
            return undo.keep(new CompletionChannel(context, channel, flag, epoll));
        }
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
        requireNonNull(handler, "handler");
        CompletionQueue.checkLimit(limit);
        readEvents();
        int handled = 0;
        // Two turns let a queue be emptied and armed. The bound keeps one that another thread is polling from holding
        // the caller.
        for (int turns = 2 * readyCount(); turns > 0 && handled < limit; turns--) {
            CompletionQueue queue = takeReady();
            if (queue == null) {
                break;
            }
            handled += serve(queue, handler, limit - handled);
        }
        if (handled == 0 && readyCount() == 0) {
            lifetime.requireOpen();
        }
        return handled;
    }

    private int serve(CompletionQueue queue, CompletionHandler handler, int limit) {
        boolean finished = false;
        try {
            int result = queue.poller.poll(handler, limit, false);
            result = result == 0 ? queue.poller.poll(handler, limit, true) : result;
            finished = result == 0 || result == Poller.ENDED;
            if (result == Poller.ENDED && queue.isOpen()) {
                throw queue.ending();
            }
            return Math.max(0, result);
        } finally {
            if (!finished) {
                markReady(queue);
            }
        }
    }

    /**
     * As {@link #drain}, but waits for a completion. On a virtual thread it frees the carrier.
     *
     * @return how many it gave; 0 after the timeout or a {@link #wake}
     */
    public int await(CompletionHandler handler, int limit, Duration timeout) throws InterruptedException {
        Deadline deadline = new Deadline(Deadline.ofWait(timeout));
        startWatching();
        while (true) {
            long ticket = signal.ticket();
            int handled = drain(handler, limit);
            if (handled > 0 || !signal.await(ticket, deadline)) {
                return handled;
            }
        }
    }

    /** Makes one {@link #await} return: one that is waiting, or else the next that would. */
    public void wake() {
        signal.wake();
    }

    private synchronized void startWatching() {
        if (watch == null && isOpen()) {
            watch = Watch.start(channel.descriptor(), signal::raise);
        }
    }

    private synchronized void readEvents() {
        if (isOpen()) {
            channel.readEvents(this::markReady);
        }
    }

    void markReady(CompletionQueue queue) {
        synchronized (ready) {
            ready.add(queue);
            flag.set(true);
        }
        signal.raise();
    }

    private int readyCount() {
        synchronized (ready) {
            flag.set(!ready.isEmpty());
            return ready.size();
        }
    }

    private @Nullable CompletionQueue takeReady() {
        synchronized (ready) {
            CompletionQueue queue = ready.isEmpty() ? null : ready.removeFirst();
            flag.set(!ready.isEmpty());
            return queue;
        }
    }

    @Override
    synchronized void destroy() {
        if (watch != null) {
            watch.close();
        }
        synchronized (ready) {
            flag.close();
        }
        Libc.close(descriptor);
        signal.raise();
        channel.close();
    }

    @Override
    public String toString() {
        return "a completion channel on " + context;
    }
}
