package io.github.verbs4j.bindings;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/**
 * Posting and polling: calls through a provider's function pointers, which the caller looks up once. The handles are
 * constants and take raw addresses, so a call allocates nothing. These verbs return their errors and leave errno alone.
 *
 * <p>None is linked as critical: a call that spun on a provider's lock would then hold up a collection.
 */
public final class FastPath {
    private static final MethodHandle FOUR_WORDS = Linker.nativeLinker()
            .downcallHandle(FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));

    private FastPath() {}

    /** {@code ibv_post_send}, {@code ibv_post_recv}, {@code ibv_post_srq_recv} or {@code ibv_post_wq_recv}. */
    public static int post(MemorySegment function, long queue, long requests, long refused) {
        return (int) call(function, queue, requests, refused);
    }

    /** {@code ibv_poll_cq}. */
    public static int poll(MemorySegment function, long cq, int limit, long completions) {
        return (int) call(function, cq, limit, completions);
    }

    /** {@code ibv_req_notify_cq}. */
    public static int requestNotification(MemorySegment function, long cq, boolean solicitedOnly) {
        return (int) call(function, cq, solicitedOnly ? 1 : 0, 0);
    }

    /** {@code ibv_start_poll}. */
    public static int startPoll(MemorySegment function, long cq, long attributes) {
        return (int) call(function, cq, attributes, 0);
    }

    /** {@code ibv_next_poll}, {@code ibv_end_poll} or an {@code ibv_wc_read_*}. Narrow the result to its C type. */
    public static long onCurrent(MemorySegment function, long cq) {
        return call(function, cq, 0, 0);
    }

    private static long call(MemorySegment function, long first, long second, long third) {
        return call(function, first, second, third, 0);
    }

    /** Calls any function whose errno is of no interest, and makes no garbage. */
    static long call(MemorySegment function, long first, long second, long third, long fourth) {
        try {
            return (long) FOUR_WORDS.invokeExact(function, first, second, third, fourth);
        } catch (Throwable thrown) {
            throw NativeCall.rethrow(thrown);
        }
    }
}
