package io.github.verbs4j.internal.ownership;

import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.internal.support.Errno;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The C objects of one context that libibverbs would not free, because their device had been removed.
 *
 * <p>libibverbs has a flag with which it frees them all the same. It is not left on: the kernel refuses commands before
 * it has stopped the device, which could then write to a freed ring, and events that name a freed queue could still be
 * read. So the objects wait here until the context closes, and are destroyed again in the same order.
 */
public final class StrandedObjects {
    /** Held while the flag is on. A context with stranded objects destroys others under it, to keep their order. */
    static final Object FLAG = new Object();

    /** These always ask the kernel, so they cannot succeed once the device has gone. */
    private static final Set<String> KERNEL_VERBS = Set.of(
            "ibv_destroy_qp",
            "ibv_destroy_cq",
            "ibv_destroy_srq",
            "ibv_destroy_wq",
            "ibv_destroy_rwq_ind_table",
            "ibv_destroy_flow",
            "ibv_destroy_counters",
            "ibv_close_xrcd",
            "ibv_dealloc_mw",
            "ibv_dereg_mr");

    /** These may not ask it. The provider itself then refuses with EBUSY while a stranded object uses theirs. */
    private static final Set<String> PROVIDER_VERBS = Set.of("ibv_dealloc_pd", "ibv_dealloc_td", "ibv_destroy_ah");

    // Changed under the lock of the flag.
    private volatile @Nullable NativeObject oldest;
    private @Nullable NativeObject newest;

    static boolean canBeRepeated(String verb) {
        return KERNEL_VERBS.contains(verb) || PROVIDER_VERBS.contains(verb);
    }

    public boolean isEmpty() {
        return oldest == null;
    }

    /**
     * Takes the outcome of destroying an object.
     *
     * @param afterOthers whether objects were stranded before that began
     */
    void note(NativeObject object, boolean afterOthers) {
        if (object.result == 0 && afterOthers && KERNEL_VERBS.contains(object.verb)) {
            // The device is there after all, and this object, which a stranded one may point to, has been freed.
            synchronized (FLAG) {
                oldest = null;
            }
        } else if (Errno.EIO.is(object.result)
                || (afterOthers && Errno.EBUSY.is(object.result) && PROVIDER_VERBS.contains(object.verb))) {
            synchronized (FLAG) {
                if (oldest == null || newest == null) {
                    oldest = object;
                } else {
                    newest.nextStranded = object;
                }
                newest = object;
                object.stranded = true;
            }
        }
    }

    /** Frees them, once the kernel has let go of the context and no thread can be holding an event of theirs. */
    public void free() {
        synchronized (FLAG) {
            try {
                Ibv.allowDestroyAfterRemoval(true);
                for (NativeObject object = oldest; object != null; object = oldest) {
                    int _ = object.destructor.applyAsInt(object.handle);
                    oldest = object.nextStranded;
                }
            } finally {
                Ibv.allowDestroyAfterRemoval(false);
            }
        }
    }
}
