package io.github.verbs4j;

import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.generated.ibv_parent_domain_init_attr;
import io.github.verbs4j.bindings.generated.ibv_td_init_attr;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.ownership.Lifetime;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Tells the provider that one thread at a time posts to a queue: {@code struct ibv_td}. */
final class ThreadDomain {
    private ThreadDomain() {}

    /** Returns an {@code ibv_pd} that is {@code domain} with a new thread domain. Both close with {@code lifetime}. */
    static long create(Lifetime lifetime, ProtectionDomain domain) {
        Context context = domain.context();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment none = ibv_td_init_attr.allocate(arena);
            long threads = lifetime.own(
                    () -> InlineVerbs.allocTd(context.handle, none),
                    "ibv_dealloc_td",
                    td -> InlineVerbs.deallocTd(context.handle, td));
            MemorySegment both = ibv_parent_domain_init_attr.allocate(arena);
            ibv_parent_domain_init_attr.pd(both, MemorySegment.ofAddress(domain.handle));
            ibv_parent_domain_init_attr.td(
                    both, MemorySegment.ofAddress(Errors.check(threads, "ibv_alloc_td", context)));
            long parent = lifetime.own(
                    () -> InlineVerbs.allocParentDomain(context.handle, both), "ibv_dealloc_pd", Ibv::deallocPd);
            return Errors.check(parent, "ibv_alloc_parent_domain", context);
        }
    }
}
