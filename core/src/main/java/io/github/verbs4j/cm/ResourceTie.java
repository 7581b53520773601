package io.github.verbs4j.cm;

import io.github.verbs4j.CloseHook;
import io.github.verbs4j.Resource;
import io.github.verbs4j.internal.ownership.Lifetime;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Closes an identifier before a resource, and lets go of the resource if the identifier closes first.
 *
 * <p>Two threads may start closing at the two ends, each holding its own end's lock. If each then closed the other end,
 * they would deadlock. So the first end to get here closes the other, and the second does nothing.
 */
final class ResourceTie {
    private enum End {
        RESOURCE,
        IDENTIFIER
    }

    private final Lifetime identifier;
    private final AtomicReference<@Nullable End> first = new AtomicReference<>();
    private volatile @Nullable CloseHook hook;

    private ResourceTie(Lifetime identifier) {
        this.identifier = identifier;
    }

    static void create(Lifetime identifier, Resource resource) {
        ResourceTie tie = new ResourceTie(identifier);
        identifier.run(() -> {
            // This step comes last, since the resource may be destroyed as soon as it has run.
            identifier.onCloseLast(tie::identifierClosed);
            tie.hook = CloseHook.before(List.of(resource), () -> tie::resourceClosing);
        });
    }

    private void resourceClosing() {
        if (isFirst(End.RESOURCE)) {
            identifier.close();
        }
    }

    private void identifierClosed() {
        CloseHook held = hook;
        if (held != null && isFirst(End.IDENTIFIER)) {
            held.close();
        }
    }

    /** It gives the same answer when a step is repeated after an {@link Error}. */
    private boolean isFirst(End end) {
        return first.compareAndSet(null, end) || first.get() == end;
    }
}
