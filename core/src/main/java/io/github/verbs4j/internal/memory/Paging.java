package io.github.verbs4j.internal.memory;

import static io.github.verbs4j.bindings.generated.Constants.IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH;
import static io.github.verbs4j.bindings.generated.Constants.IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_WRITE;
import static io.github.verbs4j.bindings.generated.Constants.IB_UVERBS_ADVISE_MR_FLAG_FLUSH;

import io.github.verbs4j.bindings.MemoryVerbs;
import io.github.verbs4j.bindings.generated.ibv_sge;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Advice to the device about the pages of an on-demand region. */
public final class Paging {
    /** The most that one call asks for, so that closing the region does not wait for the whole of a large file. */
    public static final int STEP = 64 << 20;

    private Paging() {}

    /** Returns once the device has the pages: 0, or a negated errno. */
    public static int prefetch(long context, long domain, int localKey, long address, int length, boolean forWriting) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment range = ibv_sge.allocate(arena);
            ibv_sge.addr(range, address);
            ibv_sge.length(range, length);
            ibv_sge.lkey(range, localKey);
            int advice =
                    forWriting ? IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_WRITE() : IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH();
            return MemoryVerbs.adviseMr(context, domain, advice, IB_UVERBS_ADVISE_MR_FLAG_FLUSH(), range);
        }
    }
}
