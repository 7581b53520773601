package io.github.verbs4j.internal;

import static io.github.verbs4j.bindings.generated.Constants.IBV_SEND_FENCE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_SEND_SIGNALED;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_IP_CSUM_OK;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_WITH_INV;

/** Where a driver departs from verbs in a way that callers must never meet. */
public enum Quirks {
    NONE,
    /**
     * It gives completions the kernel's flags, in which invalidation has the bit that verbs uses for checksums. And it
     * takes 7 retries for no limit, so that requests to a dead peer would never end. A fenced request that it has to
     * send again waits for the reads from that request on, and so for ever.
     */
    RXE,
    /**
     * It completes a send or write before an earlier read unless that is fenced, and refuses a fence on a read. It
     * lends TCP the memory of a long unsignalled request, which TCP may read after later requests have completed.
     */
    SIW,
    /** An iWARP adapter. The answer to a read is a write by the peer, so its target needs the right to that. */
    IWARP_CARD,
    /** Microsoft's MANA. It ignores the flag for inline data, and reports whatever limit was asked for. */
    MANA,
    /** Amazon's EFA. {@code EfaSource} has its ways. */
    EFA;

    /** siw lends the memory of a request that is at least a page long. */
    private static final int SMALLEST_PAGE = 4096;

    public static Quirks of(int vendorId, boolean iwarp) {
        return switch (vendorId) {
            case 0xffffff -> RXE;
            case 0x626d74 -> SIW;
            // Chelsio makes only iWARP adapters.
            case 0x1425 -> IWARP_CARD;
            // Linux 6.12 leaves MANA's id at 0.
            case 0, 0x1414 -> MANA;
            case 0x1d0f -> EFA;
            default -> iwarp ? IWARP_CARD : NONE;
        };
    }

    /**
     * The software drivers leave a queue pair's completions in place when it goes, and may never announce its last
     * request.
     */
    public boolean purgesCompletions() {
        return this != RXE && this != SIW;
    }

    /** Whether reads and atomics can put their data only where peers may write. */
    public boolean fetchesNeedRemoteWrite() {
        return this == IWARP_CARD;
    }

    /** The inline limit that holds, given the one that the provider reports. */
    public int inlineLimit(int reported) {
        return this == MANA ? 0 : reported;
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

    /** Whether the driver can be trusted with a fence on a read or an atomic, or else on any other request. */
    public boolean canFence(boolean fetch) {
        return this != RXE && !(this == SIW && fetch);
    }

    /** Whether {@link #flagsForOutgoing} gives any. */
    public boolean addsFlags() {
        return this == SIW;
    }

    /** The {@code send_flags} that a send or a write of up to {@code length} bytes must have. */
    public int flagsForOutgoing(int length) {
        return addsFlags() ? IBV_SEND_FENCE() | (length >= SMALLEST_PAGE ? IBV_SEND_SIGNALED() : 0) : 0;
    }
}
