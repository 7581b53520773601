package io.github.verbs4j.internal.path.mlx5;

import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.internal.path.Completions;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.RequestWriter;
import io.github.verbs4j.internal.path.Requests;
import org.jspecify.annotations.Nullable;

/** A queue of the device, as its completions find it. */
abstract class Ring extends RequestWriter {
    /** The size of a data segment, and the unit in which requests are laid out. */
    static final int SEGMENT = 16;

    /** What {@link #scatter} returns for data that does not fit: {@code IBV_WC_LOC_LEN_ERR}. */
    static final int TOO_LONG = 1;

    /** As a little-endian word: a data segment with no bytes and the invalid key, which ends a list. */
    private static final long END_OF_LIST = Long.reverseBytes(0x100);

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
        for (int offset = from; offset != until && done < length; offset += SEGMENT) {
            long segment = buffer + (offset & mask);
            long range = Memory.getLong(segment, 0);
            if (range == END_OF_LIST) {
                break;
            }
            int part = (int) Math.min(length - done, Long.reverseBytes(range) >>> Integer.SIZE);
            Memory.copy(data + done, Long.reverseBytes(Memory.getLong(segment, Long.BYTES)), part);
            done += part;
        }
        return done == length ? Completions.SUCCESS : TOO_LONG;
    }

    /** Writes a {@code struct mlx5_wqe_data_seg}. {@code range} is as {@link Requests#RANGE}. */
    static void writeData(long block, int offset, long address, long range) {
        Memory.putLong(block, offset, Long.reverseBytes(range));
        Memory.putLong(block, offset + Long.BYTES, Long.reverseBytes(address));
    }

    /** Writes the scatter list of a receive, with room for {@code room} bytes of segments. */
    static void writeReceive(Requests requests, int request, long list, int room) {
        int at = request * Requests.RECEIVE_WORDS;
        int used = 0;
        // To the device, a length of 0 means 2 GiB.
        if (Requests.upper(requests.words[at + Requests.RANGE]) != 0) {
            writeData(list, 0, requests.words[at + Requests.ADDRESS], requests.words[at + Requests.RANGE]);
            used = SEGMENT;
        }
        for (int extra = 0; extra < requests.extraCount(request); extra++) {
            writeData(list, used, requests.extraAddress(request, extra), requests.extraRange(request, extra));
            used += SEGMENT;
        }
        if (used < room) {
            endList(list + used);
        }
    }

    static void endList(long segment) {
        Memory.putLong(segment, 0, END_OF_LIST);
        Memory.putLong(segment, Long.BYTES, 0);
    }
}
