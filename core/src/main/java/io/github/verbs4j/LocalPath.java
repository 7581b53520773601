package io.github.verbs4j;

import io.github.verbs4j.address.AddressVector;
import io.github.verbs4j.address.Gid;
import io.github.verbs4j.address.RouteHeader;
import io.github.verbs4j.address.Transport;
import java.lang.foreign.MemorySegment;

/** The end of a path that is on this host: a port, and the GID that packets come from. */
record LocalPath(Port port, GidEntry source) {
    /** The way to a peer. InfiniBand needs a global route only between subnets. */
    AddressVector to(int lid, Gid gid, Transport transport) {
        boolean sameSubnet =
                gid.equals(Gid.ZERO) || gid.subnetPrefix() == source.gid().subnetPrefix();
        if (!port.requiresGlobalRoute() && lid != 0 && sameSubnet) {
            return AddressVector.local(port.number(), lid);
        }
        if (transport != Transport.UNKNOWN && transport != source.transport()) {
            throw new IllegalArgumentException("The peer speaks " + transport + ", but this end " + source.transport()
                    + ". Ask for the same transport at both ends; " + port + " offers " + port.transports() + ".");
        }
        AddressVector path =
                AddressVector.global(port.number(), source.index(), gid).withLid(lid);
        if (source.transport() == Transport.ROCE_V2
                && gid.isIpv4() != source.gid().isIpv4()) {
            throw new IllegalArgumentException(
                    "The peer's address " + gid.toInetAddress().getHostAddress() + " and the local GID " + source
                            + " are of different IP versions. Choose one of: " + port.gids() + ".");
        }
        return path;
    }

    /** The same port, with a source that can reach {@code peer} by {@code transport}: this one if it can. */
    LocalPath suiting(Gid peer, Transport transport) {
        GidEntry best = transport == source.transport() ? source : port.gid(transport);
        for (GidEntry entry : port.gids()) {
            if (entry.transport() == transport && likeness(entry, peer) > likeness(best, peer)) {
                best = entry;
            }
        }
        return new LocalPath(port, best);
    }

    /** The way back to the sender of a datagram: from the GID that it was sent to, if that is one of this port's. */
    AddressVector replyTo(MemorySegment routeHeader) {
        Gid peer = RouteHeader.source(routeHeader, 0);
        Gid own = RouteHeader.destination(routeHeader, 0);
        Transport transport = port.linkLayer() != LinkLayer.ETHERNET
                ? source.transport()
                : RouteHeader.isRoceV2(routeHeader, 0) ? Transport.ROCE_V2 : Transport.ROCE_V1;
        GidEntry from = port.gids().stream()
                .filter(entry -> entry.transport() == transport && entry.gid().equals(own))
                .findFirst()
                .orElseGet(() -> suiting(peer, transport).source);
        return AddressVector.global(port.number(), from.index(), peer);
    }

    private static int likeness(GidEntry entry, Gid peer) {
        return (entry.gid().isIpv4() == peer.isIpv4() ? 2 : 0)
                + (entry.gid().isLinkLocal() == peer.isLinkLocal() ? 1 : 0);
    }

    /** What a path speaks. Checks that its port and source GID exist. */
    static Transport transportOf(Context context, AddressVector path) {
        Port port = context.knownPort(path.port(), null);
        if (path.isGlobal()) {
            return port.gid(path.sourceGidIndex()).transport();
        }
        if (port.requiresGlobalRoute()) {
            throw new IllegalArgumentException(
                    port + " needs a global route, with the destination's GID, not just " + path);
        }
        return Transport.INFINIBAND;
    }
}
