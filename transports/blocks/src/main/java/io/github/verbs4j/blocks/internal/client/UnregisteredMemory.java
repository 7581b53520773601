package io.github.verbs4j.blocks.internal.client;

import io.github.verbs4j.CloseHook;
import io.github.verbs4j.MemoryAllocator;
import io.github.verbs4j.internal.support.Sizes;
import io.github.verbs4j.internal.support.Undo;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The memory of a block that the locked-memory limit has no room for. It closes with the allocator that it stands in
 * for.
 */
final class UnregisteredMemory implements AutoCloseable {
    /** As an allocator's pieces are. */
    private static final long ALIGNMENT = 64;

    final MemorySegment segment;

    private final CloseHook hook;

    /** Its size is in {@code total} while it is open. */
    UnregisteredMemory(MemoryAllocator allocator, long size, AtomicLong total) {
        Charge charge = new Charge(total, size);
        Arena arena = Arena.ofShared();
        Runnable free = () -> {
            charge.remove();
            if (arena.scope().isAlive()) {
                arena.close();
            }
        };
        try (Undo undo = new Undo()) {
            hook = undo.acquire(() -> CloseHook.before(List.of(allocator), () -> free), CloseHook::close);
            charge.add();
            segment = undo.keep(allocate(arena, size));
        }
    }

    /** It throws no {@link Error} for a lack of memory, since the client would then try again for ever. */
    private static MemorySegment allocate(Arena arena, long size) {
        try {
            return arena.allocate(size, ALIGNMENT);
        } catch (OutOfMemoryError shortage) {
            throw new IllegalStateException("There is no memory for a block of " + Sizes.format(size), shortage);
        }
    }

    @Override
    public void close() {
        hook.close();
    }
}
