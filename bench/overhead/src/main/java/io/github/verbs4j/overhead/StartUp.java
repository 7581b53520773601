package io.github.verbs4j.overhead;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Verbs;
import java.time.Duration;

/**
 * Two programs to time from outside, up to the line that they print: one that is empty, and one that gets its first
 * completion.
 */
final class StartUp {
    private StartUp() {}

    static void main(String[] arguments) {
        System.out.println();
    }

    static final class FirstCompletion {
        private FirstCompletion() {}

        static void main(String[] arguments) throws InterruptedException {
            ProtectionDomain domain = Verbs.open("mlx5_0").createProtectionDomain();
            MemoryRegion region = domain.allocate(4096, Access.REMOTE_WRITE);
            RcQueuePair pair = domain.rcQueuePair().create();
            pair.connect(pair.localAddress());
            pair.write(1, region, 0, 64, region.remoteBuffer(), 64);
            Workload.expect(1, pair.sendCompletions().await(Completion::requireSuccess, 1, Duration.ofSeconds(10)));
            System.out.println();
        }
    }
}
