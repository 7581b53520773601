package io.github.verbs4j.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Repeats a scenario, and each time throws an {@link Error} at the first {@link Probe} site that has not had one. */
public final class SiteSweep {
    /** What is repeated. It checks for itself that the error did no harm. */
    public interface Scenario {
        void run() throws Exception;
    }

    private static final int MOST_FAILURES = Integer.getInteger("verbs4j.mostFailures", 3);
    private static final ScopedValue<Boolean> SPARED = ScopedValue.newInstance();

    private final Predicate<Thread> victims;
    private final Predicate<String> sites;
    private final Set<String> done = ConcurrentHashMap.newKeySet();
    private final AtomicReference<String> struck = new AtomicReference<>("");

    public SiteSweep(Predicate<Thread> victims, Predicate<String> sites) {
        this.victims = victims;
        this.sites = sites;
    }

    /** Runs a test's own code, whose calls get no errors whichever thread makes them. */
    public static void spare(Runnable code) {
        ScopedValue.where(SPARED, true).run(code);
    }

    /** As {@link #spare}, with a result. */
    public static <T> T spared(Supplier<T> code) {
        return ScopedValue.where(SPARED, true).call(code::get);
    }

    /** Goes on until a run meets no new site, and returns how many there were. */
    public int run(Scenario scenario) throws Exception {
        // The first run has no error, and initialises the classes.
        scenario.run();
        Probe.listen(this::reached);
        List<AssertionError> failures = new ArrayList<>();
        do {
            struck.set(null);
            try {
                scenario.run();
            } catch (Exception | AssertionError e) {
                failures.add(new AssertionError("after an error at " + struck.get(), e));
            }
        } while (struck.get() != null && failures.size() < MOST_FAILURES);
        Probe.listen(_ -> {});
        failures.forEach(Throwable::printStackTrace);
        assertThat(failures).isEmpty();
        return done.size();
    }

    private void reached(String site) {
        if (struck.get() == null
                && !done.contains(site)
                && sites.test(site)
                && victims.test(Thread.currentThread())
                && !SPARED.isBound()
                && !Probe.isInitialisingAClass()
                && struck.compareAndSet(null, site)) {
            done.add(site);
            throw Probe.errorAt(site);
        }
    }

    /** Makes a call that an error may cut short. */
    public static void attempt(Runnable call) {
        try {
            call.run();
        } catch (VirtualMachineError error) {
            Probe.requireInjected(error);
        }
    }

    /** Makes a call, and makes it again if an error cut it short. */
    public static <T> T repeat(Callable<T> call) throws Exception {
        try {
            return call.call();
        } catch (VirtualMachineError error) {
            Probe.requireInjected(error);
            return call.call();
        }
    }
}
