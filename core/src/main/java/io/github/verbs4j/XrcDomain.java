package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_XRCD_INIT_ATTR_FD;
import static io.github.verbs4j.bindings.generated.Constants.IBV_XRCD_INIT_ATTR_OFLAGS;

import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.bindings.generated.ibv_xrcd_init_attr;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.support.Undo;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Joins XRC receive queue pairs to the shared receive queues that they may deliver to: {@code struct ibv_xrcd}. Closing
 * it closes those of this context.
 */
public final class XrcDomain extends Resource {
    private static final String OPEN = "ibv_open_xrcd";
    private static final int NO_FILE = -1;

    private final Context context;

    private XrcDomain(Lifetime lifetime, Context context, long handle) {
        super(lifetime, handle);
        this.context = context;
    }

    /** Without a {@code file}, the domain is this context's alone. */
    static XrcDomain open(Lifetime lifetime, Context context, @Nullable Path file) {
        if (!context.attributes().supportsXrc()) {
            throw Errors.lacks(context, "XRC", OPEN);
        }
        try (Arena arena = Arena.ofConfined();
                Undo undo = new Undo()) {
            MemorySegment attributes = ibv_xrcd_init_attr.allocate(arena);
            ibv_xrcd_init_attr.comp_mask(attributes, IBV_XRCD_INIT_ATTR_FD() | IBV_XRCD_INIT_ATTR_OFLAGS());
            ibv_xrcd_init_attr.oflags(attributes, Libc.O_CREAT);
            ibv_xrcd_init_attr.fd(attributes, file == null ? NO_FILE : descriptorOf(file, undo));
            long handle = lifetime.own(
                    () -> InlineVerbs.openXrcd(context.handle, attributes),
                    "ibv_close_xrcd",
                    domain -> InlineVerbs.closeXrcd(context.handle, domain));
            return new XrcDomain(lifetime, context, Errors.check(handle, OPEN, context));
        }
    }

    private static int descriptorOf(Path file, Undo undo) {
        int[] descriptor = {NO_FILE};
        undo.add(() -> {
            if (descriptor[0] >= 0) {
                Libc.close(descriptor[0]);
                descriptor[0] = NO_FILE;
            }
        });
        descriptor[0] = Libc.openOrCreate(file.toAbsolutePath().toString());
        if (descriptor[0] < 0) {
            throw Errors.failure(descriptor[0], "open", file, "an XRC domain needs a file that can be read or made.");
        }
        return descriptor[0];
    }

    @Override
    public Context context() {
        return context;
    }

    @Override
    public String toString() {
        return "an XRC domain of " + context;
    }
}
