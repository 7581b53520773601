package io.github.verbs4j.internal.waiting;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.support.Guard;
import io.github.verbs4j.internal.support.LongMap;
import io.github.verbs4j.internal.support.Signal;
import io.github.verbs4j.internal.support.Spin;
import io.github.verbs4j.internal.support.Undo;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Gives turns to the workers of a selector. An <em>active</em> member gets one in every sweep. After many that find
 * nothing, or before a sleep, it is armed and becomes <em>idle</em>, and only news of it makes it active again.
 *
 * <p>Members change lists by stores alone, so after an {@link Error} the next sweep goes on with all of them.
 */
public final class Rotation {
    /** What arming a worker has found. */
    public enum Readiness {
        QUIET,
        HAS_WORK,
        /** Another thread is polling it, so it could not be armed. */
        IN_OTHER_HANDS
    }

    /** After so many turns that find nothing, a member becomes idle even though others keep the thread busy. */
    private static final int QUIET_TURNS = 1024;

    /**
     * How many turns news earns a member that then finds no work. Idle connections have news at each heartbeat, and
     * thousands of them must not each be polled for {@link #QUIET_TURNS}.
     */
    private static final int TURNS_FOR_NEWS = 4;

    /** How long the event of an idle member may wait while active ones have work. Looking takes a system call. */
    private static final long LOOK_NANOS = 10_000;

    /** One worker's place. */
    public final class Member implements EventSource.Subscriber {
        private final EventSource source;
        private final Supplier<Readiness> arm;
        private final IntSupplier turn;
        private volatile boolean cancelled;
        private volatile boolean hasChannel;

        // Its place in the stack of news.
        private volatile boolean hasNews;
        private @Nullable Member nextWithNews;

        // The sweeping thread's.
        private boolean isActive;
        private int quietTurns;

        public Member(EventSource source, Supplier<Readiness> arm, IntSupplier turn) {
            this.source = source;
            this.arm = arm;
            this.turn = turn;
        }

        /** While the worker cannot close. If it throws, {@link #cancel} it. Closing the selector waits for it. */
        public synchronized void join() {
            synchronized (Rotation.this) {
                requireOpen();
                if (members.get(source.channel.token()) != null) {
                    throw new IllegalArgumentException("The worker is in this selector already");
                }
                hasChannel = true;
                members.put(source.channel.token(), this);
                memberCount = members.size();
            }
            source.subscribe(this);
            channels.add(source.channel);
            hasNews();
        }

        public void expectWork() {
            quietTurns = 0;
            if (!isActive) {
                pushNews(this);
            }
        }

        @Override
        public void hasNews() {
            if (!hasNews) {
                pushNews(this);
            }
            channels.raise();
            Runnable wakeUp = sleepsElsewhere;
            if (wakeUp != null) {
                wakeUp.run();
            }
        }

        @Override
        public synchronized void losesChannel() {
            if (hasChannel) {
                channels.remove(source.channel);
                forget(source.channel.token());
                hasChannel = false;
            }
        }

        public void cancel() {
            cancelled = true;
            losesChannel();
            source.unsubscribe(this);
        }
    }

    private final String name;
    private final ChannelSet channels;
    private final Spin spin = new Spin();

    /** Lets one thread at a time sweep. */
    private final Guard sweeping = new Guard();

    // These change under this object's lock.
    /** Those whose channels are open, by the channels' tokens. */
    private final LongMap<Member> members = new LongMap<>();

    private volatile int memberCount;
    private volatile boolean closed;
    private @Nullable ForeignDescriptor foreign;

    /** From an {@link #arm} to the next poll: ends the sleep of the thread that called it. */
    private volatile @Nullable Runnable sleepsElsewhere;

    /** The top of a stack of members, linked through their own fields so that an event makes no garbage. */
    private volatile @Nullable Member news;

    // The rest is the sweeping thread's.
    private @Nullable Member[] active = new Member[16];
    private int activeCount;

    /** How many active members have yet to get their turn in a sweep that one of them has ended by throwing. */
    private int unswept;

    /** How many of those in the last sweep had been closed, and so are not among the {@link #members}. */
    private int activeWithoutChannel;

    private boolean metOtherThread;
    private long lastLook = System.nanoTime();

    /** Errors use {@code name}. */
    public Rotation(String name) {
        this.name = name;
        channels = new ChannelSet(name);
    }

    private synchronized void forget(long channel) {
        members.remove(channel);
        memberCount = members.size();
    }

    private void requireOpen() {
        if (closed) {
            throw new ResourceClosedException(name);
        }
    }

    public void wake() {
        channels.wake();
    }

    public synchronized void wakeOn(int descriptor) {
        requireOpen();
        if (foreign != null) {
            throw new IllegalStateException(name + " wakes on a descriptor already");
        }
        try (Undo undo = new Undo()) {
            undo.add(this::forgetForeign);
            foreign = new ForeignDescriptor(descriptor, this::wake);
            channels.add(foreign);
            ForeignDescriptor _ = undo.keep(foreign);
        }
    }

    private void forgetForeign() {
        if (foreign != null) {
            channels.remove(foreign);
            foreign.close();
            foreign = null;
        }
    }

    public boolean arm(Runnable wakeUp) {
        requireOpen();
        channels.leaveToWatcher();
        sleepsElsewhere = wakeUp;
        return sweep(Look.NEVER, true) == 0 && isAllArmed();
    }

