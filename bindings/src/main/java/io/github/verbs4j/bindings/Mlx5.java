package io.github.verbs4j.bindings;

import static io.github.verbs4j.bindings.NativeLibrary.MLX5;
import static io.github.verbs4j.bindings.generated.Constants.MLX5DV_OBJ_AH;
import static io.github.verbs4j.bindings.generated.Constants.MLX5DV_OBJ_CQ;
import static io.github.verbs4j.bindings.generated.Constants.MLX5DV_OBJ_QP;
import static io.github.verbs4j.bindings.generated.Constants.MLX5DV_OBJ_RWQ;
import static io.github.verbs4j.bindings.generated.Constants.MLX5DV_OBJ_SRQ;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.github.verbs4j.bindings.generated.ibv_context;
import io.github.verbs4j.bindings.generated.mlx5dv_obj;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The direct verbs of libmlx5. Use it only once {@link NativeLibrary#MLX5} has loaded. */
public final class Mlx5 {
    /** The objects that {@code mlx5dv_init_obj} describes. */
    public enum Kind {
        QUEUE_PAIR(MLX5DV_OBJ_QP(), mlx5dv_obj.qp$offset()),
        COMPLETION_QUEUE(MLX5DV_OBJ_CQ(), mlx5dv_obj.cq$offset()),
        SHARED_RECEIVE_QUEUE(MLX5DV_OBJ_SRQ(), mlx5dv_obj.srq$offset()),
        WORK_QUEUE(MLX5DV_OBJ_RWQ(), mlx5dv_obj.rwq$offset()),
        ADDRESS_HANDLE(MLX5DV_OBJ_AH(), mlx5dv_obj.ah$offset());

        private final int type;
        private final long slot;

        Kind(int type, long slot) {
            this.type = type;
            this.slot = slot;
        }
    }

    private static final MemorySegment INIT_OBJ = MLX5.function("mlx5dv_init_obj");
    private static final MemorySegment GET_CLOCK_INFO = MLX5.function("mlx5dv_get_clock_info");

    private Mlx5() {}

    /** Whether libmlx5 is the provider of a context. */
    public static boolean drives(long context) {
        long device = Memory.getLong(context + ibv_context.device$offset());
        return (byte) NativeCall.unchecked(MLX5.function("mlx5dv_is_supported"), device) != 0;
    }

    public static int queryDevice(long context, MemorySegment attributes) {
        return NativeCall.status(MLX5.function("mlx5dv_query_device"), context, attributes.address());
    }

    /** Fills {@code description}, which is the {@code mlx5dv} struct for that kind of object. */
    public static int describe(Kind kind, long handle, MemorySegment description) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment request = mlx5dv_obj.allocate(arena);
            request.set(JAVA_LONG, kind.slot + mlx5dv_obj.qp.in$offset(), handle);
            request.set(JAVA_LONG, kind.slot + mlx5dv_obj.qp.out$offset(), description.address());
            return NativeCall.status(INIT_OBJ, request.address(), kind.type);
        }
    }

    /** Fills a {@code struct mlx5dv_clock_info}, and makes no garbage. Returns 0 or an errno. */
    public static int getClockInfo(long context, long info) {
        return (int) FastPath.call(GET_CLOCK_INFO, context, info, 0, 0);
    }
}
