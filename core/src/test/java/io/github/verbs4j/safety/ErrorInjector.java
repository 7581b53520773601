package io.github.verbs4j.safety;

import io.github.verbs4j.testing.Probe;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Throws {@link StackOverflowError} at a call, or {@link OutOfMemoryError} at an allocation, once or in a burst. It
 * prefers the sites where it has thrown least, so that rare paths are hit as often as common ones. It does nothing
 * until it listens to the {@link Probe}s.
 */
final class ErrorInjector implements Consumer<String> {
    private static final int[] BURSTS = {1, 1, 1, 2, 3, 10};
    private static final int REMEMBERED = 8;

    private final Map<String, Integer> thrownAt = new HashMap<>();
    private final Deque<String> recent = new ArrayDeque<>();
    private final int rarity;
    private Random random = new Random(0);
    private volatile Predicate<Thread> victims = _ -> false;
    private String burstKind = "";
    private int burstLeft;
    private int thrown;

    /** A site where it has never thrown has one chance in {@code rarity}. */
    ErrorInjector(int rarity) {
        this.rarity = rarity;
    }

    synchronized void seed(long seed) {
        random = new Random(seed);
    }

    /** Chooses the threads that get errors. */
    private synchronized void aimAt(Predicate<Thread> threads) {
        victims = threads;
        burstLeft = 0;
    }

    /** Runs {@code code} with errors on this thread alone. */
    void strike(Runnable code) {
        aiming(Thread.currentThread()::equals, code);
    }

    /** Runs {@code code} with no errors. */
    void spare(Runnable code) {
        aiming(_ -> false, code);
    }

    private void aiming(Predicate<Thread> threads, Runnable code) {
        Predicate<Thread> before = victims;
        aimAt(threads);
        try {
            code.run();
        } finally {
            aimAt(before);
        }
    }

    synchronized int thrown() {
        return thrown;
    }

    synchronized int sitesHit() {
        return thrownAt.size();
    }

    /** The last few sites, for a failure's message. */
    synchronized String recent() {
        return recent.isEmpty() ? "" : ", after errors at\n  " + String.join("\n  ", recent);
    }

    @Override
    public void accept(String site) {
        if (victims.test(Thread.currentThread())) {
            throwIfDue(site);
        }
    }

    private synchronized void throwIfDue(String site) {
        if (!isDue(site) || Probe.isInitialisingAClass()) {
            return;
        }
        if (burstLeft == 0) {
            burstKind = site.startsWith(Probe.CALL) ? Probe.CALL : Probe.ALLOCATION;
            burstLeft = BURSTS[random.nextInt(BURSTS.length)];
            thrownAt.merge(site, 1, Integer::sum);
        }
        burstLeft--;
        thrown++;
        recent.add(site);
        if (recent.size() > REMEMBERED) {
            recent.remove();
        }
        throw Probe.errorAt(site);
    }

    private boolean isDue(String site) {
        if (burstLeft > 0) {
            return site.startsWith(burstKind);
        }
        long times = thrownAt.getOrDefault(site, 0) + 1;
        return random.nextLong(rarity * times * times) == 0;
    }
}
