package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_RTS;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_SQ_PSN;

import io.github.verbs4j.address.AddressVector;
import io.github.verbs4j.address.Gid;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.RouteHeader;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.internal.gid.LocalPath;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.queuepair.Attributes;
import io.github.verbs4j.internal.support.Ranges;
import java.net.InetAddress;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Unreliable datagrams of up to one MTU, to and from any number of peers. A receive needs {@link RouteHeader#BYTES}
 * more than its payload, which starts after them. A datagram that finds no receive posted is lost.
 */
public final class UdQueuePair extends QueuePair {

    /** The multicast groups that it is attached to. */
    final Set<Gid> groups = ConcurrentHashMap.newKeySet();

    UdQueuePair(Lifetime lifetime, QueuePairBuilder.Setup setup) {
        super(lifetime, setup);
    }

    /** What peers need to send to this queue pair. */
    public QueuePairAddress localAddress() {
        return address(0);
    }

    /** Makes it ready to send again after a reset or a failure. It is ready when created. */
    public void activate() {
        states.activate(Attributes.of(IBV_QPS_RTS()).with(IBV_QP_SQ_PSN(), 0));
    }

    @Override
    void afterCreation() {
        activate();
    }

    /** Makes an address handle for a peer, with the transport that its address names, or else this queue pair's. */
    public Destination createDestination(QueuePairAddress peer) {
        return createDestination(peer, peer.transport() == Transport.UNKNOWN ? settings.transport() : peer.transport());
    }

    /**
     * Makes an address handle for a peer, with a transport: {@code ibv_create_ah}.
     *
     * @throws UnsupportedVerbException if the port lacks it, naming what is on offer
     */
    public Destination createDestination(QueuePairAddress peer, Transport transport) {
        AddressVector path = pathFor(peer.gid(), transport).to(peer, transport);
        return domain.createDestination(path, peer.number(), peer.queueKey());
    }

    /**
     * Makes an address handle for a RoCE v2 multicast group, whose members have this queue pair's Q_Key. Sending needs
     * no membership.
     */
    public Destination createDestination(InetAddress group) {
        Gid gid = MulticastMembership.gidOf(group);
        AddressVector path = pathFor(gid, Transport.ROCE_V2).toGroup(gid);
        return domain.createDestination(path, Destination.MULTICAST, settings.queueKey());
    }

    /**
     * Makes an address handle for answering a datagram that was received at {@code offset} of {@code buffer}, with this
     * queue pair's Q_Key: {@code ibv_create_ah_from_wc}. Unlike that, it can also answer one that came by multicast.
     *
     * @throws UnsupportedVerbException on EFA, which does not tell the sender
     */
    public Destination createReplyDestination(Completion received, MemoryRegion buffer, long offset) {
        if (received.requireSuccess().operation() != Operation.RECEIVE) {
            throw new IllegalArgumentException("Only a received datagram has a sender, unlike " + received);
        }
        // On a port with no LID, the completion's is no address.
        if (!received.hasRouteHeader() && currentPort().lid() == 0) {
            throw new UnsupportedVerbException(
                    "ibv_create_ah_from_wc",
                    context() + " does not tell who sent a datagram. Have the sender put its localAddress() in it.");
        }
        AddressVector path = received.hasRouteHeader()
                ? localPath().replyTo(buffer.segment().asSlice(offset, RouteHeader.BYTES))
                : AddressVector.local(port(), 0);
        if (currentPort().linkLayer() == LinkLayer.INFINIBAND) {
            path = path.withLid(received.sourceLid())
                    .withServiceLevel(received.serviceLevel())
                    .withSourcePathBits(received.destinationPathBits());
        }
        return domain.createDestination(path, received.sourceQueuePair() & Destination.MULTICAST, settings.queueKey());
    }

    private LocalPath pathFor(Gid peer, Transport transport) {
        return localPath().suiting(peer, transport, settings.sourceChosen());
    }

    /**
     * Receives a RoCE v2 multicast group's datagrams from now on: {@code ibv_attach_mcast}, and an IGMP or MLD report,
     * without which neither the switch nor the host would pass them on. On InfiniBand, join through the connection
     * manager.
     */
    public MulticastMembership joinMulticast(InetAddress group) {
        Gid gid = MulticastMembership.gidOf(group);
        return MulticastMembership.open(this, gid, 0, pathFor(gid, Transport.ROCE_V2));
    }

    /** Only attaches it to a group that has been joined by other means: {@code ibv_attach_mcast}. */
    public MulticastMembership attachMulticast(Gid group, int lid) {
        return MulticastMembership.open(this, group, Ranges.check("A LID", lid, 0, 0xffff), null);
    }

    /** Makes a reusable batch of up to {@code capacity} datagrams, which is at most the send depth. */
    public UdBatch newBatch(int capacity) {
        return new UdBatch(this, capacity);
    }

    /** A signalled {@link #send(long, MemoryRegion, long, int, Destination, SendFlags) send}. */
    public void send(long id, MemoryRegion source, long offset, int length, Destination to) {
        send(id, source, offset, length, to, SendFlags.NONE);
    }

    /** Sends a datagram: {@code ibv_post_send} with {@code IBV_WR_SEND}. Its completion says only that it has left. */
    public void send(long id, MemoryRegion source, long offset, int length, Destination to, SendFlags flags) {
        sends().postDatagram(
                        id, SendBits.header(Opcode.SEND, flags, 0), source.registration, offset, length, to.recipient);
    }

    /** A send that also gives the peer a {@link Completion#immediate}: {@code IBV_WR_SEND_WITH_IMM}. */
    public void sendWithImmediate(
            long id, MemoryRegion source, long offset, int length, Destination to, int immediate, SendFlags flags) {
        sends().postDatagram(
                        id,
                        SendBits.header(Opcode.SEND_IMMEDIATE, flags, Opcode.immediate(immediate)),
                        source.registration,
                        offset,
                        length,
                        to.recipient);
    }
}
