package io.github.verbs4j.internal.queue;

/** What a {@link Poller} tells the completion queue of the API. Errors name that. */
public interface PollerOwner {
    /** Has its waiters look again, because of an event or because completions were left for them. */
    void wakeWaiters(boolean byEvent);

    /** Hears of a failed request as it is fetched. {@code status} is an {@code ibv_wc_status}. */
    default void requestFailed(Object queue, long callersId, int opcode, int status, int vendorError) {}

    /** Hears, perhaps more than once, that a message to {@code queue} has invalidated a window's key. */
    default void keyInvalidated(Object queue, int key) {}
}
