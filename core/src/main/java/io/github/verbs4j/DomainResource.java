package io.github.verbs4j;

import io.github.verbs4j.internal.ownership.Lifetime;

/** A resource that is made from a {@link ProtectionDomain}, and works only with others of the same domain. */
public abstract class DomainResource extends Resource {
    final ProtectionDomain domain;

    DomainResource(Lifetime lifetime, ProtectionDomain domain, long handle) {
        super(lifetime, handle);
        this.domain = domain;
    }

    /** The domain that this was made from. */
    public final ProtectionDomain domain() {
        return domain;
    }

    @Override
    public final Context context() {
        return domain.context();
    }

    final void requireDomain(ProtectionDomain expected) {
        if (!domain.equals(expected)) {
            throw new IllegalArgumentException(this + " belongs to another protection domain");
        }
    }
}
