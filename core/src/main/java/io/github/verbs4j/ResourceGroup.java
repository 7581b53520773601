package io.github.verbs4j;

import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.support.Undo;

/**
 * Resources that close as one, newest first. It lets something built out of several resources be owned as they are: it
 * closes with its domain, and can tell when it has.
 */
public final class ResourceGroup extends DomainResource {
    ResourceGroup(Lifetime lifetime, ProtectionDomain domain) {
        super(lifetime, domain, 0);
    }

    /**
     * Makes {@code member} close with this group. If the group is closed already, closes the member and throws.
     *
     * @return the member
     */
    public <R extends Resource> R adopt(R member) {
        if (member instanceof Context || member instanceof ProtectionDomain || member instanceof ResourceGroup) {
            throw new IllegalArgumentException("A group cannot adopt " + member + ", which could own the group");
        }
        if (!context().equals(member.context())) {
            throw new IllegalArgumentException(member + " belongs to another context");
        }
        try (Undo undo = new Undo()) {
            undo.add(member::close);
            member.lifetime.dependOn(lifetime);
            return undo.keep(member);
        }
    }

    @Override
    public String toString() {
        return "a resource group on " + context();
    }
}
