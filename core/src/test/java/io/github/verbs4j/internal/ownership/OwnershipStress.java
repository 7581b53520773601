package io.github.verbs4j.internal.ownership;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.ownership.Lifetime.Rank;
import io.github.verbs4j.internal.support.Biases;
import io.github.verbs4j.internal.support.Guard;
import io.github.verbs4j.internal.support.Latch;
import java.util.List;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.I_Result;

/**
 * Races of guards and lifetimes, for jcstress. An outcome that is not listed fails. Yielding lets the other actor in
 * even when the machine is too busy to run both at once.
 */
public final class OwnershipStress {
    private OwnershipStress() {}

    /** A resource whose fields are plain, so that only the lifetime orders them. */
    static final class Owned {
        final Lifetime lifetime;
        int releases;

        Owned(Lifetime lifetime) {
            this.lifetime = lifetime;
            lifetime.onClose(() -> {
                Thread.yield();
                releases++;
            });
        }
    }

    @JCStressTest
    @State
    @Outcome(
            id = {"1, 2", "2, 1"},
            expect = ACCEPTABLE,
            desc = "Each holder saw all that the other did")
    public static class TwoHolders {
        private final Guard guard = new Guard();
        private int count;

        private int increment() {
            int next = count + 1;
            Thread.yield();
            count = next;
            return next;
        }

        @Actor
        public void first(II_Result result) {
            result.r1 = guard.guarded(this::increment);
        }

        @Actor
        public void second(II_Result result) {
            result.r2 = guard.guarded(this::increment);
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "0", expect = ACCEPTABLE, desc = "No increment was lost, so the two were never inside together")
    public static class BiasedHolderAndAnother {
        private static final boolean BIASES = Biases.arePossible();

        /**
         * Stores that miss the cache keep the store to the latch, which follows them, from the other core for longer.
         */
        private static final long[] COLD = new long[1 << 21];

        private static int coldPlace;

        private final Guard guard = new Guard(true);
        private volatile boolean started;
        private volatile boolean finished;
        private int entries;
        private int count;

        private void increment() {
            Latch latch = guard.enter();
            count++;
            latch.exit();
        }

        @Actor
        public void biased() {
            if (BIASES) {
                Biases.earn(guard);
            }
            started = true;
            while (!finished) {
                for (int store = 0; store < 4; store++) {
                    coldPlace = (coldPlace + 40_503) & (COLD.length - 1);
                    COLD[coldPlace] = store;
                }
                increment();
                if (++entries % 4096 == 0) {
                    Thread.yield();
                }
            }
        }

        @Actor
        public void other() {
            while (!started) {
                Thread.yield();
            }
            increment();
            finished = true;
        }

        @Arbiter
        public void afterwards(I_Result result) {
            result.r1 = entries + 1 - count;
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "1, 1", expect = ACCEPTABLE, desc = "Released once, before either close returned")
    public static class TwoClosers {
        private final Owned parent = Lifetime.createRoot(Owned::new);
        private final Owned child = Lifetime.create(Rank.ORDINARY, List.of(parent.lifetime), Owned::new);

        @Actor
        public void ofParent(II_Result result) {
            parent.lifetime.close();
            result.r1 = child.releases;
        }

        @Actor
        public void ofChild(II_Result result) {
            child.lifetime.close();
            result.r2 = child.releases;
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "-1, -1", expect = ACCEPTABLE, desc = "Refused")
    @Outcome(id = "0, 1", expect = ACCEPTABLE, desc = "Made from a whole parent, and closed with it")
    public static class CreateAndClose {
        private final Owned parent = Lifetime.createRoot(Owned::new);
        private Owned child;

        @Actor
        public void create(II_Result result) {
            result.r1 = -1;
            try {
                child = Lifetime.create(Rank.ORDINARY, List.of(parent.lifetime), lifetime -> {
                    result.r1 = parent.releases;
                    return new Owned(lifetime);
                });
            } catch (ResourceClosedException refused) {
                // The outcome says so.
            }
        }

        @Actor
        public void close() {
            parent.lifetime.close();
        }

        @Arbiter
        public void afterwards(II_Result result) {
            result.r2 = child == null ? -1 : child.releases;
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "-1", expect = ACCEPTABLE, desc = "Refused")
    @Outcome(id = "0", expect = ACCEPTABLE, desc = "Ran before the release")
    public static class CallAndClose {
        private final Owned resource = Lifetime.createRoot(Owned::new);

        @Actor
        public void call(I_Result result) {
            try {
                result.r1 = resource.lifetime.call(() -> {
                    Thread.yield();
                    return resource.releases;
                });
            } catch (ResourceClosedException refused) {
                result.r1 = -1;
            }
        }

        @Actor
        public void close() {
            resource.lifetime.close();
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "1", expect = ACCEPTABLE, desc = "Whichever was last closed it")
    public static class LastTwoDependants {
        private final Owned shared = Lifetime.createRoot(Owned::new);
        private final Owned one = Lifetime.create(Rank.ORDINARY, List.of(shared.lifetime), Owned::new);
        private final Owned other = Lifetime.create(Rank.ORDINARY, List.of(shared.lifetime), Owned::new);

        public LastTwoDependants() {
            shared.lifetime.closeWhenUnused();
        }

        @Actor
        public void first() {
            one.lifetime.close();
        }

        @Actor
        public void second() {
            other.lifetime.close();
        }

        @Arbiter
        public void afterwards(I_Result result) {
            result.r1 = shared.releases;
        }
    }
}
