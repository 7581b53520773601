package io.github.verbs4j.internal.gid;

import io.github.verbs4j.address.AddressVector;
import io.github.verbs4j.address.Gid;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.RouteHeader;
import io.github.verbs4j.address.Transport;
import java.lang.foreign.MemorySegment;
import java.util.Optional;

/** The end of a path that is on this host: a port, and the GID that packets come from. */
public record LocalPath(GidTable table, LocalGid source) {
    /** The path to a queue pair, over {@code transport}. */
    public AddressVector to(QueuePairAddress peer, Transport transport) {
        return to(peer.lid(), peer.gid(), transport, peer.requiresGlobalRoute());
    }

    /** The path to a RoCE v2 multicast group. */
    public AddressVector toGroup(Gid group) {
        return to(0, group, Transport.ROCE_V2, true);
    }

    /** InfiniBand needs a global route only between subnets, or if either port insists. */
    private AddressVector to(int lid, Gid gid, Transport transport, boolean global) {
        boolean sameSubnet =
                gid.equals(Gid.ZERO) || gid.subnetPrefix() == source.gid().subnetPrefix();
        if (!global && !table.port.requiresGlobalRoute() && lid != 0 && sameSubnet) {
            return AddressVector.local(table.port.number(), lid);
        }
        if (transport != Transport.UNKNOWN && transport != source.transport()) {
            throw new IllegalArgumentException("The peer speaks " + transport + ", but this end " + source.transport()
                    + ". Ask for the same transport at both ends; " + table + " offers " + table.transports() + ".");
        }
        AddressVector path =
                AddressVector.global(table.port.number(), source.index(), gid).withLid(lid);
        if (source.transport() == Transport.ROCE_V2
                && gid.isIpv4() != source.gid().isIpv4()) {
            throw new IllegalArgumentException(
                    "The peer's address " + gid.toInetAddress().getHostAddress() + " and the local GID " + source
                            + " are of different IP versions. Choose one of: " + table.entries() + ".");
        }
        return path;
    }

    /** Follows the source to the index that it has now. No other address will do, since the peer was given this one. */
    public LocalPath current() {
        return new LocalPath(
                table,
                table.findAgain(source)
                        .orElseThrow(() -> table.noGid("the port no longer has "
                                + source.gid().toInetAddress().getHostAddress()
                                + ", which is this queue pair's address. Bring it back, or make a new queue pair.")));
    }

    /**
     * The same port, with a source that can reach {@code peer} by {@code transport}. The present source is kept if it
     * can, unless another is in the peer's subnet and the present one was not {@code chosen} by the caller.
     */
    public LocalPath suiting(Gid peer, Transport transport, boolean chosen) {
        GidRanking sources = table.ranking();
        LocalGid best = sources.bestFor(peer, transport).orElseGet(() -> table.choose(-1, transport));
        return new LocalPath(
                table,
                table.findAgain(source)
                        .filter(own -> own.transport() == transport)
                        .filter(own -> GidRanking.suitability(own, peer) >= GidRanking.suitability(best, peer))
                        .filter(own -> chosen || sources.sharesSubnet(own, peer) || !sources.sharesSubnet(best, peer))
                        .orElse(best));
    }

    /** The path back to the sender of a datagram: from the GID that it was sent to, if that is one of this port's. */
    public AddressVector replyTo(MemorySegment routeHeader) {
        Gid peer = RouteHeader.source(routeHeader, 0);
        Gid own = RouteHeader.destination(routeHeader, 0);
        Transport transport = !table.port.isEthernet()
                ? source.transport()
                : RouteHeader.isRoceV2(routeHeader, 0) ? Transport.ROCE_V2 : Transport.ROCE_V1;
        LocalGid from = table.entries().stream()
                .filter(entry -> entry.transport() == transport && entry.gid().equals(own))
                .findFirst()
                .orElseGet(() -> suiting(peer, transport, false).source);
        return AddressVector.global(table.port.number(), from.index(), peer);
    }

    /** Reads the name of the source's network interface, if it has one. */
    public Optional<String> interfaceName() {
        return table.port.interfaceName(source.index());
    }
}
