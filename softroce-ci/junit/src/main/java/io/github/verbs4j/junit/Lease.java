package io.github.verbs4j.junit;

import io.github.verbs4j.Context;
import io.github.verbs4j.DomainResource;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.Resource;
import io.github.verbs4j.ResourceGroup;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * What one test, or one class, has been lent. JUnit closes it last of all, after any {@code @AutoClose} field. It is a
 * {@code CloseableResource} too, since JUnit can be told not to close what is only {@link AutoCloseable}.
 */
@SuppressWarnings("deprecation")
final class Lease implements AutoCloseable, ExtensionContext.Store.CloseableResource {
    private final Context context;
    private final Consumer<List<String>> onLeaks;
    private final List<ConnectedPair> pairs = new ArrayList<>();
    private @Nullable ProtectionDomain domain;

    Lease(Context context, Consumer<List<String>> onLeaks) {
        this.context = context;
        this.onLeaks = onLeaks;
    }

    Context context() {
        return context;
    }

    synchronized ProtectionDomain domain() {
        if (domain == null) {
            domain = context.createProtectionDomain();
        }
        return domain;
    }

    synchronized ConnectedPair pair(int index) {
        while (pairs.size() <= index) {
            pairs.add(new ConnectedPair(domain()));
        }
        return pairs.get(index);
    }

    @Override
    public synchronized void close() {
        try (context) {
            for (ConnectedPair pair : pairs) {
                pair.near().close();
                pair.far().close();
            }
            List<String> leaks = closeLeaks();
            if (!leaks.isEmpty()) {
                onLeaks.accept(leaks);
            }
        }
    }

    /** Owners go first, so that what closes with them, such as a queue pair's own completion queues, is not named. */
    private List<String> closeLeaks() {
        List<Resource> open = new ArrayList<>(context.liveResources().reversed());
        open.remove(domain);
        open.sort(Comparator.comparing((Resource resource) -> !(resource instanceof ResourceGroup))
                .thenComparing(resource -> !(resource instanceof DomainResource)));
        List<String> leaks = new ArrayList<>();
        for (Resource resource : open) {
            if (resource.isOpen()) {
                leaks.add(resource.toString());
                resource.close();
            }
        }
        return leaks;
    }
}
