package io.github.verbs4j.internal.path.mlx5;

import static io.github.verbs4j.bindings.generated.Constants.MLX5DV_CONTEXT_FLAGS_CQE_V1;
import static io.github.verbs4j.bindings.generated.Constants.MLX5DV_CONTEXT_FLAGS_REAL_TIME_TS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.github.verbs4j.bindings.Mlx5;
import io.github.verbs4j.bindings.NativeLibrary;
import io.github.verbs4j.bindings.Platform;
import io.github.verbs4j.bindings.generated.mlx5dv_context;
import io.github.verbs4j.internal.Errors;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Optional;

/**
 * What the direct path must know of an open mlx5 device.
 *
 * @param context the {@code ibv_context}
 * @param device what errors name
 * @param checksums whether it checks those of received frames
 */
public record Card(long context, Object device, boolean atomics, boolean checksums) {
    /** With any of these set, libmlx5 has the device expect a signature in each request. */
    private static final List<String> SIGNATURES =
            List.of("MLX5_QP_SIGNATURE", "MLX5_SRQ_SIGNATURE", "MLX5_RWQ_SIGNATURE");

    /** Why the direct path cannot be used on this device, if it cannot. */
    public Optional<String> whyUnavailable() {
        if (!isMlx5()) {
            return Optional.of("The direct path needs an mlx5 adapter, which " + device + " is not.");
        }
        if (Platform.current() != Platform.X86_64) {
            return Optional.of("The direct path needs x86-64. Other processors need barriers that Java cannot issue.");
        }
        if (!hasFlag(MLX5DV_CONTEXT_FLAGS_CQE_V1())) {
            return Optional.of("The direct path needs completions of version 1, which " + device + " does not give.");
        }
        return SIGNATURES.stream()
                .filter(name -> System.getenv(name) != null)
                .findFirst()
                .map(name -> "The direct path does not sign its requests. Unset " + name + ".");
    }

    public boolean isMlx5() {
        return NativeLibrary.MLX5.load() == NativeLibrary.Status.LOADED && Mlx5.drives(context);
    }

    /** Whether it can stamp completions with the time of day itself. */
    public boolean hasRealTimeClock() {
        return isMlx5() && hasFlag(MLX5DV_CONTEXT_FLAGS_REAL_TIME_TS());
    }

    private boolean hasFlag(int flag) {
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
