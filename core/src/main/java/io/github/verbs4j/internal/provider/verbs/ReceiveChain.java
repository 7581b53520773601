package io.github.verbs4j.internal.provider.verbs;

import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_recv_wr;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.Requests;
import java.lang.foreign.MemorySegment;

/** Posts receives as {@code ibv_recv_wr}. */
final class ReceiveChain extends Chain {
    private static final long SIZE = ibv_recv_wr.sizeof();

    private final boolean shared;

    ReceiveChain(NativeQueue target, MemorySegment function) {
        super(target, function, SIZE);
        shared = target.kind() == NativeQueue.Kind.SHARED_RECEIVES;
    }

    @Override
    public int post(Requests requests, long firstId) {
        return submit(requests, writeAll(requests, firstId));
    }

    /** Returns the last work request. */
    private long writeAll(Requests requests, long firstId) {
        long[] words = requests.words;
        long step = stride;
        long request = first - step;
        long id = firstId;
        for (int at = 0, end = requests.count * Requests.RECEIVE_WORDS; at < end; at += Requests.RECEIVE_WORDS) {
            request += step;
            Memory.putLong(request, ID, shared ? words[at + Requests.OWN_ID] : id);
            Memory.putInt(
                    request,
                    ENTRY_COUNT,
                    writeEntry(request, SIZE, words[at + Requests.ADDRESS], words[at + Requests.RANGE]));
            id += RequestId.NEXT_TICKET;
        }
        return request;
    }

    /** Each receive keeps a scatter list of its own, so a work request needs only an id and a pointer to that. */
    @Override
    public boolean prepareToRepost(Requests receives) {
        admit(receives.count);
        long _ = writeAll(receives, 0);
        writeExtras(receives);
        return true;
    }

    @Override
    public int repost(Requests receives, long[] indexes, int from, int count, long firstId, int lap) {
        long step = stride;
        long lists = first + SIZE;
        long request = first - step;
        long id = firstId;
        for (int at = from, end = from + count; at != end; at++, id += RequestId.NEXT_TICKET) {
            request += step;
            Memory.putLong(request, ID, id);
            Memory.putLong(request, ibv_recv_wr.sg_list$offset(), lists + indexes[at & (indexes.length - 1)] * step);
        }
        return submit(count, request);
    }
}
