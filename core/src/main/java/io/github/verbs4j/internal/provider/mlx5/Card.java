package io.github.verbs4j.internal.provider.mlx5;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.github.verbs4j.bindings.Mlx5;
import io.github.verbs4j.bindings.generated.mlx5dv_context;
import io.github.verbs4j.internal.Errors;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;

/**
 * What the direct path must know of an open mlx5 device.
 *
 * @param context the {@code ibv_context}
 * @param device what errors name
 * @param checksums whether it checks those of received frames
 */
record Card(long context, Object device, boolean atomics, boolean checksums) {
    /** Whether it has one of the {@code MLX5DV_CONTEXT_FLAGS}. */
    boolean hasFlag(int flag) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = mlx5dv_context.allocate(arena);
            Errors.check(Mlx5.queryDevice(context, attributes), "mlx5dv_query_device", device);
            return (mlx5dv_context.flags(attributes) & flag) != 0;
        }
    }

    /** Where an object's rings and doorbells are, as a struct of this layout on the heap. */
    MemorySegment describe(Mlx5.Kind kind, long handle, MemoryLayout layout) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment description = arena.allocate(layout);
            Errors.check(Mlx5.describe(kind, handle, description), "mlx5dv_init_obj", device);
            return MemorySegment.ofArray(description.toArray(JAVA_LONG));
        }
    }
}
