package io.github.verbs4j.examples;

import io.github.verbs4j.Access;
import io.github.verbs4j.Context;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Verbs;
import java.lang.foreign.Arena;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Registers an arena's memory, and frees it only when no request names it. Its argument is a device. */
public final class OwnMemory {
    private OwnMemory() {}

    public static void main(String[] arguments) {
        try (Context context = Verbs.open(arguments[0])) {
            ProtectionDomain domain = context.createProtectionDomain();
            RcQueuePair pair = domain.rcQueuePair().create();

            Arena arena = Arena.ofShared();
            MemoryRegion region = domain.registerUnchecked(arena.allocate(4096), Access.LOCAL_WRITE);
            CompletableFuture<?> freed = region.released().thenRun(arena::close);
            pair.receive(1, region, 0, 4096);

            region.close(); // The keys are revoked, but the receive still names the memory.
            freed.copy().completeOnTimeout(null, 200, TimeUnit.MILLISECONDS).join();
            System.out.println("After the region closed: " + (arena.scope().isAlive() ? "kept" : "freed"));
            pair.close(); // The receive is flushed.
            freed.join();
            System.out.println("After the queue pair closed: " + (arena.scope().isAlive() ? "kept" : "freed"));
        }
    }
}
