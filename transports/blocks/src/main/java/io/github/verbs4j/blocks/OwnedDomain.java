package io.github.verbs4j.blocks;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.internal.support.Dependant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A new protection domain that closes with a group of another domain, which could not adopt it. */
final class OwnedDomain implements AutoCloseable {
    private final Runnable closer;
    private @Nullable ProtectionDomain domain;

    OwnedDomain(ResourceGroup owner) {
        Runnable closeDomain = () -> requireNonNull(domain).close();
        closer = Dependant.create(List.of(owner), () -> {
            domain = owner.context().createProtectionDomain();
            return closeDomain;
        });
    }

    ProtectionDomain domain() {
        return requireNonNull(domain);
    }

    @Override
    public void close() {
        closer.run();
    }
}
