package io.github.verbs4j.cm;

import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_ADDR_ERROR;
import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_ADDR_RESOLVED;
import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_ROUTE_ERROR;
import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_ROUTE_RESOLVED;

import io.github.verbs4j.bindings.Rdma;
import io.github.verbs4j.internal.support.Errno;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;

/**
 * The steps that find the device and the path to a peer. The kernel is given a short timeout for each, and is asked
 * again until the attempt's deadline, since a lost answer costs the kernel's whole timeout or a fixed share of it.
 */
record Resolution(Attempt<?> attempt, Identifier id, InetSocketAddress peer) {
    static final String ADDRESS = "rdma_resolve_addr";
    static final String ROUTE = "rdma_resolve_route";

    /** If ARP is answered before the kernel has queued the request, the kernel notices only after this long. */
    private static final int ADDRESS_MILLIS = 250;

    /** On InfiniBand the kernel divides this into ten queries to the subnet manager. */
    private static final int ROUTE_MILLIS = 2000;

    /** A timeout reported sooner than this is really a refusal, and retrying it would only spin. */
    private static final long SHORTEST_TIMEOUT_NANOS = TimeUnit.MILLISECONDS.toNanos(ADDRESS_MILLIS / 2);

    void resolveAddress(Optional<InetSocketAddress> source, Runnable next) {
        ask(ADDRESS, RDMA_CM_EVENT_ADDR_RESOLVED(), RDMA_CM_EVENT_ADDR_ERROR(), next, (handle, arena) -> {
            MemorySegment from =
                    source.map(address -> SocketAddresses.write(address, arena)).orElse(MemorySegment.NULL);
            return Rdma.resolveAddr(handle, from, SocketAddresses.write(peer, arena), ADDRESS_MILLIS);
        });
    }

    void resolveRoute(Runnable next) {
        ask(
                ROUTE,
                RDMA_CM_EVENT_ROUTE_RESOLVED(),
                RDMA_CM_EVENT_ROUTE_ERROR(),
                next,
                (handle, _) -> Rdma.resolveRoute(handle, ROUTE_MILLIS));
    }

    private void ask(String verb, int success, int failure, Runnable next, BiFunction<Long, Arena, Integer> call) {
        long asked = System.nanoTime();
        int result = id.with(call);
        if (result < 0) {
            throw ConnectionException.of(verb, peer, CmEvent.failure(failure, result));
        }
        attempt.expect(id, verb, peer, event -> {
            if (Errno.ETIMEDOUT.is(event.status())
                    && System.nanoTime() - asked > SHORTEST_TIMEOUT_NANOS
                    && attempt.deadline.remainingNanos() > 0) {
                ask(verb, success, failure, next, call);
            } else {
                CmEvent _ = event.requireSuccess(verb, peer, success);
                next.run();
            }
        });
    }
}
