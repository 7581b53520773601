package io.github.verbs4j.safety;

import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.testing.Probe;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;

/** Chooses a random program's arguments, makes its calls, and holds each to its {@link Prediction}. */
final class Caller {
    /** How a call ended. */
    enum Ending {
        RETURNED,
        REFUSED,
        /** By an injected {@link Error}. */
        CUT_SHORT
    }

    /** Ends a step that lacks something it needs. */
    static final class CannotGoOn extends RuntimeException {
        CannotGoOn() {
            super(null, null, false, false);
        }
    }

    private static final long[] EXTREMES = {
        -1, 0, 1, 255, 4096, 4097, Integer.MAX_VALUE, Integer.MIN_VALUE, Long.MAX_VALUE, Long.MIN_VALUE
    };

    final Reference reference = new Reference();
    final Random random;

    /** What the queues on workers give their completions to. */
    CompletionHandler handler;

    private final ErrorInjector errors;
    private final Map<String, Integer> outcomes;

    Caller(long seed, ErrorInjector errors, Map<String, Integer> outcomes) {
        random = new Random(seed);
        errors.seed(seed);
        this.errors = errors;
        this.outcomes = outcomes;
    }

    Prediction expect() {
        return new Prediction(reference);
    }

    Ending call(Prediction prediction, Runnable call) {
        try {
            // Most calls go unharmed, or a program would get too little built to have traffic.
            if (oneIn(3)) {
                errors.strike(call);
            } else {
                errors.spare(call);
            }
        } catch (VirtualMachineError error) {
            count(Probe.requireInjected(error).getClass().getSimpleName());
            return Ending.CUT_SHORT;
        } catch (RuntimeException thrown) {
            prediction.check(thrown);
            count(thrown.getClass().getSimpleName());
            return Ending.REFUSED;
        }
        prediction.checkReturned();
        count("returned");
        return Ending.RETURNED;
    }

    /** The result of a call that changes nothing if it fails. */
    <T> T get(Prediction prediction, Supplier<T> call) {
        AtomicReference<T> result = new AtomicReference<>();
        if (call(prediction, () -> result.set(call.get())) != Ending.RETURNED) {
            throw new CannotGoOn();
        }
        return result.get();
    }

    /** Runs a handler's own code, which the errors are not for. */
    void inHandler(Runnable code) {
        errors.spare(code);
    }

    void count(String outcome) {
        outcomes.merge(outcome, 1, Integer::sum);
    }

    <R> R any(Class<R> type) {
        R found = reference.pick(type, random);
        if (found == null) {
            throw new CannotGoOn();
        }
        return found;
    }

    <T> T oneOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    boolean oneIn(int times) {
        return random.nextInt(times) == 0;
    }

    /** Below {@code usual}, or now and then an extreme. */
    long number(int usual) {
        return oneIn(25) ? EXTREMES[random.nextInt(EXTREMES.length)] : random.nextInt(usual);
    }

    int size(int usual) {
        return 1 + (int) number(usual);
    }
}
