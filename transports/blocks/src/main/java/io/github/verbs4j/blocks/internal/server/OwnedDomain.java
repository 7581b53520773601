package io.github.verbs4j.blocks.internal.server;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.CloseHook;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.ResourceGroup;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A new protection domain that closes with a resource group. A group cannot adopt a domain. */
public final class OwnedDomain implements AutoCloseable {
    private final CloseHook hook;
    private @Nullable ProtectionDomain domain;

    public OwnedDomain(ResourceGroup owner) {
        Runnable closeDomain = () -> requireNonNull(domain).close();
        hook = CloseHook.before(List.of(owner), () -> {
            domain = owner.context().createProtectionDomain();
            return closeDomain;
        });
    }

    public ProtectionDomain domain() {
        return requireNonNull(domain);
    }

    @Override
    public void close() {
        hook.close();
    }
}
