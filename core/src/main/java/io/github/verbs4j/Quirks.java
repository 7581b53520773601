package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_SEND_FENCE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_SEND_INLINE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_SEND_SIGNALED;
import static io.github.verbs4j.bindings.generated.Constants.IBV_SEND_SOLICITED;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_IP_CSUM_OK;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_WITH_INV;

/** Where a driver departs from verbs in a way that callers must never meet. */
enum Quirks {
    NONE,

    /** It gives completions the kernel's flags, in which invalidation has the bit that verbs uses for checksums. */
    RXE,

    /** It completes a send or write before an earlier read unless that is fenced, and refuses a fence on a read. */
    SIW;

    static Quirks of(Context context) {
        return switch (context.attributes().vendorId()) {
            case 0xffffff -> RXE;
            case 0x626d74 -> SIW;
            default -> NONE;
        };
    }

    /**
     * The software drivers leave a queue pair's completions in place when it goes, and may never announce its last
     * request.
     */
    boolean purgesCompletions() {
        return this == NONE;
    }

    int checksumFlag() {
        return this == RXE ? 0 : IBV_WC_IP_CSUM_OK();
    }

    int invalidationFlags() {
        return IBV_WC_WITH_INV() | (this == RXE ? IBV_WC_IP_CSUM_OK() : 0);
    }

    /** The {@code ibv_send_flags} for a request that was given {@code flags}. */
    int sendFlags(SendFlags flags, boolean fetches) {
        boolean fence = this == SIW ? !fetches : flags.has(SendFlags.FENCE);
        return (flags.has(SendFlags.UNSIGNALLED) ? 0 : IBV_SEND_SIGNALED())
                | (flags.has(SendFlags.INLINE) ? IBV_SEND_INLINE() : 0)
                | (fence ? IBV_SEND_FENCE() : 0)
                | (flags.has(SendFlags.SOLICITED) ? IBV_SEND_SOLICITED() : 0);
    }
}
