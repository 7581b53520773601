package io.github.verbs4j.cm;

import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_MULTICAST_JOIN;
import static io.github.verbs4j.bindings.generated.Constants.RDMA_PS_UDP;

import io.github.verbs4j.Destination;
import io.github.verbs4j.MulticastMembership;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.address.AddressVector;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.bindings.Rdma;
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
        InetSocketAddress address = new InetSocketAddress(group, 0);
        Optional<InetSocketAddress> source =
                options.source().or(() -> ownAddress(pair, group)).map(own -> new InetSocketAddress(own, 0));
        return new Attempt<CmMembership>(options.deadline()).run(attempt -> {
            Identifier id =
                    attempt.undo.acquire(() -> manager.channel.newIdentifier(RDMA_PS_UDP()), Identifier::abandon);
            id.setOptions(options);
            new Resolution(attempt, id, address).resolveAddress(source, () -> {
                if (!manager.domains.isOn(pair.context(), id.device())) {
                    throw new IllegalArgumentException(group.getHostAddress() + " is not routed through the device of "
                            + pair + ". Give a source address in the options.");
                }
                id.call(JOIN, (handle, arena) -> Rdma.joinMulticast(handle, SocketAddresses.write(address, arena)));
                attempt.expectSuccess(
                        id,
                        JOIN,
                        group,
                        RDMA_CM_EVENT_MULTICAST_JOIN(),
                        joined -> attempt.succeed(attach(id, group, pair, joined, attempt.undo)));
            });
        });
    }

    private static CmMembership attach(Identifier id, InetAddress group, UdQueuePair pair, CmEvent joined, Undo undo) {
        Destination destination = undo.acquire(() -> joined.destination(pair), Destination::close);
        AddressVector path = destination.handle().path();
        MulticastMembership membership =
                undo.acquire(() -> pair.attachMulticast(path.gid(), path.lid()), MulticastMembership::close);
        id.dependOn(membership);
        CmMembership attached = new CmMembership(group, membership, destination);
        id.heldBy(attached);
        return attached;
    }

    /** On RoCE, the queue pair's GID is an IP address of the interface that it sends through. */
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
