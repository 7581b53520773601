package io.github.verbs4j;

import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Undo;
import org.jspecify.annotations.Nullable;

/** The completion queue of a queue that is being created: the caller's, or one made to fit. */
record CompletionChoice(CompletionQueue queue, boolean own) {
    static CompletionChoice of(Context context, @Nullable CompletionQueue given, int depth, Undo undo) {
        return given != null
                ? new CompletionChoice(given, false)
                : new CompletionChoice(undo.acquire(context.completionQueue(depth)::create, Resource::close), true);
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