    private boolean isAllArmed() {
        return !metOtherThread && activeCount == 0 && news == null;
    }

    private void beginPolling() {
        requireOpen();
        if (sleepsElsewhere != null) {
            sleepsElsewhere = null;
        }
    }

    public int poll() {
        beginPolling();
        int work = sweep(Look.NOW_AND_THEN, false);
        return Math.max(0, work == 0 && hasIdleMembers() ? sweep(Look.NOW, false) : work);
    }

    public int await(long deadline) throws InterruptedException {
        beginPolling();
        int work = sweep(Look.NOW_AND_THEN, false);
        if (work == 0 && activeCount > 0) {
            work = spin(deadline);
        }
        for (long retry = Signal.NO_RETRY; work <= 0; ) {
            long ticket = channels.ticket();
            work = sweep(Look.NEVER, true);
            if (work > 0) {
                break;
            }
            requireOpen();
            // A thread that polls a worker, or sweeps, may leave work behind, and gives no signal as it ends.
            boolean rival = work < 0 || metOtherThread;
            retry = rival ? Signal.retryAfter(retry) : Signal.NO_RETRY;
            boolean allArmed = !rival && isAllArmed();
            boolean goesOn =
                    allArmed ? channels.await(ticket, deadline) : channels.pause(ticket, deadline, rival ? retry : 0);
            work = sweep(goesOn && allArmed ? Look.NEVER : Look.NOW_AND_THEN, false);
            if (!goesOn) {
                break;
            }
        }
        return Math.max(0, work);
    }

    private int spin(long deadline) {
        long start = System.nanoTime();
        long nanos = deadline - start > 0 ? Math.min(spin.nextNanos(), deadline - start) : 0;
        int work = 0;
        if (nanos > 0) {
            while (work == 0 && !channels.isWoken() && System.nanoTime() - start < nanos) {
                Thread.onSpinWait();
                work = sweep(Look.NOW_AND_THEN, false);
            }
            spin.ended(work != 0 || channels.isWoken());
        }
        return work;
    }

    /** When a sweep looks for the events of idle members. */
    private enum Look {
        NEVER,
        NOW_AND_THEN,
        NOW
    }

    /** Returns how much work the turns did, or -1 if another thread is sweeping. */
    private int sweep(Look look, boolean beforeSleep) {
        if (!sweeping.tryEnter()) {
            return -1;
        }
        try {
            if (look != Look.NEVER && hasIdleMembers()) {
                lookForEvents(look);
            }
            if (news != null) {
                takeNews();
            }
            int work = giveTurns(beforeSleep);
            sweeping.exit();
            return work;
        } catch (Throwable thrown) {
            sweeping.held = Guard.FREE;
            throw thrown;
        }
    }

    private boolean hasIdleMembers() {
        return memberCount > activeCount - activeWithoutChannel;
    }

    private void lookForEvents(Look look) {
        long now = System.nanoTime();
        if (look == Look.NOW || now - lastLook >= LOOK_NANOS) {
            lastLook = now;
            channels.readNow();
        }
    }

    private int giveTurns(boolean beforeSleep) {
        int work = 0;
        metOtherThread = false;
        activeWithoutChannel = 0;
        for (unswept = unswept == 0 ? activeCount : unswept; unswept > 0; ) {
            int index = --unswept;
            Member member = requireNonNull(active[index]);
            activeWithoutChannel += member.hasChannel ? 0 : 1;
            // Arming comes first, so that the turn sees whatever arrived too early to raise an event.
            boolean quiet = member.cancelled || ((beforeSleep || ++member.quietTurns > QUIET_TURNS) && arm(member));
            int done = member.cancelled ? 0 : member.turn.getAsInt();
            if (done > 0) {
                member.quietTurns = 0;
                work += done;
            } else if (quiet && (member.cancelled || member.quietTurns != 0)) {
                member.isActive = false;
                member.quietTurns = QUIET_TURNS;
                active[index] = active[--activeCount];
                active[activeCount] = null;
            }
        }
        return work;
    }

    /** It leaves the count of quiet turns above 0, so that an {@link Member#expectWork} during the turn shows. */
    private boolean arm(Member member) {
        member.quietTurns = Math.clamp(member.quietTurns, 1, QUIET_TURNS);
        Readiness readiness = member.arm.get();
        metOtherThread |= readiness == Readiness.IN_OTHER_HANDS;
        return readiness == Readiness.QUIET;
    }

    private synchronized void pushNews(Member member) {
        if (!member.hasNews) {
            member.nextWithNews = news;
            news = member;
            member.hasNews = true;
        }
    }

    private synchronized void takeNews() {
        for (Member member = news; member != null; member = news) {
            if (!member.isActive) {
                if (activeCount == active.length) {
                    active = Arrays.copyOf(active, 2 * activeCount);
                }
                active[activeCount++] = member;
                member.isActive = true;
            }
            member.quietTurns = Math.min(member.quietTurns, QUIET_TURNS - TURNS_FOR_NEWS);
            news = member.nextWithNews;
            member.nextWithNews = null;
            member.hasNews = false;
        }
    }

    public void close() {
        List<Member> all;
        synchronized (this) {
            closed = true;
            all = members.values();
        }
        all.forEach(Member::cancel);
        channels.raise();
        forgetForeign();
    }
}
