package io.github.verbs4j.internal.provider.verbs;

import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_send_wr;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.Provider;
import io.github.verbs4j.internal.path.Requests;
import java.lang.foreign.MemorySegment;

/** Posts as on RC, with the peer's shared receive queue named in each work request. */
final class XrcChain extends SendChain {
    private static final long SHARED_QUEUE = ibv_send_wr.qp_type$offset();

    XrcChain(NativeQueue target, MemorySegment function, Provider provider) {
        super(target, function, provider);
    }

    @Override
    public int post(Requests requests, long firstId) {
        for (int i = 0; i < requests.count; i++) {
            Memory.putInt(first + i * stride, SHARED_QUEUE, requests.sharedQueue);
        }
        return super.post(requests, firstId);
    }
}
