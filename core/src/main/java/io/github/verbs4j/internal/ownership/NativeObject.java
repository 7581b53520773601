package io.github.verbs4j.internal.ownership;

import io.github.verbs4j.internal.Errors;
import java.util.function.LongToIntFunction;

/** Destroys one C object, once, however often closing is cut short and repeated. */
final class NativeObject implements Runnable {
    /** The object's address or descriptor; negative before it is made and after it is destroyed. */
    long handle = -1;

    private final String verb;
    private final LongToIntFunction destructor;
    private final Object subject;
    private int result;

    /** {@code destructor} returns 0 or a negated errno, and throws only before it has called {@code verb}. */
    NativeObject(String verb, LongToIntFunction destructor, Object subject) {
        this.verb = verb;
        this.destructor = destructor;
        this.subject = subject;
    }

    @Override
    public void run() {
        if (handle >= 0) {
            result = destructor.applyAsInt(handle);
            handle = -1;
        }
        Errors.checkDestroyed(result, verb, subject);
    }
}
