package io.github.verbs4j.internal.provider.efa;

import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_recv_wr;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.Requests;
import io.github.verbs4j.internal.provider.verbs.Chain;
import java.lang.foreign.MemorySegment;

/**
 * Posts receives as {@code ibv_recv_wr}, in the form that libefa takes rightly. It never completes one that has no
 * scatter entry, and version 44 keeps only the low 16 bits of a length. No message is that long.
 */
final class EfaReceiveChain extends Chain {
    private static final long SIZE = ibv_recv_wr.sizeof();
    private static final int LONGEST = 0xffff;

    private final boolean hasOwnIds;

    EfaReceiveChain(NativeQueue target, MemorySegment function) {
        super(target, function, SIZE);
        hasOwnIds = target.kind() == NativeQueue.Kind.SRD_RECEIVES;
    }

    @Override
    public int post(Requests requests, long firstId) {
        long[] words = requests.words;
        for (int i = 0; i < requests.count; i++) {
            int at = i * Requests.RECEIVE_WORDS;
            long request = first + i * stride;
            int extras = requests.extraCount(i);
            Memory.putLong(request, ID, hasOwnIds ? words[at + Requests.OWN_ID] : firstId + i * RequestId.NEXT_TICKET);
            Memory.putInt(request, ENTRY_COUNT, 1 + extras);
            writeShortened(request, 0, words[at + Requests.ADDRESS], words[at + Requests.RANGE]);
            for (int extra = 0; extra < extras; extra++) {
                writeShortened(request, 1 + extra, requests.extraAddress(i, extra), requests.extraRange(i, extra));
            }
        }
        return submit(requests.count, first + (requests.count - 1) * stride);
    }

    private static void writeShortened(long request, int entry, long address, long range) {
        int length = Math.min(Requests.upper(range), LONGEST);
        writeEntry(request, SIZE + entry * ENTRY_SIZE, address, Requests.pair(length, (int) range));
    }
}
