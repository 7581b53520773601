package io.github.verbs4j.internal.queue;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.path.NativeQueue.Kind;
import io.github.verbs4j.internal.queue.Engine.Ended;
import io.github.verbs4j.internal.queue.Engine.Region;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.III_Result;
import org.openjdk.jcstress.infra.results.I_Result;
import org.openjdk.jcstress.infra.results.LL_Result;
import org.openjdk.jcstress.infra.results.L_Result;

/** Races of ledgers, loans and the poller, for jcstress. An outcome that is not listed fails. */
public final class QueueStress {
    private QueueStress() {}

    /** Successive scenes take turns with the two kinds of ledger, and with a region that another queue has named. */
    static final class Scene {
        private static final AtomicInteger MADE = new AtomicInteger();

        final Engine engine = new Engine(4);
        final Region region = engine.region();
        final SubmissionQueue queue;
        final Queue<Ended> ended = new ConcurrentLinkedQueue<>();

        Scene() {
            int turn = MADE.getAndIncrement();
            queue = engine.queue(turn % 2 == 0 ? Kind.RECEIVES : Kind.SHARED_RECEIVES, 2);
            if (turn % 4 > 1) {
                engine.path.succeed(engine.receive(engine.queue(Kind.RECEIVES, 1), 0, region));
                engine.drain();
            }
            if (turn % 8 > 3) {
                // This lets the other actor in even when the machine is too busy to run both at once.
                engine.path.afterwards = Thread::yield;
            }
        }

        /** With a request for each id, which the device has finished. */
        Scene completed(long... ids) {
            LongStream.of(ids).forEach(id -> engine.path.succeed(engine.receive(queue, id, region)));
            return this;
        }

        void poll() {
            engine.poll(1, ended::add);
        }

        /** Each request that has ended, in order, as its id and its status. */
        String ends() {
            ended.addAll(engine.drain());
            return ended.stream().map(end -> end.id() + ":" + end.status()).collect(Collectors.joining(" ", "<", ">"));
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "<7:0 8:0>", expect = ACCEPTABLE, desc = "A poll that overtakes the poster finds its entry")
    public static class PostAndPoll {
        private final Scene scene = new Scene().completed(7);

        @Actor
        public void post() {
            scene.engine.path.completesAtOnce = true;
            scene.engine.receive(scene.queue, 8, scene.region);
        }

        @Actor
        public void poll() {
            scene.poll();
            scene.poll();
        }

        @Arbiter
        public void afterwards(L_Result result) {
            result.r1 = scene.ends();
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "<7:0 8:0>", expect = ACCEPTABLE, desc = "Each once, in order")
    public static class TwoPolls {
        private final Scene scene = new Scene().completed(7, 8);

        @Actor
        public void first() {
            scene.poll();
        }

        @Actor
        public void second() {
            scene.poll();
        }

        @Arbiter
        public void afterwards(L_Result result) {
            result.r1 = scene.ends();
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "<7:0 8:5>", expect = ACCEPTABLE, desc = "One done and one flushed, each once")
    public static class PollAndLeave {
        private final Scene scene = new Scene().completed(7);

        public PollAndLeave() {
            scene.engine.receive(scene.queue, 8, scene.region);
        }

        @Actor
        public void poll() {
            scene.poll();
            scene.poll();
        }

        @Actor
        public void leave() {
            scene.queue.leave();
        }

        @Arbiter
        public void afterwards(L_Result result) {
            result.r1 = scene.ends();
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "false, <>", expect = ACCEPTABLE, desc = "Refused")
    @Outcome(id = "true, <7:5>", expect = ACCEPTABLE, desc = "Posted and flushed")
    public static class PostAndLeave {
        private final Scene scene = new Scene();

        @Actor
        public void post(LL_Result result) {
            result.r1 = tryToPost(scene);
        }

        @Actor
        public void leave() {
            scene.queue.leave();
        }

        @Arbiter
        public void afterwards(LL_Result result) {
            result.r2 = scene.ends();
        }
    }

    private static boolean tryToPost(Scene scene) {
        try {
            scene.engine.receive(scene.queue, 7, scene.region);
            return true;
        } catch (ResourceClosedException refused) {
            return false;
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "0, 1, 1", expect = ACCEPTABLE, desc = "Refused, and freed by the close")
    @Outcome(id = "1, 0, 1", expect = ACCEPTABLE, desc = "Posted, and freed only when it ended")
    public static class PostAndCloseRegion {
        private final Scene scene = new Scene();

        @Actor
        public void post(III_Result result) {
            result.r1 = tryToPost(scene) ? 1 : 0;
        }

        @Actor
        public void close() {
            scene.region.close();
        }

        @Arbiter
        public void afterwards(III_Result result) {
            result.r2 = scene.region.freed;
            scene.engine.path.accepted.forEach(scene.engine.path::succeed);
            scene.engine.drain();
            result.r3 = scene.region.freed;
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "1", expect = ACCEPTABLE, desc = "Freed once, by whichever came last")
    public static class LastPollAndCloseRegion {
        private final Scene scene = new Scene().completed(7);

        @Actor
        public void poll() {
            while (scene.ended.isEmpty()) {
                scene.poll();
            }
        }

        @Actor
        public void close() {
            scene.region.close();
        }

        @Arbiter
        public void afterwards(I_Result result) {
            result.r1 = scene.region.freed;
        }
    }
}
