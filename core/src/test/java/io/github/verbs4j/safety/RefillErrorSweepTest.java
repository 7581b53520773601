package io.github.verbs4j.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Access;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.Context;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.testing.Child;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import io.github.verbs4j.testing.SiteSweep;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Stops a poll at each place in turn, and then uses all the room that it has made, as another thread might. */
@OnRig(Rig.MODEL)
@Tag("soak")
class RefillErrorSweepTest {
    static final class Refill {
        /** One less than a power of two, so that mlx5's ring of completions has only one slot to spare. */
        private static final int DEPTH = 7;

        private final MemoryRegion region;
        private final RcQueuePair pair;
        private int posted;
        private int succeeded;
        private final CompletionHandler handler = done -> SiteSweep.spare(() -> succeeded += done.isSuccess() ? 1 : 0);

        Refill(Context context) {
            ProtectionDomain domain = context.createProtectionDomain();
            region = domain.allocate(64, Access.LOCAL_WRITE);
            pair = domain.rcQueuePair()
                    .sendDepth(DEPTH)
                    .receiveDepth(DEPTH)
                    .sendCompletions(context.completionQueue(DEPTH).create())
                    .receiveCompletions(context.completionQueue(DEPTH).create())
                    .create();
            pair.connect(pair.localAddress());
        }

        public static void main(String[] arguments) throws Exception {
            int sites = new SiteSweep(Thread.currentThread()::equals, _ -> true).run(() -> {
                Context context = SiteSweep.spared(() -> Verbs.open(Rig.deviceName()));
                try {
                    SiteSweep.spared(() -> new Refill(context)).run();
                } finally {
                    SiteSweep.spare(context::close);
                }
            });
            assertThat(sites).isGreaterThan(20);
        }

        private void run() {
            Model.setPaused(true);
            for (int round = 0; round < 3; round++) {
                SiteSweep.spare(this::fill);
                poll();
            }
            SiteSweep.spare(() -> {
                poll();
                poll();
                assertThat(succeeded).isEqualTo(posted);
            });
        }

        private void fill() {
            while (pair.sendSpace() > 0 && pair.receiveSpace() > 0) {
                pair.receive(posted++, region, 0, 64);
                pair.send(posted++, region, 0, 64);
            }
            Model.progress();
        }

        private void poll() {
            SiteSweep.attempt(() -> pair.sendCompletions().poll(handler, DEPTH));
            SiteSweep.attempt(() -> pair.receiveCompletions().poll(handler, DEPTH));
        }
    }

    @Test
    void theRoomThatAPollMakesNeverOverrunsItsQueue() throws Exception {
        Child.runWithProbes(Refill.class);
    }
}
