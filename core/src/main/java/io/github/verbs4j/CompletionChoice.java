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

    /** As above. If {@code verbsOnly} names a feature, that keeps the queue off the direct path. */
    static CompletionChoice of(
            Context context, @Nullable CompletionQueue given, int depth, @Nullable String verbsOnly, Undo undo) {
        if (verbsOnly == null) {
            return of(context, given, depth, undo);
        }
        if (given == null) {
            CompletionQueueBuilder builder = context.completionQueue(depth).dataPath(DataPath.VERBS);
            return new CompletionChoice(undo.acquire(builder::create, Resource::close), true);
        }
        if (given.dataPath() != DataPath.VERBS) {
            throw new IllegalArgumentException(verbsOnly + " is not on the direct path, which " + given
                    + " has. Build that with dataPath(DataPath.VERBS).");
        }
        return new CompletionChoice(given, false);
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
