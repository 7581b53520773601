package io.github.verbs4j.internal.queuepair;

import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.generated.ibv_parent_domain_init_attr;
import io.github.verbs4j.bindings.generated.ibv_td_init_attr;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.ownership.Lifetime;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Tells the provider that it needs no lock to post to a queue: {@code struct ibv_td}. mlx5 gives each a doorbell
 * register of its own.
 */
public final class ThreadDomain {
    private final long context;
    private final Object device;
    private final long handle;

    /** It closes with {@code lifetime}, which is being created. */
    public ThreadDomain(Lifetime lifetime, long context, Object device) {
        this.context = context;
        this.device = device;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment none = ibv_td_init_attr.allocate(arena);
            long made = lifetime.own(
                    () -> InlineVerbs.allocTd(context, none),
                    "ibv_dealloc_td",
                    td -> InlineVerbs.deallocTd(context, td));
            handle = Errors.check(made, "ibv_alloc_td", device);
        }
    }

    /**
     * Makes a parent domain of this and a protection domain. It closes with {@code lifetime}, which is being created.
     */
    public long combineWith(Lifetime lifetime, long domain) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment both = ibv_parent_domain_init_attr.allocate(arena);
            ibv_parent_domain_init_attr.pd(both, MemorySegment.ofAddress(domain));
            ibv_parent_domain_init_attr.td(both, MemorySegment.ofAddress(handle));
            long parent =
                    lifetime.own(() -> InlineVerbs.allocParentDomain(context, both), "ibv_dealloc_pd", Ibv::deallocPd);
            return Errors.check(parent, "ibv_alloc_parent_domain", device);
        }
    }
}
