package io.github.verbs4j.internal.provider.mlx5;

import io.github.verbs4j.bindings.Memory;
import java.lang.invoke.VarHandle;

/**
 * The doorbell register of a queue pair that has one to itself. A lone request is copied into it whole, which spares
 * the adapter a read over PCIe. It follows {@code post_send_db}, qp.c:754, and the same environment variables.
 */
final class BlueFlame {
    private static final boolean SHUT_UP = isSet("MLX5_SHUT_UP_BF", false);

    /** Whether it is also used for requests whose data is not inline. */
    private static final boolean PREFERRED = isSet("MLX5_POST_SEND_PREFER_BF", true);

    private final long register;
    private final int halfSize;
    private final long ring;
    private final int ringSize;

    /** Doorbells go to the register's two halves in turn, since the adapter may still be reading the last one. */
    private int half;

    BlueFlame(long register, int halfSize, long ring, int ringSize) {
        this.register = register;
        this.halfSize = halfSize;
        this.ring = ring;
        this.ringSize = ringSize;
    }

    private static boolean isSet(String variable, boolean byDefault) {
        String value = System.getenv(variable);
        return value == null ? byDefault : !value.equals("0");
    }

    /** Rings for {@code count} requests, of which the last starts at {@code wqe}. */
    void ring(long wqe, int count, boolean inline) {
        int size = Wqe.size(wqe);
        long target = register + half;
        half ^= halfSize;
        if (SHUT_UP || count != 1 || !(inline || PREFERRED) || size == Wqe.SEGMENT || size > halfSize) {
            Doorbells.ring(target, Memory.getLong(wqe, 0));
            return;
        }
        int start = (int) (wqe - ring);
        for (int offset = 0, end = Wqe.blocks(size) * Wqe.BLOCK; offset < end; offset += Long.BYTES) {
            // mmio_memcpy_x64: the words go in ascending order. On x86-64 this fence binds only the compiler.
            VarHandle.storeStoreFence();
            Memory.putLong(target + offset, 0, Memory.getLong(ring + ((start + offset) & (ringSize - 1)), 0));
        }
        Doorbells.flush();
    }
}
