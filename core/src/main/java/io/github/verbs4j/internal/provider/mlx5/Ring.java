package io.github.verbs4j.internal.provider.mlx5;

import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.internal.path.Completions;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.RequestWriter;
import org.jspecify.annotations.Nullable;

/** A queue of the device, as its completions find it. */
abstract class Ring extends RequestWriter {
    /** What {@link #scatter} returns for data that does not fit: {@code IBV_WC_LOC_LEN_ERR}. */
    static final int TOO_LONG = 1;

    /** The {@code ibv_wc_flags} that its completions may get from the device's checks. */
    int checksumFlag;

    final long key;

    @Nullable
    Ring nextInBucket;

    private final RingTable table;

    /** It leaves {@code table} as it closes. */
    Ring(RingTable table, long key) {
        this.table = table;
        this.key = key;
    }

    @Override
    public final void close() {
        table.remove(this);
    }

    /**
     * Takes the request that a completion's counter names, and returns its {@link RequestId}. It changes nothing until
     * its last call has returned.
     */
    abstract long take(int counter);

    /** Copies data that came inside a completion to the request's buffers. Returns an {@code ibv_wc_status}. */
    abstract int scatter(int counter, long data, int length);

    /** As {@link #scatter}, for the data segments at the offsets {@code from} up to {@code until}, under a mask. */
    static int scatter(long buffer, int mask, int from, int until, long data, int length) {
        int done = 0;
        for (int offset = from; offset != until && done < length; offset += Wqe.SEGMENT) {
            long segment = buffer + (offset & mask);
            long range = Memory.getLong(segment, 0);
            if (range == Wqe.END_OF_LIST) {
                break;
            }
            int part = (int) Math.min(length - done, Long.reverseBytes(range) >>> Integer.SIZE);
            Memory.copy(data + done, Long.reverseBytes(Memory.getLong(segment, Long.BYTES)), part);
            done += part;
        }
        return done == length ? Completions.SUCCESS : TOO_LONG;
    }
}
