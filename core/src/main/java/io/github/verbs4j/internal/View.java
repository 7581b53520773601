package io.github.verbs4j.internal;

import io.github.verbs4j.bindings.Memory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.locks.LockSupport;

/** Memory as it is lent to a caller: through a segment that can be revoked. */
public record View(Arena arena, MemorySegment segment) {
    private static final long RETRY_NANOS = 50_000_000;

    public static View of(Mapping mapping) {
        Arena arena = Arena.ofShared();
        MemorySegment segment = Memory.at(mapping.address(), mapping.size(), arena);
        return new View(arena, mapping.readOnly() ? segment.asReadOnly() : segment);
    }

    /**
     * Makes every access throw, and then runs {@code revoked}. A channel or a downcall that is using the segment keeps
     * it open; closing must not wait for that, so then it is tried again in the background.
     */
    public void revoke(Runnable revoked) {
        if (tryClose()) {
            revoked.run();
            return;
        }
        Thread.startVirtualThread(() -> {
            while (!tryClose()) {
                LockSupport.parkNanos(RETRY_NANOS);
            }
            revoked.run();
        });
    }

    private boolean tryClose() {
        try {
            arena.close();
            return true;
        } catch (IllegalStateException inUse) {
            return false;
        }
    }
}
