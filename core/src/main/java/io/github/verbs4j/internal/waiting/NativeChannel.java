package io.github.verbs4j.internal.waiting;

import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_comp_channel;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.support.LongMap;

/**
 * An {@code ibv_comp_channel} that never blocks. It acknowledges each event as it reads it, since destroying a
 * completion queue waits for that. Reading makes no garbage, and goes on after an {@link Error} from where it was.
 */
public final class NativeChannel implements Source {
    /** A completion queue, as its channel sees it. */
    public abstract static class Member {
        /** How many of its events have been read. */
        public volatile int events;

        /** Takes an event, under the channel's lock. It may be told of the same one again. */
        public abstract void notified();
    }

    private enum Stage {
        NONE,
        READ,
        COUNTED
    }

    public final long handle;
    public final int descriptor;

    private final LongMap<Member> members = new LongMap<>();
    private final Watch watch;

    /** Where {@code ibv_get_cq_event} puts the queue and its context; 0 once the channel is closed. */
    private long event;

    private volatile Stage stage = Stage.NONE;

    /** Makes a channel that closes with {@code lifetime}, which is being created. */
    public NativeChannel(Lifetime lifetime, long context, Object device) {
        handle = Errors.check(
                lifetime.own(() -> Ibv.createCompChannel(context), "ibv_destroy_comp_channel", NativeChannel::destroy),
                "ibv_create_comp_channel",
                device);
        descriptor = Memory.getInt(handle + ibv_comp_channel.fd$offset());
        Errors.check(Libc.setNonBlocking(descriptor), "fcntl", device);
        event = lifetime.own(() -> Libc.allocate(2L * Long.BYTES), "free", Libc::free);
        lifetime.onClose(this::shut);
        watch = new Watch(descriptor, this::readAll);
        lifetime.onClose(watch::close);
    }

    private static int destroy(long handle) {
        // libibverbs goes on counting a queue whose removed device refused to destroy it, and would then keep the
        // descriptor.
        Memory.putInt(handle + ibv_comp_channel.refcnt$offset(), 0);
        return Ibv.destroyCompChannel(handle);
    }

    private synchronized void shut() {
        event = 0;
    }

    public synchronized void add(long completionQueue, Member member) {
        members.put(completionQueue, member);
    }

    /** Call it before destroying the queue, after which its address may be another's. */
    public synchronized void remove(long completionQueue) {
        finishEvent();
        members.remove(completionQueue);
    }

    @Override
    public int descriptor() {
        return descriptor;
    }

    @Override
    public long token() {
        return watch.token;
    }

    @Override
    public void leaveToWatcher() {
        watch.start();
    }

    /** Passes on an event that a thread was reading when an {@link Error} stopped it. */
    public void recover() {
        if (stage != Stage.NONE) {
            readAll();
        }
    }

    /** Reads until nothing is left. */
    public synchronized void readAll() {
        boolean more = true;
        while (more) {
            more = readOne();
        }
    }

    /**
     * Reads enough that each member with an event hears of one. With a single member that is one read, which spares the
     * system call that finds nothing.
     */
    @Override
    public synchronized void deliver() {
        if (readOne() && members.size() > 1) {
            readAll();
        }
    }

    private boolean readOne() {
        if (stage == Stage.NONE) {
            if (event == 0 || Ibv.getCqEvent(handle, event) != 0) {
                return false;
            }
            stage = Stage.READ;
        }
        finishEvent();
        return true;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate")
    private void finishEvent() {
        if (stage == Stage.NONE) {
            return;
        }
        long completionQueue = Memory.getLong(event);
        Member member = members.get(completionQueue);
        if (member != null) {
            if (stage == Stage.READ) {
                member.events++;
                stage = Stage.COUNTED;
            }
            member.notified();
        }
        Ibv.ackCqEvent(completionQueue);
        stage = Stage.NONE;
    }
}
