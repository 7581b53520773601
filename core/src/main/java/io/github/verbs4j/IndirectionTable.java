package io.github.verbs4j;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.generated.ibv_rwq_ind_table_init_attr;
import io.github.verbs4j.flow.HashField;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.ownership.Lifetime;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** A fixed table from hash values to work queues: {@code struct ibv_rwq_ind_table}. It closes with any of them. */
public final class IndirectionTable extends DomainResource {
    /** The kernel's limit, whatever the device says. */
    public static final int MAX_SIZE = 1 << 13;

    private final List<WorkQueue> entries;

    private IndirectionTable(Lifetime lifetime, ProtectionDomain domain, long handle, List<WorkQueue> entries) {
        super(lifetime, domain, handle);
        this.entries = entries;
    }

    static IndirectionTable open(ProtectionDomain domain, List<WorkQueue> entries) {
        Context context = domain.context();
        int limit = Math.min(MAX_SIZE, context.attributes().maxIndirectionTableSize());
        if (limit == 0) {
            throw Errors.lacks(context, "indirection tables", "ibv_create_rwq_ind_table");
        }
        if (Integer.bitCount(entries.size()) != 1 || entries.size() > limit) {
            throw new IllegalArgumentException("The size of an indirection table on " + context
                    + " is a power of two up to " + limit + ", not " + entries.size());
        }
        Set<Resource> parents = new LinkedHashSet<>(List.of(domain));
        for (WorkQueue entry : entries) {
            entry.requireDomain(domain);
            parents.add(entry);
        }
        return create(List.copyOf(parents), lifetime -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment attributes = ibv_rwq_ind_table_init_attr.allocate(arena);
                ibv_rwq_ind_table_init_attr.log_ind_tbl_size(attributes, Integer.numberOfTrailingZeros(entries.size()));
                ibv_rwq_ind_table_init_attr.ind_tbl(
                        attributes,
                        arena.allocateFrom(
                                JAVA_LONG,
                                entries.stream()
                                        .mapToLong(entry -> entry.handle)
                                        .toArray()));
                long handle = lifetime.own(
                        () -> InlineVerbs.createRwqIndTable(context.handle, attributes),
                        "ibv_destroy_rwq_ind_table",
                        table -> InlineVerbs.destroyRwqIndTable(context.handle, table));
                return new IndirectionTable(
                        lifetime, domain, Errors.check(handle, "ibv_create_rwq_ind_table", context), entries);
            }
        });
    }

    /** The queue for each value of the hash's low bits. */
    public List<WorkQueue> entries() {
        return entries;
    }

    /**
     * Makes a queue pair that spreads frames over this table by the Toeplitz hash of {@code fields}:
     * {@code ibv_create_qp_ex}. With no fields, every frame goes to the first entry. mlx5 hashes one of IPv4 and IPv6,
     * and one of TCP and UDP, so use a queue pair for each kind of traffic.
     *
     * @param key {@link RssQueuePair#KEY_BYTES} bytes
     */
    public RssQueuePair createRssQueuePair(int port, byte[] key, Set<HashField> fields) {
        return RssQueuePair.open(this, port, key.clone(), Set.copyOf(fields));
    }

    @Override
    public String toString() {
        return "an indirection table of " + entries.size() + " on " + context();
    }
}
