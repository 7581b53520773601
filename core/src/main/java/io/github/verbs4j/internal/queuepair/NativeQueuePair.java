package io.github.verbs4j.internal.queuepair;

import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_qp;
import io.github.verbs4j.bindings.generated.ibv_qp_cap;
import io.github.verbs4j.bindings.generated.ibv_qp_init_attr_ex;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.Provider;
import io.github.verbs4j.internal.path.QueueLimits;
import io.github.verbs4j.internal.support.Errno;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * An {@code ibv_qp} that a provider has made from a {@link QueuePairSpec}.
 *
 * @param sendLimits those of the spec, with an inline limit that the provider has granted
 */
public record NativeQueuePair(long handle, QueuePairSpec spec, QueueLimits sendLimits) {
    private static final String VERB = "ibv_create_qp";

    /**
     * Has the provider make it, and checks the sizes that were granted.
     *
     * @param lifetime destroys it. It is being created, and depends on every object that the spec names.
     */
    public static NativeQueuePair create(Lifetime lifetime, Provider provider, Object device, QueuePairSpec spec) {
        try (Arena arena = Arena.ofConfined()) {
            int inline = spec.sends().inline();
            MemorySegment attributes = ibv_qp_init_attr_ex.allocate(arena);
            long handle = tryCreate(lifetime, provider, spec, inline, attributes);
            if (Errno.EINVAL.is(handle) && !spec.inlineChosen()) {
                inline = 0;
                attributes = ibv_qp_init_attr_ex.allocate(arena);
                handle = tryCreate(lifetime, provider, spec, inline, attributes);
            }
            if (handle < 0) {
                throw failure(handle, device, spec, inline);
            }
            MemorySegment granted = ibv_qp_init_attr_ex.cap(attributes);
            int grantedInline = provider.inlineLimit(ibv_qp_cap.max_inline_data(granted));
            QueueLimits sends = spec.sends().withInline(spec.inlineChosen() ? inline : Math.min(inline, grantedInline));
            sends.requireGranted(
                    ibv_qp_cap.max_send_wr(granted), ibv_qp_cap.max_send_sge(granted), grantedInline, VERB, device);
            spec.receives()
                    .requireGranted(ibv_qp_cap.max_recv_wr(granted), ibv_qp_cap.max_recv_sge(granted), 0, VERB, device);
            return new NativeQueuePair(handle, spec, sends);
        }
    }

    private static long tryCreate(
            Lifetime lifetime, Provider provider, QueuePairSpec spec, int inline, MemorySegment attributes) {
        spec.writeTo(attributes, inline);
        return lifetime.own(() -> provider.createQueuePair(attributes), "ibv_destroy_qp", Ibv::destroyQp);
    }

    private static VerbsException failure(long result, Object device, QueuePairSpec spec, int inline) {
        if (Errors.isUnsupported(result) && spec.mixesClocks()) {
            return Errors.failure(
                    result,
                    VERB,
                    device,
                    "its two completion queues are on different clocks. Ask both"
                            + " for the same of CompletionField.WALL_CLOCK and TIMESTAMP, or give only one.");
        }
        if (Errors.isUnsupported(result) && spec.features().postsByFunction()) {
            String feature = spec.features().flushes() ? "flushes, or rdma-core is older than 45" : "atomic writes";
            return Errors.lacks(device, feature, "ibv_create_qp_ex");
        }
        String limits = Errno.EINVAL.is(result)
                ? " The device may not take these depths with "
                        + spec.receives().scatter() + " scatter entries and " + inline + " bytes inline."
                : "";
        String sharing = Errors.sharingHint(result, spec.sharesCompletions());
        return Errors.failure(result, VERB, device, spec.type().cause(result) + limits + sharing);
    }

    public int number() {
        return Memory.getInt(handle + ibv_qp.qp_num$offset());
    }

    public NativeQueue sendQueue() {
        QueuePairFeatures features = spec.features();
        NativeQueue.Kind kind = features.postsByFunction() ? NativeQueue.Kind.EXTENDED_SENDS : NativeQueue.Kind.SENDS;
        return new NativeQueue(
                isSrd() ? NativeQueue.Kind.SRD_SENDS : kind, handle, sendLimits, 0, features.threadDomain());
    }

    public NativeQueue receiveQueue() {
        NativeQueue.Kind kind = isSrd() ? NativeQueue.Kind.SRD_RECEIVES : NativeQueue.Kind.RECEIVES;
        return new NativeQueue(kind, handle, spec.receives(), spec.sharedReceives(), false);
    }

    private boolean isSrd() {
        return spec.type() == QueuePairType.SRD;
    }
}
