package io.github.verbs4j;

import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Undo;
import org.jspecify.annotations.Nullable;

/** Room on a completion queue for a queue that is being created: on the caller's, or on one made to fit. */
record Reservation(CompletionQueue queue, boolean own) {
    static Reservation make(Context context, @Nullable CompletionQueue given, int depth, Undo undo) {
        CompletionQueue queue =
                given != null ? given : context.completionQueue(depth).create();
        if (given == null) {
            undo.add(queue::close);
        }
        queue.reserve(depth);
        undo.add(() -> queue.unreserve(depth));
        return new Reservation(queue, given == null);
    }

    /** Once the new queue depends on the completion queue: lets one that was made for it close with it. */
    void confirm() {
        if (own) {
            queue.lifetime.closeWhenUnused();
        }
    }

    /** What to add to the cause if creation failed with {@code result}. */
    static String sharingHint(long result, boolean shared) {
        return Errno.EINVAL.is(result) && shared
                ? " Some adapters, such as MANA, bind a completion queue to one queue. "
                        + "Leave it out, and each gets its own."
                : "";
    }
}
