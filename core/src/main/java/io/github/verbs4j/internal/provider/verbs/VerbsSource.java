package io.github.verbs4j.internal.provider.verbs;

import static io.github.verbs4j.bindings.generated.Constants.IBV_QPT_XRC_SEND;

import io.github.verbs4j.bindings.FastPath;
import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_context_ops;
import io.github.verbs4j.bindings.generated.ibv_cq;
import io.github.verbs4j.bindings.generated.ibv_wq;
import io.github.verbs4j.internal.path.CompletionSource;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.Provider;
import io.github.verbs4j.internal.path.RequestWriter;
import java.lang.foreign.MemorySegment;

/** What the plain and the extended way of polling a provider have in common. */
abstract class VerbsSource extends CompletionSource {
    /** The {@code ibv_cq}. */
    final long handle;

    private final long context;
    private final Provider provider;
    private final MemorySegment notify;

    VerbsSource(long handle, Provider provider) {
        this.handle = handle;
        this.provider = provider;
        context = Memory.getLong(handle + ibv_cq.context$offset());
        notify = operation(ibv_context_ops.req_notify_cq$offset());
    }

    final MemorySegment operation(long slot) {
        return InlineVerbs.operation(context, slot);
    }

    @Override
    public final int arm(boolean solicitedOnly, int events) {
        return FastPath.requestNotification(notify, handle, solicitedOnly);
    }

    @Override
    public final int resize(int capacity) {
        return Ibv.resizeCq(handle, capacity);
    }

    @Override
    public final RequestWriter writerFor(NativeQueue queue) {
        MemorySegment postSend = operation(ibv_context_ops.post_send$offset());
        return switch (queue.kind()) {
            case SENDS ->
                queue.queuePairType() == IBV_QPT_XRC_SEND()
                        ? new XrcChain(queue, postSend, provider)
                        : new SendChain(queue, postSend, provider);
            case EXTENDED_SENDS -> new FunctionChain(queue, postSend, provider);
            case RECEIVES -> new ReceiveChain(queue, operation(ibv_context_ops.post_recv$offset()));
            case SHARED_RECEIVES -> new ReceiveChain(queue, operation(ibv_context_ops.post_srq_recv$offset()));
            case SRD_SENDS, SRD_RECEIVES -> throw new IllegalArgumentException("SRD needs writers of its own");
            case WORK_QUEUE ->
                new ReceiveChain(queue, InlineVerbs.function(queue.handle() + ibv_wq.post_recv$offset()));
        };
    }
}
