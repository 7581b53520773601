package io.github.verbs4j.internal.ownership;

import io.github.verbs4j.internal.Errors;
import java.util.function.LongToIntFunction;
import org.jspecify.annotations.Nullable;

/** Destroys one C object, once, however often closing is cut short and repeated. */
final class NativeObject implements Runnable {
    /** The object's address or descriptor; negative if it has not been made. */
    long handle = -1;

    final String verb;
    final LongToIntFunction destructor;
    int result;

    // Its place among the StrandedObjects.
    boolean stranded;

    @Nullable
    NativeObject nextStranded;

    private final Object subject;
    private final @Nullable StrandedObjects others;
    private boolean tried;
    private boolean afterOthers;

    /**
     * @param destructor returns 0 or a negated errno, and throws only before it has called {@code verb}
     * @param others those of its context, if it has one
     */
    NativeObject(String verb, LongToIntFunction destructor, Object subject, @Nullable StrandedObjects others) {
        this.verb = verb;
        this.destructor = destructor;
        this.subject = subject;
        this.others = StrandedObjects.canBeRepeated(verb) ? others : null;
    }

    @Override
    public void run() {
        if (handle >= 0 && !tried) {
            afterOthers = others != null && !others.isEmpty();
            if (afterOthers) {
                synchronized (StrandedObjects.FLAG) {
                    destroy();
                }
            } else {
                destroy();
            }
        }
        if (others != null && !stranded) {
            others.note(this, afterOthers);
        }
        if (!stranded) {
            Errors.checkDestroyed(result, verb, subject);
        }
    }

    private void destroy() {
        result = destructor.applyAsInt(handle);
        tried = true;
    }
}
