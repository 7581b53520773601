package io.github.verbs4j.safety;

import static io.github.verbs4j.testing.DeviceFixture.PATIENCE;
import static io.github.verbs4j.testing.DeviceFixture.result;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.MemoryAllocator;
import io.github.verbs4j.MemoryPiece;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.testing.Child;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import io.github.verbs4j.testing.SiteSweep;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Throws an {@link Error} at each place in taking and freeing pieces in turn. */
@OnRig(Rig.MODEL)
@Tag("soak")
class AllocatorErrorSweepTest {
    static final class Sweep {
        private static final int UNIT = 16 << 10;

        public static void main(String[] arguments) throws Exception {
            ProtectionDomain domain = Verbs.open(Rig.deviceName()).createProtectionDomain();
            int sites = new SiteSweep(Thread.currentThread()::equals, _ -> true).run(() -> {
                MemoryAllocator allocator = SiteSweep.spared(() -> domain.createAllocator(64 * UNIT));
                SiteSweep.spare(() -> allocator.traceLeaks(0));
                try {
                    use(allocator);
                } finally {
                    SiteSweep.spare(allocator::close);
                }
                assertThat(Model.pinnedBytes()).isZero();
            });
            assertThat(sites).isGreaterThan(150);
        }

        private static void use(MemoryAllocator allocator) throws Exception {
            List<MemoryPiece> open = new ArrayList<>();
            for (int units : new int[] {1, 2, 3, 1, 20}) {
                open.add(SiteSweep.repeat(() -> allocator.allocate((long) units * UNIT, PATIENCE)));
            }
            CompletableFuture<MemoryPiece> waiter = SiteSweep.spared(() -> allocator.allocateAsync(30 * UNIT));
            for (int index : new int[] {4, 2, 0, 0}) {
                SiteSweep.repeat(Executors.callable(open.remove(index)::close));
            }
            SiteSweep.attempt(allocator::trim);
            SiteSweep.spare(() -> {
                for (MemoryPiece piece = allocator.tryAllocate(UNIT);
                        piece != null && open.size() < 8;
                        piece = allocator.tryAllocate(UNIT)) {
                    open.add(piece);
                }
                assertThat(open.stream().map(piece -> piece.segment().address()))
                        .doesNotHaveDuplicates();
                allocator.close();
            });
            // The waiter was served or failed, and not forgotten.
            result(waiter.handle((_, _) -> true));
        }
    }

    @Test
    void whereverTakingOrFreeingFailsNoMemoryIsLentTwiceAndClosingFreesAll() throws Exception {
        Child.runWithProbes(Sweep.class);
    }
}
