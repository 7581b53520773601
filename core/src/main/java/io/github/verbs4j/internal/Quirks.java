package io.github.verbs4j.internal;

import static io.github.verbs4j.bindings.generated.Constants.IBV_SEND_FENCE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_IP_CSUM_OK;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_WITH_INV;

/** Where a driver departs from verbs in a way that callers must never meet. */
public enum Quirks {
    NONE,
    /**
     * It gives completions the kernel's flags, in which invalidation has the bit that verbs uses for checksums. And it
     * takes 7 retries for no limit, so that requests to a dead peer would never end.
     */
    RXE,
    /** It completes a send or write before an earlier read unless that is fenced, and refuses a fence on a read. */
    SIW;

    public static Quirks ofVendor(int vendorId) {
        return switch (vendorId) {
            case 0xffffff -> RXE;
            case 0x626d74 -> SIW;
            default -> NONE;
        };
    }

    /**
     * The software drivers leave a queue pair's completions in place when it goes, and may never announce its last
     * request.
     */
    public boolean purgesCompletions() {
        return this == NONE;
    }

    /** The highest retry count with which a request to a dead peer ends. */
    public int maxRetryCount() {
        return this == RXE ? 6 : 7;
    }

    public int checksumFlag() {
        return this == RXE ? 0 : IBV_WC_IP_CSUM_OK();
    }

    public int invalidationFlags() {
        return IBV_WC_WITH_INV() | (this == RXE ? IBV_WC_IP_CSUM_OK() : 0);
    }

    /** A flag that every send and write must have, and no read may. */
    public int orderingFlag() {
        return this == SIW ? IBV_SEND_FENCE() : 0;
    }
}
