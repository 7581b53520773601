package io.github.verbs4j.stream.internal;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Lets one thread serve many streams, as a selector does. Only {@link #wakeUp} is for other threads.
 *
 * <p>A stream with recent traffic is hot: the thread polls it, which takes no system call and no interrupt. One that
 * stays quiet is armed and left alone until its event comes, so idle streams cost nothing.
 *
 * <p>After an {@link Error} the next {@link #run} goes on with every stream, since keys change lists by stores alone.
 */
public final class Reactor {
    /** After so many polls that find nothing, a stream cools even though others keep the thread busy. */
    private static final int QUIET_POLLS = 1024;

    /** A stream's place in the reactor. Readiness is level-triggered. */
    public final class Key {
        private final Stream stream;
        private final IntConsumer handler;
        private volatile boolean hasNews;
        private @Nullable Key nextWithNews;
        private int interest;
        private int quietPolls;
        private boolean isHot;
        private boolean cancelled;

        private Key(Stream stream, IntConsumer handler) {
            this.stream = stream;
            this.handler = handler;
        }

        /** Sets the bits of {@link Stream}'s readiness for which the handler is called. */
        public void interest(int bits) {
            if (bits != interest) {
                interest = bits;
                heat();
            }
        }

        /** Says that traffic is likely. */
        public void heat() {
            quietPolls = 0;
            if (!isHot && !cancelled) {
                if (hotCount == hot.length) {
                    hot = Arrays.copyOf(hot, 2 * hotCount);
                }
                hot[hotCount++] = this;
                isHot = true;
            }
        }

        public void cancel() {
            cancelled = true;
            stream.listen(() -> {});
        }

        private void announce() {
            if (!hasNews) {
                addNews(this);
            }
            LockSupport.unpark(sleeper);
        }
    }

    private @Nullable Key[] hot = new Key[16];
    private int hotCount;

    /**
     * The top of a stack of keys, linked through their own fields so that an event makes no garbage. It changes under
     * this object's lock.
     */
    private volatile @Nullable Key news;

    private volatile boolean woken;
    private volatile @Nullable Thread sleeper;

    /** {@code handler} is given the stream's readiness. */
    public Key register(Stream stream, IntConsumer handler) {
        Key key = new Key(stream, handler);
        stream.listen(key::announce);
        key.heat();
        return key;
    }

    /** Makes the {@link #run} in progress, or else the next, return. */
    public void wakeUp() {
        woken = true;
        LockSupport.unpark(sleeper);
    }

    /** Calls the handlers of the streams that are ready, and returns how many. It waits up to {@code nanos} for one. */
    public int run(long nanos) {
        int handled = sweep(false);
        if (handled > 0 || nanos <= 0) {
            return handled;
        }
        long start = System.nanoTime();
        long spin = hotCount == 0 ? 0 : Math.min(nanos, Stream.SPIN_NANOS);
        while (handled == 0 && !woken && System.nanoTime() - start < spin) {
            Thread.onSpinWait();
            handled = sweep(false);
        }
        if (handled == 0 && !woken) {
            handled = sweep(true);
        }
        if (handled == 0 && hotCount == 0) {
            sleep(nanos - (System.nanoTime() - start));
            handled = sweep(false);
        }
        woken = false;
        return handled;
    }

    private void sleep(long nanos) {
        sleeper = Thread.currentThread();
        if (!woken && news == null) {
            LockSupport.parkNanos(this, nanos);
        }
        sleeper = null;
    }

    /** Polls each hot stream once. Handlers may heat and cancel keys meanwhile. */
    private int sweep(boolean coolAll) {
        if (news != null) {
            takeNews();
        }
        int handled = 0;
        for (int index = hotCount - 1; index >= 0; index--) {
            Key key = requireNonNull(hot[index]);
            boolean cools = key.cancelled || coolAll || ++key.quietPolls > QUIET_POLLS;
            int readiness = key.cancelled ? 0 : cools ? key.stream.arm() : key.stream.poll();
            if ((readiness & key.interest) != 0) {
                key.quietPolls = 0;
                handled++;
                key.handler.accept(readiness);
            } else if (cools) {
                key.isHot = false;
                hot[index] = hot[--hotCount];
                hot[hotCount] = null;
            }
        }
        return handled;
    }

    private synchronized void addNews(Key key) {
        if (!key.hasNews) {
            key.nextWithNews = news;
            news = key;
            key.hasNews = true;
        }
    }

    private synchronized void takeNews() {
        for (Key key = news; key != null; key = news) {
            key.heat();
            news = key.nextWithNews;
            key.nextWithNews = null;
            key.hasNews = false;
        }
    }
}
