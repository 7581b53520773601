package io.github.verbs4j.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.DomainResource;
import io.github.verbs4j.Resource;
import io.github.verbs4j.error.ResourceClosedException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;

/**
 * What one call is to throw. A call with no fault must return. One with several may throw the exception of any of them,
 * since the API does not say which it checks first.
 */
final class Prediction {
    private final Reference reference;
    private final Set<Class<?>> due = new HashSet<>();
    private final Set<Class<?>> possible = new HashSet<>();
    private final Map<Class<?>, BooleanSupplier> excuses = new HashMap<>();

    Prediction(Reference reference) {
        this.reference = reference;
    }

    Prediction failsIf(boolean fault, Class<? extends RuntimeException> type) {
        if (fault) {
            due.add(type);
        }
        return this;
    }

    /** For what the device decides, or the reference cannot know. */
    Prediction mayFailIf(boolean doubt, Class<? extends RuntimeException> type) {
        if (doubt) {
            possible.add(type);
        }
        return this;
    }

    /** For a fault that can come about during the call. {@code excuse} is asked afterwards. */
    Prediction mayFailIfThen(BooleanSupplier excuse, Class<? extends RuntimeException> type) {
        excuses.put(type, excuse);
        return this;
    }

    /** For a fault of a resource's state, which is unknown once an {@link Error} has interrupted a change of it. */
    Prediction failsIf(Resource stateOf, BooleanSupplier fault, Class<? extends RuntimeException> type) {
        return reference.isInDoubt(stateOf) ? mayFailIf(true, type) : failsIf(fault.getAsBoolean(), type);
    }

    Prediction inRange(long value, long least, long most) {
        return failsIf(value < least || value > most, IllegalArgumentException.class);
    }

    Prediction inside(long size, long offset, long length) {
        return failsIf(offset < 0 || length < 0 || offset > size - length, IndexOutOfBoundsException.class);
    }

    Prediction open(Resource... used) {
        for (Resource resource : used) {
            failsIf(reference.isClosed(resource), ResourceClosedException.class);
            mayFailIf(reference.isClosing(resource), ResourceClosedException.class);
        }
        return this;
    }

    /** All are open, and of one domain. */
    Prediction together(DomainResource first, DomainResource... others) {
        for (DomainResource other : others) {
            failsIf(other.domain() != first.domain(), IllegalArgumentException.class);
        }
        return open(first).open(others);
    }

    void checkReturned() {
        assertThat(due).as("exceptions that were due from a call that returned").isEmpty();
    }

    void check(RuntimeException thrown) {
        Class<?> type = thrown.getClass();
        if (!due.contains(type)
                && !possible.contains(type)
                && !excuses.getOrDefault(type, () -> false).getAsBoolean()) {
            throw new AssertionError("Due were " + due + ", and possible " + possible, thrown);
        }
    }
}
