package io.github.verbs4j;

import io.github.verbs4j.address.AddressVector;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.generated.ibv_ah_attr;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.Lifetime;
import io.github.verbs4j.internal.structs.AddressVectors;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;

/**
 * The way to a port that datagrams are sent to: {@code struct ibv_ah}. It may be closed as soon as the last send
 * through it is posted, since the C object outlives its requests.
 */
public final class AddressHandle extends DomainResource {
    final Loan loan = new Loan(this, this::free);

    private final AddressVector path;
    private final Transport transport;

    private AddressHandle(ProtectionDomain domain, long handle, AddressVector path, Transport transport) {
        super(domain, handle, Lifetime.Rank.LENT);
        this.path = path;
        this.transport = transport;
    }

    static AddressHandle open(ProtectionDomain domain, AddressVector path) {
        Transport transport = LocalPath.transportOf(domain.context(), path);
        return create(List.of(domain), () -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment attributes = ibv_ah_attr.allocate(arena);
                AddressVectors.write(path, attributes);
                long handle = Ibv.createAh(domain.handle, attributes);
                if (handle < 0) {
                    throw Errors.failure(handle, "ibv_create_ah", domain.context(), AddressVectors.cause(handle, path));
                }
                return new AddressHandle(domain, handle, path, transport);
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
    void destroy() {
        loan.recall();
        loan.release();
    }

    private void free() {
        Errors.checkDestroyed(Ibv.destroyAh(handle), "ibv_destroy_ah", context());
    }

    @Override
    public String toString() {
        return "the address handle for " + path + " of " + context();
    }
}
