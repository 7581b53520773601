package io.github.verbs4j;

import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Undo;
import org.jspecify.annotations.Nullable;

/** The completion queue of a queue that is being created: the caller's, or one made to fit. */
record CompletionChoice(CompletionQueue queue, boolean own) {
    /**
     * Takes {@code given}, or makes a queue of {@code depth} that {@code undo} closes.
     *
     * @param otherSide the completion queue that the caller gave for the other side of a queue pair, if any
     * @param verbsOnly a feature that keeps this side off the direct path, if any
     */
    static CompletionChoice of(
            Context context,
            @Nullable CompletionQueue given,
            int depth,
            @Nullable CompletionQueue otherSide,
            @Nullable String verbsOnly,
            Undo undo) {
        if (given == null) {
            CompletionQueueBuilder builder = context.completionQueue(depth).onClockOf(otherSide);
            if (verbsOnly != null) {
                builder.dataPath(DataPath.VERBS);
            }
            return new CompletionChoice(undo.acquire(builder::create, Resource::close), true);
        }
        if (verbsOnly != null && given.dataPath() != DataPath.VERBS) {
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
