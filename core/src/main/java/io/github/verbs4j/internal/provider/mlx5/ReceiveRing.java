package io.github.verbs4j.internal.provider.mlx5;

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
        int step = stride;
        for (int request = 0, offset = posted * step; request < count; request++, offset += step) {
            Wqe.setReceiveList(buffer + (offset & mask), step, requests, request);
        }
        return publish(count, firstId);
    }

    @Override
    public boolean prepareToRepost(Requests receives) {
        return true;
    }

    /** The device only reads a WQE. So one that held the same receive on the last lap needs no store. */
    @Override
    public int repost(Requests receives, long[] indexes, int first, int count, long firstId, int lap) {
        for (int i = lap * stride == mask + 1 ? count : 0; i < count; i++) {
            long list = buffer + (((posted + i) * stride) & mask);
            Wqe.setReceiveList(list, stride, receives, (int) indexes[(first + i) & (indexes.length - 1)]);
        }
        return publish(count, firstId);
    }

    private int publish(int count, long firstId) {
        if (posted == 0) {
            originId = firstId;
        }
        if (!withheld) {
            Doorbells.publish(record, (posted + count) & 0xffff);
        }
        posted += count;
        accepted = count;
        return 0;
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
