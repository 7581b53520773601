package io.github.verbs4j.safety;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.verbs4j.CompletionChannel;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.testing.Child;
import io.github.verbs4j.testing.Descriptors;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** What a program has dropped is not kept by what stays open. */
@OnRig(Rig.MODEL)
class RetentionTest extends DeviceFixture {
    private static void assertCollected(WeakReference<?> dropped) {
        for (int attempt = 0; attempt < 3 && !dropped.refersTo(null); attempt++) {
            System.gc();
        }
        assertThat(dropped.get()).isNull();
    }

    @Test
    void channelThatIsNeverDrainedDoesNotKeepQueuesThatClosedEmpty() {
        CompletionChannel channel = context.createCompletionChannel();
        WeakReference<CompletionQueue> queue =
                new WeakReference<>(context.completionQueue(64).channel(channel).create());
        queue.get().close();
        assertCollected(queue);
        assertThat(Descriptors.isReadable(channel.descriptor(), Duration.ZERO)).isFalse();
    }

    static final class AsksOften {
        public static void main(String[] arguments) throws Exception {
            MemoryRegion region =
                    Verbs.open(Rig.deviceName()).createProtectionDomain().allocate(4096);
            CompletableFuture<?> first = region.released();
            // Were each call to keep even 16 bytes, they would not fit.
            for (int i = 0; i < 2_000_000; i++) {
                if (region.released().isDone()) {
                    throw new AssertionError("An open region is released");
                }
            }
            region.close();
            result(first);
        }
    }

    @Test
    void askingWhetherARegionIsReleasedKeepsNoMemory() throws Exception {
        Child.run(AsksOften.class, "-Xmx24m");
    }

    @Test
    void callerCannotCompleteAnotherCallersReleasedFuture() throws Exception {
        MemoryRegion region = blank(8);
        CompletableFuture<?> patient = region.released();
        catchThrowable(() -> region.released().complete(null));
        catchThrowable(() -> region.released().cancel(true));
        assertThat(patient).isNotDone();
        assertThat(region.released()).isNotDone();
        region.close();
        assertThat(result(patient)).isNull();
    }
}
