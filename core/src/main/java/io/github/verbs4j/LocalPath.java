package io.github.verbs4j;

import io.github.verbs4j.address.AddressVector;
import io.github.verbs4j.address.Gid;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.RouteHeader;
import io.github.verbs4j.address.Transport;
import java.lang.foreign.MemorySegment;

/** The end of a path that is on this host: a port, and the GID that packets come from. */
record LocalPath(Port port, GidEntry source) {
    /** The way to a queue pair, over {@code transport}. */
    AddressVector to(QueuePairAddress peer, Transport transport) {
        return to(peer.lid(), peer.gid(), transport, peer.requiresGlobalRoute());
    }

    /** The way to a RoCE v2 multicast group. */
    AddressVector toGroup(Gid group) {
        return to(0, group, Transport.ROCE_V2, true);
    }

    /** InfiniBand needs a global route only between subnets, or if either port insists. */
    private AddressVector to(int lid, Gid gid, Transport transport, boolean global) {
        boolean sameSubnet =
                gid.equals(Gid.ZERO) || gid.subnetPrefix() == source.gid().subnetPrefix();
        if (!global && !port.requiresGlobalRoute() && lid != 0 && sameSubnet) {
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

    /** With the same address at the index that it has now. The peer was told of it, so no other will do. */
    LocalPath current() {
        return new LocalPath(
                port,
                port.successorOf(source)
                        .orElseThrow(() -> port.noGid("the port no longer has "
                                + source.gid().toInetAddress().getHostAddress()
                                + ", which is this queue pair's address. Bring it back, or make a new queue pair.")));
    }

    /**
     * The same port, with a source that can reach {@code peer} by {@code transport}: this one if it can. Unless it was
     * {@code chosen} by the caller, it also gives way to one in the peer's subnet.
     */
    LocalPath suiting(Gid peer, Transport transport, boolean chosen) {
        SourceChoice sources = port.sources();
        GidEntry best = sources.bestFor(peer, transport).orElseGet(() -> port.gid(transport));
        return new LocalPath(
                port,
                port.successorOf(source)
                        .filter(own -> own.transport() == transport)
                        .filter(own -> SourceChoice.likeness(own, peer) >= SourceChoice.likeness(best, peer))
                        .filter(own -> chosen || sources.sharesSubnet(own, peer) || !sources.sharesSubnet(best, peer))
                        .orElse(best));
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
                .orElseGet(() -> suiting(peer, transport, false).source);
        return AddressVector.global(port.number(), from.index(), peer);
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
