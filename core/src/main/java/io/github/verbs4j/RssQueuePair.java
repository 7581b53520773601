package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_QPT_RAW_PACKET;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_INIT_ATTR_IND_TABLE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_INIT_ATTR_PD;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_INIT_ATTR_RX_HASH;
import static io.github.verbs4j.bindings.generated.Constants.IBV_RX_HASH_FUNC_TOEPLITZ;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.util.Objects.requireNonNull;

import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.generated.ibv_qp_init_attr_ex;
import io.github.verbs4j.bindings.generated.ibv_rx_hash_conf;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.HashField;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.queuepair.QueuePairType;
import io.github.verbs4j.internal.structs.HashFields;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Ranges;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * A queue pair with no queues of its own, which hashes frames onto an {@link IndirectionTable}. It gets only what its
 * {@linkplain #createFlow flow rules} match, and needs {@code CAP_NET_RAW}.
 */
public final class RssQueuePair extends DomainResource {
    /** The size of a Toeplitz key. */
    public static final int KEY_BYTES = 40;

    private static final String CREATE = "ibv_create_qp_ex";

    private final int port;
    private final Set<HashField> fields;

    private RssQueuePair(Lifetime lifetime, ProtectionDomain domain, long handle, int port, Set<HashField> fields) {
        super(lifetime, domain, handle);
        this.port = port;
        this.fields = fields;
    }

    static RssQueuePair open(IndirectionTable table, int port, byte[] key, Set<HashField> fields) {
        Context context = table.context();
        Ranges.check(
                "A port number of " + context, port, 1, context.attributes().portCount());
        Ranges.check("The length of an RSS key", key.length, KEY_BYTES, KEY_BYTES);
        if (!context.attributes().hashFields().containsAll(fields)) {
            throw Errors.lacks(
                    context,
                    "hashing all of " + new TreeSet<>(fields) + ", only "
                            + context.attributes().hashFields(),
                    CREATE);
        }
        return create(List.of(table), lifetime -> {
            long handle = createNative(lifetime, table, key, fields);
            if (handle < 0) {
                throw Errors.failure(
                        handle,
                        CREATE,
                        context,
                        Errno.EINVAL.is(handle)
                                ? "the device cannot hash " + new TreeSet<>(fields)
                                        + " in one queue pair. Use one for each of IPv4 and IPv6, "
                                        + "and of TCP and UDP."
                                : QueuePairType.RAW_PACKET.cause(handle));
            }

            start(context, handle, port);
            return new RssQueuePair(lifetime, table.domain, handle, port, fields);
        });
    }

    private static long createNative(Lifetime lifetime, IndirectionTable table, byte[] key, Set<HashField> fields) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_qp_init_attr_ex.allocate(arena);
            ibv_qp_init_attr_ex.qp_type(attributes, IBV_QPT_RAW_PACKET());
            ibv_qp_init_attr_ex.comp_mask(
                    attributes, IBV_QP_INIT_ATTR_PD() | IBV_QP_INIT_ATTR_IND_TABLE() | IBV_QP_INIT_ATTR_RX_HASH());
            ibv_qp_init_attr_ex.pd(attributes, MemorySegment.ofAddress(table.domain.handle));
            ibv_qp_init_attr_ex.rwq_ind_tbl(attributes, MemorySegment.ofAddress(table.handle));
            MemorySegment hash = ibv_qp_init_attr_ex.rx_hash_conf(attributes);
            ibv_rx_hash_conf.rx_hash_function(hash, (byte) IBV_RX_HASH_FUNC_TOEPLITZ());
            ibv_rx_hash_conf.rx_hash_key_len(hash, (byte) key.length);
            ibv_rx_hash_conf.rx_hash_key(hash, arena.allocateFrom(JAVA_BYTE, key));
            ibv_rx_hash_conf.rx_hash_fields_mask(
                    hash, fields.stream().mapToLong(HashFields::bit).sum());
            return lifetime.own(
                    () -> InlineVerbs.createQpEx(table.context().handle, attributes), "ibv_destroy_qp", Ibv::destroyQp);
        }
    }

    /** mlx4 needs these steps; mlx5 has no states here, and says so. */
    private static void start(Context context, long handle, int port) {
        for (QueuePairAttributes step : List.of(
                QueuePairAttributes.of(QueuePairState.INIT).with(QueuePairAttribute.PORT, port),
                QueuePairAttributes.of(QueuePairState.RTR))) {
            int result = step.values.applyTo(handle);
            if (Errors.isUnsupported(result)) {
                return;
            }
            Errors.check(result, "ibv_modify_qp", context);
        }
    }

    /** What it hashes. */
    public Set<HashField> fields() {
        return fields;
    }

    /** Steers the frames that {@code rule} matches to this queue pair: {@code ibv_create_flow}. */
    public Flow createFlow(FlowRule rule) {
        return Flow.open(this, port, rule, null);
    }

    /** As {@link #createFlow(FlowRule)}, and counts those frames. */
    public Flow createFlow(FlowRule rule, FlowCounters counters) {
        return Flow.open(this, port, rule, requireNonNull(counters, "counters"));
    }

    @Override
    public String toString() {
        return "an RSS queue pair of " + context();
    }
}
