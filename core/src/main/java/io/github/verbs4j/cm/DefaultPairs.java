package io.github.verbs4j.cm;

import io.github.verbs4j.CloseHook;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.internal.support.Failures;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The open queue pairs that a manager made on its callers' behalf. An identifier closes before its queue pair, and so
 * cannot close that in turn: two threads that began at opposite ends would wait for each other.
 */
final class DefaultPairs {
    /** It is its own lock. */
    private final Set<RcQueuePair> open = new HashSet<>();

    /** Keeps {@code pair} until it closes. If the manager has closed already, connecting fails and closes the pair. */
    void add(RcQueuePair pair) {
        CloseHook _ = CloseHook.before(List.of(pair), () -> () -> {
            synchronized (open) {
                open.remove(pair);
            }
        });
        synchronized (open) {
            // If it has begun to close, the hook may have run already.
            if (pair.isOpen()) {
                open.add(pair);
            }
        }
    }

    void close() {
        List<RcQueuePair> pairs;
        synchronized (open) {
            pairs = List.copyOf(open);
        }
        Failures failures = new Failures();
        pairs.forEach(pair -> failures.run(pair::close));
        failures.throwIfAny();
    }
}
