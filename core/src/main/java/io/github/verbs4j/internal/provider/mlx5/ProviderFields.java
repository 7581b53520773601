package io.github.verbs4j.internal.provider.mlx5;

import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.support.Ranges;

/**
 * The two fields that the direct path needs and {@code mlx5dv} does not give. They lie in libmlx5's own structs, where
 * they have been since before rdma-core 44. Each is used only if its neighbours are as expected.
 */
final class ProviderFields {
    // struct mlx5_resource, which comes just before the ibv_qp or ibv_wq: a type, and the user index.
    private static final long TYPE = -8;
    private static final long USER_INDEX = -4;
    private static final int QUEUE_PAIR = 0;
    private static final int WORK_QUEUE = 3;

    private ProviderFields() {}

    /** What names a queue pair or a work queue in its completions. Its number does not: a flow tag takes that place. */
    static int userIndex(NativeQueue queue, Card card) {
        int expected = queue.kind() == NativeQueue.Kind.WORK_QUEUE ? WORK_QUEUE : QUEUE_PAIR;
        int index = Memory.getInt(queue.handle() + USER_INDEX);
        if (Memory.getInt(queue.handle() + TYPE) != expected || index < 0 || index > Ranges.MAX_24_BITS) {
            throw unknownLayout(card);
        }
        return index;
    }

    /**
     * The address of libmlx5's own consumer index, from which {@code ibv_resize_cq} copies entries to the new ring. In
     * {@code struct mlx5_cq} it lies between the queue's number and the pointer to its doorbell record.
     */
    static long consumerIndex(long completionQueue, int number, long record, Card card) {
        long end = completionQueue + Libc.allocatedSize(completionQueue);
        for (long at = completionQueue + 2 * Long.BYTES; at + Long.BYTES <= end; at += Long.BYTES) {
            // The pointer's alignment may leave padding before it.
            for (long before = 2 * Integer.BYTES; before <= 3 * Integer.BYTES; before += Integer.BYTES) {
                if (Memory.getLong(at) == record && Memory.getInt(at - before) == number) {
                    return at - before + Integer.BYTES;
                }
            }
        }
        throw unknownLayout(card);
    }

    private static RuntimeException unknownLayout(Card card) {
        return Errors.lacks(card.device(), "the direct path with this version of libmlx5", "mlx5dv_init_obj");
    }
}
