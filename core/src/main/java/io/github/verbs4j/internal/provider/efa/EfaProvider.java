package io.github.verbs4j.internal.provider.efa;

import static io.github.verbs4j.bindings.generated.Constants.EFADV_DEVICE_ATTR_CAPS_RDMA_READ;
import static io.github.verbs4j.bindings.generated.Constants.EFADV_QP_DRIVER_TYPE_SRD;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPT_DRIVER;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_EX_WITH_RDMA_READ;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_EX_WITH_RDMA_WRITE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_PKEY_INDEX;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_PORT;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_QKEY;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_SQ_PSN;

import io.github.verbs4j.address.Transport;
import io.github.verbs4j.bindings.Efa;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.NativeLibrary;
import io.github.verbs4j.bindings.generated.efadv_device_attr;
import io.github.verbs4j.bindings.generated.efadv_qp_init_attr;
import io.github.verbs4j.bindings.generated.ibv_cq;
import io.github.verbs4j.bindings.generated.ibv_qp_init_attr_ex;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.path.CompletionSource;
import io.github.verbs4j.internal.path.SrdAbilities;
import io.github.verbs4j.internal.provider.verbs.VerbsProvider;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Amazon's EFA. It has UD and SRD queue pairs, and no other kind. */
public final class EfaProvider extends VerbsProvider {
    /** {@code EFADV_DEVICE_ATTR_CAPS_RDMA_WRITE}, which came after the headers that the bindings are generated from. */
    private static final int CAN_WRITE = 1 << 3;

    /** Never freed, so that nothing can throw between creating a queue pair and returning it. */
    private static final MemorySegment AS_SRD = efadv_qp_init_attr.allocate(Arena.global());

    static {
        efadv_qp_init_attr.driver_qp_type(AS_SRD, EFADV_QP_DRIVER_TYPE_SRD());
    }

    private final SrdAbilities srd;
    private final int maxInline;

    public EfaProvider(long context, Object device) {
        super(context, device);
        if (NativeLibrary.EFA.load() != NativeLibrary.Status.LOADED) {
            srd = SrdAbilities.none("SRD needs libefa.so.1 of rdma-core 44 or later. "
                    + "Install ibverbs-providers (Debian, Ubuntu) or libibverbs (Fedora, RHEL).");
            maxInline = Integer.MAX_VALUE;
            return;
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment own = efadv_device_attr.allocate(arena);
            Errors.check(Efa.queryDevice(context, own), "efadv_query_device", device);
            srd = abilities(efadv_device_attr.device_caps(own), efadv_device_attr.max_rdma_size(own), device);
            maxInline = Short.toUnsignedInt(efadv_device_attr.inline_buf_size(own));
        }
    }

    private static SrdAbilities abilities(int capabilities, int maxTransfer, Object device) {
        String noReads = device + " has no RDMA reads. Choose an instance type that has them.";
        String noWrites =
                device + " has no RDMA writes. They need rdma-core 46 or later, and an instance type that has them.";
        return new SrdAbilities(
                null,
                (capabilities & EFADV_DEVICE_ATTR_CAPS_RDMA_READ()) == 0 ? noReads : null,
                (capabilities & CAN_WRITE) == 0 ? noWrites : null,
                maxTransfer < 0 ? Integer.MAX_VALUE : maxTransfer);
    }

    @Override
    public long createQueuePair(MemorySegment attributes) {
        if (ibv_qp_init_attr_ex.qp_type(attributes) != IBV_QPT_DRIVER()) {
            return super.createQueuePair(attributes);
        }
        int reads = srd.whyNoReads() == null ? IBV_QP_EX_WITH_RDMA_READ() : 0;
        int writes = srd.whyNoWrites() == null ? IBV_QP_EX_WITH_RDMA_WRITE() | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM() : 0;
        ibv_qp_init_attr_ex.send_ops_flags(attributes, reads | writes);
        ibv_qp_init_attr_ex.comp_mask(
                attributes, ibv_qp_init_attr_ex.comp_mask(attributes) | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS());
        return Efa.createQpEx(context, attributes, AS_SRD);
    }

    /** No completion has optional fields. */
    @Override
    public CompletionSource completionSource(Lifetime lifetime, Polling polling) {
        CompletionSource source = new InOrderSource(new EfaSource(super.completionSource(lifetime, polling), context));
        return Memory.getLong(polling.handle() + ibv_cq.channel$offset()) == 0 ? new TimedSource(source) : source;
    }

    @Override
    public Transport transport(Transport reported) {
        return Transport.EFA;
    }

    @Override
    public SrdAbilities srd() {
        return srd;
    }

    /** Early adapters raise none. */
    @Override
    public boolean mayLackCompletionEvents() {
        return true;
    }

    @Override
    public int inlineLimit(int reported) {
        return Math.min(reported, maxInline);
    }

    @Override
    public int queryable(int attributes) {
        return attributes & (IBV_QP_PKEY_INDEX() | IBV_QP_PORT() | IBV_QP_QKEY() | IBV_QP_SQ_PSN());
    }

    @Override
    public boolean reusesQueuePairs() {
        return false;
    }

    /**
     * libefa forgets the outstanding requests but not their completions, and writes outside its tables on meeting one.
     */
    @Override
    public boolean resetsSafely() {
        return false;
    }

    /** libefa 44 frees a queue pair's tables before it asks the kernel, and would free them again. */
    @Override
    public boolean repeatsDestroyingSafely() {
        return false;
    }
}
