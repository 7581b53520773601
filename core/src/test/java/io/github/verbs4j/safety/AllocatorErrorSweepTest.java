package io.github.verbs4j.safety;

import static io.github.verbs4j.testing.DeviceFixture.PATIENCE;
import static io.github.verbs4j.testing.DeviceFixture.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.MemoryAllocator;
import io.github.verbs4j.MemoryPiece;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.testing.Child;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import io.github.verbs4j.testing.SiteSweep;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Throws an {@link Error} at each place in taking and freeing pieces in turn. */
@OnRig(Rig.MODEL)
@Tag("soak")
class AllocatorErrorSweepTest {
    static final class Sweep {
        private static final int UNIT = 16 << 10;
        private static final int BUDGET = 64 * UNIT;

        public static void main(String[] arguments) throws Exception {
            ProtectionDomain domain = Verbs.open(Rig.deviceName()).createProtectionDomain();
            Thread caller = Thread.currentThread();
            SiteSweep sweep = new SiteSweep(_ -> true, site -> Thread.currentThread() == caller || isOurs(site));
            int sites = sweep.run(() -> {
                MemoryAllocator allocator = SiteSweep.spared(() -> domain.createAllocator(BUDGET));
                SiteSweep.spare(() -> allocator.traceLeaks(0));
                try {
                    use(allocator);
                    SiteSweep.spare(() -> checkWholeBudgetIsFree(allocator));
                } finally {
                    SiteSweep.spare(allocator::close);
                }
                assertThat(Model.pinnedBytes()).isZero();
            });
            assertThat(sites).isGreaterThan(300);
        }

        /** In the background, other sweeps cover what the allocator calls. */
        private static boolean isOurs(String site) {
            return site.contains("allocator/") || site.contains("MemoryAllocator");
        }

        private static void use(MemoryAllocator allocator) throws Exception {
            List<MemoryPiece> open = new ArrayList<>();
            for (int units : new int[] {1, 2, 1, 1, 20}) {
                open.add(SiteSweep.repeat(() -> allocator.allocate((long) units * UNIT, PATIENCE)));
            }
            assertThatThrownBy(() -> SiteSweep.repeat(() -> allocator.allocate(BUDGET, Duration.ZERO)))
                    .isInstanceOf(TimeoutException.class);
            CompletableFuture<MemoryPiece> waiter = SiteSweep.repeat(() -> allocator.allocateAsync(40 * UNIT));
            for (int index : new int[] {4, 2, 0, 0}) {
                SiteSweep.repeat(Executors.callable(open.remove(index)::close));
            }
            open.add(result(waiter));
            for (int i = 0; i < 4; i++) {
                open.add(result(SiteSweep.repeat(() -> allocator.allocateAsync(UNIT))));
            }
            SiteSweep.attempt(allocator::trim);
            SiteSweep.spare(
                    () -> assertThat(open.stream().map(piece -> piece.segment().address()))
                            .doesNotHaveDuplicates());
            for (MemoryPiece piece : open) {
                SiteSweep.repeat(Executors.callable(piece::close));
            }
        }

        private static void checkWholeBudgetIsFree(MemoryAllocator allocator) {
            assertThat(allocator.tryAllocate(BUDGET)).isNotNull();
            assertThat(Model.pinnedBytes()).isEqualTo(BUDGET);
        }
    }

    @Test
    void whereverTakingOrFreeingFailsNoMemoryIsLentTwiceOrLost() throws Exception {
        Child.runWithProbes(Sweep.class);
    }
}
