package io.github.verbs4j.internal.provider.mlx5;

import io.github.verbs4j.bindings.Memory;
import java.lang.invoke.VarHandle;

/**
 * Tells the device of new work, with the orderings that libmlx5 has. A doorbell record is ordinary memory that the
 * device reads. A register is write-combining memory, which x86-64 does not order with other stores. Java has no
 * {@code sfence}, but a locked instruction also orders all stores and drains write-combining buffers.
 */
final class Doorbells {
    private Doorbells() {}

    /** Stores a count of receives in a doorbell record, after the entries that it counts. */
    static void publish(long record, int count) {
        // udma_to_device_barrier: qp.c:3884, qp.c:3810 and srq.c:227.
        VarHandle.storeStoreFence();
        Memory.putInt(record, 0, Integer.reverseBytes(count));
    }

    /** Stores a value in a doorbell record, ahead of a {@link #ring}. */
    static void announce(long record, int value) {
        // udma_to_device_barrier, qp.c:767: the requests are visible before the record is.
        // mmio_wc_start, qp.c:777 and cq.c:1751: the record is visible before the device goes to read it.
        // One exchange does both. A fence would not: C2 merges it with the next one, across the stores between them.
        Memory.swapInt(record, Integer.reverseBytes(value));
    }

    /**
     * Writes 8 bytes to a register in one store. That needs no lock: a register that is shared has only queues of this
     * path, none of which makes {@link BlueFlame}'s longer writes.
     */
    static void ring(long register, long value) {
        Memory.putLong(register, 0, value);
        flush();
    }

    /** mmio_flush_writes, qp.c:797 and cq.c:1755: the stores leave this core now, before any later thread's. */
    static void flush() {
        VarHandle.fullFence();
    }
}
