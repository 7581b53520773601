package io.github.verbs4j.bindings;

import static io.github.verbs4j.bindings.InlineVerbs.extended;
import static io.github.verbs4j.bindings.NativeCall.status;

import io.github.verbs4j.bindings.generated.ibv_dm;
import io.github.verbs4j.bindings.generated.verbs_context;
import java.lang.foreign.MemorySegment;

/** As {@link InlineVerbs}, for memory that is not pinned pages of the host. */
public final class MemoryVerbs {
    private MemoryVerbs() {}

    /** For one {@code ibv_sge}. */
    public static int adviseMr(long context, long pd, int advice, int flags, MemorySegment range) {
        return status(extended(context, verbs_context.advise_mr$offset()), pd, advice, flags, range.address(), 1);
    }

    public static long allocDm(long context, MemorySegment attributes) {
        return NativeCall.pointer(extended(context, verbs_context.alloc_dm$offset()), context, attributes.address());
    }

    public static int freeDm(long context, long dm) {
        return status(extended(context, verbs_context.free_dm$offset()), dm);
    }

    public static long regDmMr(long context, long pd, long dm, long size, int access) {
        return NativeCall.pointer(extended(context, verbs_context.reg_dm_mr$offset()), pd, dm, 0, size, access);
    }

    public static int memcpyToDm(long dm, long offset, MemorySegment source) {
        MemorySegment function = InlineVerbs.function(dm + ibv_dm.memcpy_to_dm$offset());
        return status(function, dm, offset, source.address(), source.byteSize());
    }

    public static int memcpyFromDm(long dm, long offset, MemorySegment target) {
        MemorySegment function = InlineVerbs.function(dm + ibv_dm.memcpy_from_dm$offset());
        return status(function, target.address(), dm, offset, target.byteSize());
    }
}
