package io.github.verbs4j.cm;

import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_MULTICAST_JOIN;
import static io.github.verbs4j.bindings.generated.Constants.RDMA_PS_UDP;

import io.github.verbs4j.Destination;
import io.github.verbs4j.MulticastMembership;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.address.AddressVector;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.bindings.Rdma;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.internal.support.Ranges;
import io.github.verbs4j.internal.support.Undo;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Optional;

/** A UD queue pair's membership of a group. See {@link ConnectionManager#join}. It closes with the queue pair. */
public final class CmMembership implements AutoCloseable {
    private static final String JOIN = "rdma_join_multicast";

    private final InetAddress group;
    private final MulticastMembership membership;
    private final Destination destination;

    private CmMembership(InetAddress group, MulticastMembership membership, Destination destination) {
        this.group = group;
        this.membership = membership;
        this.destination = destination;
    }

    static CmMembership join(ConnectionManager manager, InetAddress group, UdQueuePair pair, CmOptions options)
            throws InterruptedException {
        Ranges.checkMulticast(group);
        Publication.requireQueueKey(pair);
        Deadline deadline = options.deadline();
        InetSocketAddress address = new InetSocketAddress(group, 0);
        try (Undo undo = new Undo()) {
            Identifier id = manager.channel.newIdentifier(RDMA_PS_UDP());
            undo.add(id.lifetime::close);
            id.setOptions(options);
            Optional<InetAddress> source = options.source().or(() -> ownAddress(pair, group));
            Route.resolveAddress(id, source.map(own -> new InetSocketAddress(own, 0)), address, deadline);
            if (!manager.domains.isOn(pair.context(), id.device())) {
                throw new IllegalArgumentException(group.getHostAddress() + " is not routed through the device of "
                        + pair + ". Give a source address in the options.");
            }
            id.call(JOIN, (handle, arena) -> Rdma.joinMulticast(handle, SocketAddresses.write(address, arena)));
            Destination destination = id.expect(JOIN, group, deadline, RDMA_CM_EVENT_MULTICAST_JOIN())
                    .destination(pair);
            undo.add(destination::close);
            AddressVector path = destination.handle().path();
            MulticastMembership membership = pair.attachMulticast(path.gid(), path.lid());
            undo.add(membership::close);
            id.dependOn(membership);
            CmMembership joined = new CmMembership(group, membership, destination);
            id.heldBy(joined);
            return undo.keep(joined);
        }
    }

    /** On RoCE a GID is an address of the right interface. */
    private static Optional<InetAddress> ownAddress(UdQueuePair pair, InetAddress group) {
        return pair.context().port(pair.port()).gids().stream()
                .filter(entry -> entry.transport() == Transport.ROCE_V2
                        && !entry.gid().isLinkLocal()
                        && entry.gid().isIpv4() == group instanceof Inet4Address)
                .map(entry -> entry.gid().toInetAddress())
                .findFirst();
    }

    /** The multicast address. */
    public InetAddress group() {
        return group;
    }

    /** Where to send to reach every member. */
    public Destination destination() {
        return destination;
    }

    /** Leaves the group. */
    @Override
    public void close() {
        try (Destination _ = destination) {
            membership.close();
        }
    }

    @Override
    public String toString() {
        return membership.toString();
    }
}
