package io.github.verbs4j;

import java.util.List;
import java.util.StringJoiner;

/** How a request is sent: {@code enum ibv_send_flags}. Combine them with {@link #and}, which allocates nothing. */
public final class SendFlags {
    // The bits are C's, except that the one for signalling is the other way up.
    static final int UNSIGNALLED_BIT = 2;
    static final int INLINE_BIT = 8;

    private static final List<String> NAMES = List.of("FENCE", "UNSIGNALLED", "SOLICITED", "INLINE");
    private static final SendFlags[] ALL = new SendFlags[1 << NAMES.size()];

    static {
        for (int bits = 0; bits < ALL.length; bits++) {
            ALL[bits] = new SendFlags(bits);
        }
    }

    /** Signalled, and nothing else. */
    public static final SendFlags NONE = ALL[0];

    /**
     * Reports the request only if it fails. It is done once a later request on the same queue has completed. The
     * library adds completions of its own, which handlers do not see, so keep polling and the queue cannot wedge.
     */
    public static final SendFlags UNSIGNALLED = ALL[UNSIGNALLED_BIT];

    /** Copies the data while posting, up to {@link QueuePair#maxInline} bytes, so the buffer can be reused at once. */
    public static final SendFlags INLINE = ALL[INLINE_BIT];

    /** Starts only when the reads and atomics before it have finished. */
    public static final SendFlags FENCE = ALL[1];

    /** Wakes a receiver that waits for {@linkplain CompletionQueueBuilder#solicitedOnly solicited completions only}. */
    public static final SendFlags SOLICITED = ALL[4];

    private final int bits;

    private SendFlags(int bits) {
        this.bits = bits;
    }

    /** These flags and those. */
    public SendFlags and(SendFlags other) {
        return ALL[bits | other.bits];
    }

    boolean has(int bit) {
        return (bits & bit) != 0;
    }

    int code() {
        return bits ^ UNSIGNALLED_BIT;
    }

    @Override
    public String toString() {
        StringJoiner names = new StringJoiner("|").setEmptyValue("NONE");
        for (int i = 0; i < NAMES.size(); i++) {
            if (has(1 << i)) {
                names.add(NAMES.get(i));
            }
        }
        return names.toString();
    }
}
