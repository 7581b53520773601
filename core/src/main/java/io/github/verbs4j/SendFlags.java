package io.github.verbs4j;

/** How a request is sent: {@code enum ibv_send_flags}. Combine them with {@link #with}, which allocates nothing. */
public sealed interface SendFlags permits SendBits {
    /** Signalled, and nothing else. */
    SendFlags NONE = SendBits.of(0);

    /**
     * Reports the request only if it fails. It is done once a later request on the same queue has completed. The
     * library adds completions of its own, which handlers do not see, so keep polling and the queue cannot wedge.
     */
    SendFlags UNSIGNALLED = SendBits.of(SendBits.QUIET);

    /** Copies the data while posting, up to {@link QueuePair#maxInline} bytes, so the buffer can be reused at once. */
    SendFlags INLINE = SendBits.of(SendBits.INLINED);

    /** Starts only when the reads and atomics before it have finished. */
    SendFlags FENCE = SendBits.of(1);

    /** Wakes a receiver that waits for {@linkplain CompletionQueueBuilder#solicitedOnly solicited completions only}. */
    SendFlags SOLICITED = SendBits.of(4);

    /** These flags and those. */
    SendFlags with(SendFlags other);
}
