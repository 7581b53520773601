package io.github.verbs4j.internal.path.mlx5;

import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.Requests;

/** The receive queue of a queue pair, or a work queue: a ring of scatter lists that the device takes in order. */
final class ReceiveRing extends Ring {
    private final long buffer;
    private final long record;
    private final int stride;

    /** Keeps an offset in bytes within the ring. */
    private final int mask;

    /** A raw packet queue pair would receive while in INIT, so until RTR the device is not told of its buffers. */
    private final boolean waitsUntilReady;

    // The poster's.
    private int posted;
    private boolean withheld;

    /** The id of the request at position 0. The poster sets it before the device can complete anything. */
    private long originId;

    /** The poller's: a recent position, which gives a 16-bit counter its upper bits. */
    private int recent;

    ReceiveRing(RingTable table, long key, long buffer, int count, int stride, long record, boolean waitsUntilReady) {
        super(table, key);
        this.buffer = buffer;
        this.stride = stride;
        this.record = record;
        this.waitsUntilReady = waitsUntilReady;
        mask = count * stride - 1;
        withheld = waitsUntilReady;
    }

    @Override
    public int post(Requests requests, long firstId) {

        int count = requests.count;

        if (posted == 0) {
            originId = firstId;
        }
        int request = requests.scattered ? 0 : writePlain(requests.words, count);
        for (; request < count; request++) {
            writeReceive(requests, request, buffer + (((posted + request) * stride) & mask), stride);
        }
        if (!withheld) {
            Doorbells.publish(record, (posted + count) & 0xffff);
        }
        posted += count;
        accepted = count;
        return 0;
    }

    /** Writes the requests up to the first that has no bytes, and returns how many those are. */
    private int writePlain(long[] words, int count) {
        int step = stride;
        int offset = posted * step;
        int at = 0;
        do {
            long range = words[at + Requests.RANGE];
            if (Requests.upper(range) == 0) {
                break;
            }
            long list = buffer + (offset & mask);
            writeData(list, 0, words[at + Requests.ADDRESS], range);
            if (step != SEGMENT) {
                endList(list + SEGMENT);
            }
            offset += step;
            at += Requests.RECEIVE_WORDS;
        } while (at != count * Requests.RECEIVE_WORDS);
        return at / Requests.RECEIVE_WORDS;
    }

    /** On the step to RTR, libmlx5 sets the record to its own count of receives, which is 0. */
    @Override
    public void readyToReceive() {
        Doorbells.publish(record, posted & 0xffff);
        withheld = false;
    }

    @Override
    public void reset() {
        posted = 0;
        recent = 0;
        withheld = waitsUntilReady;
    }

    @Override
    long take(int counter) {
        int position = recent + (short) (counter - recent);
        recent = position;
        return originId + position * RequestId.NEXT_TICKET;
    }

    @Override
    int scatter(int counter, long data, int length) {
        return scatter(buffer, mask, counter * stride, (counter + 1) * stride, data, length);
    }
}
