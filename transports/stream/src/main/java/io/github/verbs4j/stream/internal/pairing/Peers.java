package io.github.verbs4j.stream.internal.pairing;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a client has learnt of the listeners that it has tried. Any thread may use it. */
final class Peers {
    private static final int MOST = 1 << 16;

    private static final List<Subnet> PRIVATE = Stream.of(
                    "127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "::1", "fc00::/7")
            .map(Subnet::parse)
            .toList();

    /** The oldest is first. */
    private static final SequencedMap<InetSocketAddress, Lesson> LESSONS = new LinkedHashMap<>();

    private sealed interface Lesson {}

    private record Answers(Inquiry.Medium by) implements Lesson {}

    private record UseTcp(Fallback reason, long untilNanos) implements Lesson {}

    private Peers() {}

    /** Whether the address is private, or on one of this host's own networks. Cloud metadata, on link-local, is not. */
    static boolean isNeighbour(InetAddress peer) throws SocketException {
        return PRIVATE.stream().anyMatch(subnet -> subnet.contains(peer))
                || (!peer.isLinkLocalAddress()
                        && NetworkInterface.networkInterfaces()
                                .flatMap(link -> link.getInterfaceAddresses().stream())
                                .anyMatch(own ->
                                        new Subnet(own.getAddress(), own.getNetworkPrefixLength()).contains(peer)));
    }

    /** Why not to try this peer now, if there is a reason. */
    static synchronized @Nullable Fallback reasonForTcp(InetSocketAddress peer) {
        return LESSONS.get(peer) instanceof UseTcp(Fallback reason, long until) && System.nanoTime() - until < 0
                ? reason
                : null;
    }

    /** How the peer's yes came, if the last connection to it went by RDMA. */
    static synchronized Inquiry.@Nullable Medium mediumOf(InetSocketAddress peer) {
        return LESSONS.get(peer) instanceof Answers(Inquiry.Medium by) ? by : null;
    }

    static void paired(InetSocketAddress peer, Inquiry.Medium by) {
        learn(peer, new Answers(by));
    }

    static void avoid(InetSocketAddress peer, Fallback reason, Duration time) {
        learn(peer, new UseTcp(reason, System.nanoTime() + time.toNanos()));
    }

    private static synchronized void learn(InetSocketAddress peer, Lesson lesson) {
        LESSONS.putLast(peer, lesson);
        if (LESSONS.size() > MOST) {
            LESSONS.pollFirstEntry();
        }
    }

    /** This process has begun to listen on the port, so what held for an earlier listener there may no longer. */
    static synchronized void forgetPort(int port) {
        LESSONS.keySet().removeIf(peer -> peer.getPort() == port);
    }

    static synchronized void forget(InetSocketAddress peer) {
        LESSONS.remove(peer);
    }
}
