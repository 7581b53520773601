package io.github.verbs4j;

import io.github.verbs4j.address.AddressVector;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.generated.ibv_ah_attr;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.memory.Loan;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.structs.AddressVectors;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;

/**
 * The way to a port that datagrams are sent to: {@code struct ibv_ah}. It may be closed as soon as the last send
 * through it is posted, since the C object outlives its requests.
 */
public final class AddressHandle extends DomainResource {
    final Loan loan;

    private final AddressVector path;
    private final Transport transport;

    private AddressHandle(
            Lifetime lifetime,
            ProtectionDomain domain,
            long handle,
            Lifetime deferred,
            AddressVector path,
            Transport transport) {
        super(lifetime, domain, handle);
        this.path = path;
        this.transport = transport;
        loan = new Loan(this, domain, deferred);
        lifetime.onClose(loan::recall);
    }

    static AddressHandle open(ProtectionDomain domain, AddressVector path) {
        Transport transport = domain.context().transportOf(path);
        return create(Lifetime.Rank.LENT, List.of(domain), lifetime -> {
            Lifetime deferred = lifetime.deferred(domain.lifetime);
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment attributes = ibv_ah_attr.allocate(arena);
                AddressVectors.write(path, attributes);
                long handle =
                        deferred.own(() -> Ibv.createAh(domain.handle, attributes), "ibv_destroy_ah", Ibv::destroyAh);
                if (handle < 0) {
                    throw Errors.failure(handle, "ibv_create_ah", domain.context(), AddressVectors.cause(handle, path));
                }
                return new AddressHandle(lifetime, domain, handle, deferred, path, transport);
            }
        });
    }

    /** Where it leads. */
    public AddressVector path() {
        return path;
    }

    /** What datagrams through it speak. */
    public Transport transport() {
        return transport;
    }

    /** A queue pair on the port that it leads to. The destination borrows this handle, and needs no closing. */
    public Destination destination(int queuePairNumber, int queueKey) {
        return new Destination(this, queuePairNumber, queueKey, false);
    }

    @Override
    public String toString() {
        return "the address handle for " + path + " of " + context();
    }
}
