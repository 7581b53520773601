package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_SEND_FENCE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_IP_CSUM_OK;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_WITH_INV;

/** Where a driver departs from verbs in a way that callers must never meet. */
enum Quirks {
    NONE,

    /**
     * It gives completions the kernel's flags, in which invalidation has the bit that verbs uses for checksums. And it
     * takes 7 retries for no limit, so that requests to a dead peer would never end.
     */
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

    QueuePairAttributes adjust(QueuePairAttributes change) {
        return this == RXE && change.get(QueuePairAttribute.RETRY_COUNT).orElse(0) == 7
                ? change.with(QueuePairAttribute.RETRY_COUNT, 6)
                : change;
    }

    int checksumFlag() {
        return this == RXE ? 0 : IBV_WC_IP_CSUM_OK();
    }

    int invalidationFlags() {
        return IBV_WC_WITH_INV() | (this == RXE ? IBV_WC_IP_CSUM_OK() : 0);
    }

    /** A flag that every send and write must have, and no read may. */
    int orderingFlag() {
        return this == SIW ? IBV_SEND_FENCE() : 0;
    }
}
