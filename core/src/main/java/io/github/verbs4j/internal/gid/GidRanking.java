package io.github.verbs4j.internal.gid;

import static java.util.Comparator.comparing;

import io.github.verbs4j.address.Gid;
import io.github.verbs4j.address.Transport;
import java.math.BigInteger;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InterfaceAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Ranks a port's GIDs as sources. A RoCE port's table holds the addresses of every network namespace that has an
 * interface on the port, and the kernel lets a process send from any of them. So each entry is compared with the
 * interfaces of this process's namespace, and those that match come first.
 */
public final class GidRanking {
    private static final int GID_BITS = Gid.BYTES * Byte.SIZE;
    private static final int IPV4_BITS = Integer.SIZE;

    /**
     * The evidence that an entry belongs to this namespace, weakest first. A matching interface is no proof, since
     * another namespace can have one of the same name and number.
     */
    private enum Evidence {
        NO_SUCH_INTERFACE,
        SAME_INTERFACE,
        SAME_ADDRESS
    }

    /** An entry, with the number of leading bits that it shares with the rest of its subnet. */
    private record Candidate(LocalGid entry, Evidence evidence, int prefixLength) implements Comparable<Candidate> {
        /** The better default comes first. */
        @Override
        public int compareTo(Candidate other) {
            return evidence != other.evidence ? other.evidence.compareTo(evidence) : merit(other.entry) - merit(entry);
        }

        boolean isOwn() {
            return evidence != Evidence.NO_SUCH_INTERFACE;
        }

        boolean sharesSubnetWith(Gid peer) {
            BigInteger difference = new BigInteger(1, entry.gid().toBytes()).xor(new BigInteger(1, peer.toBytes()));
            return difference.bitLength() <= GID_BITS - prefixLength;
        }
    }

    /** Best first, and among equals in the table's order. */
    private final List<Candidate> candidates = new ArrayList<>();

    GidRanking(GidTable table) {
        List<LocalGid> entries = table.entries();
        boolean onInterfaces = !entries.isEmpty() && entries.getFirst().transport() != Transport.INFINIBAND;
        List<NetworkInterface> interfaces = onInterfaces ? ownInterfaces() : List.of();
        for (LocalGid entry : entries) {
            candidates.add(judge(entry, table.port, interfaces));
        }
        Collections.sort(candidates);
    }

    /** Whether any entry is this namespace's. */
    public boolean hasOwn() {
        return !candidates.isEmpty() && candidates.getFirst().isOwn();
    }

    /** The IP addresses of the RoCE entries that are this namespace's. */
    public List<InetAddress> ownAddresses() {
        return candidates.stream()
                .filter(Candidate::isOwn)
                .map(Candidate::entry)
                .filter(entry -> entry.transport() == Transport.ROCE_V1 || entry.transport() == Transport.ROCE_V2)
                .map(entry -> entry.gid().toInetAddress())
                .distinct()
                .toList();
    }

    public static List<InetAddress> addressesOf(String interfaceName) {
        return ownInterfaces().stream()
                .filter(link -> link.getName().equals(interfaceName))
                .flatMap(NetworkInterface::inetAddresses)
                .sorted(Comparator.comparing(address -> !(address instanceof Inet4Address)))
                .toList();
    }

    /** The best entry, of {@code transport} if one is given. */
    public Optional<LocalGid> best(@Nullable Transport transport) {
        for (Candidate candidate : candidates) {
            if (transport == null || candidate.entry.transport() == transport) {
                return Optional.of(candidate.entry);
            }
        }
        return Optional.empty();
    }

    /** The best entry for reaching {@code peer}, of {@code transport} if one is given. */
    public Optional<LocalGid> bestFor(Gid peer, @Nullable Transport transport) {
        return offering(transport)
                .max(comparing(Candidate::isOwn)
                        .thenComparingInt(candidate -> suitability(candidate.entry, peer))
                        .thenComparing(candidate -> candidate.sharesSubnetWith(peer))
                        .thenComparingInt(candidate -> -candidates.indexOf(candidate)))
                .map(Candidate::entry);
    }

    boolean sharesSubnet(LocalGid entry, Gid peer) {
        return candidates.stream()
                .anyMatch(candidate -> candidate.entry.index() == entry.index() && candidate.sharesSubnetWith(peer));
    }

    /** The entry with the same address as {@code old}. An address that is removed and added may get another index. */
    Optional<LocalGid> findAgain(LocalGid old) {
        return offering(old.transport())
                .filter(candidate -> candidate.entry.gid().equals(old.gid()))
                .filter(candidate -> candidate.isOwn() || candidate.entry.interfaceIndex() == old.interfaceIndex())
                .max(comparing((Candidate candidate) -> candidate.entry.interfaceIndex() == old.interfaceIndex())
                        .thenComparing(candidate -> candidate.entry.index() == old.index()))
                .map(Candidate::entry);
    }

    /** How well an entry suits a peer: first by IP version, and then by whether routers forward it. */
    static int suitability(LocalGid entry, Gid peer) {
        if (entry.transport() == Transport.INFINIBAND) {
            return 0;
        }
        return (entry.gid().isIpv4() == peer.isIpv4() ? 2 : 0)
                + (entry.gid().isLinkLocal() == peer.isLinkLocal() ? 1 : 0);
    }

    private static int merit(LocalGid entry) {
        if (entry.transport() == Transport.INFINIBAND) {
            return 0;
        }
        return (entry.transport() == Transport.ROCE_V2 ? 4 : 0)
                + (entry.gid().isLinkLocal() ? 0 : 2)
                + (entry.gid().isIpv4() ? 1 : 0);
    }

    private Stream<Candidate> offering(@Nullable Transport transport) {
        return candidates.stream().filter(candidate -> transport == null || candidate.entry.transport() == transport);
    }

    private static Candidate judge(LocalGid entry, GidTable.Owner port, List<NetworkInterface> interfaces) {
        Evidence evidence = entry.interfaceIndex() == 0 ? Evidence.SAME_INTERFACE : Evidence.NO_SUCH_INTERFACE;
        for (NetworkInterface link : interfaces) {
            if (link.getIndex() != entry.interfaceIndex()) {
                continue;
            }
            for (InterfaceAddress address : link.getInterfaceAddresses()) {
                if (Arrays.equals(
                        Gid.of(address.getAddress()).toBytes(), entry.gid().toBytes())) {
                    int mappedBits = entry.gid().isIpv4() ? GID_BITS - IPV4_BITS : 0;
                    return new Candidate(entry, Evidence.SAME_ADDRESS, mappedBits + address.getNetworkPrefixLength());
                }
            }
            if (port.interfaceName(entry.index()).orElse(link.getName()).equals(link.getName())) {
                evidence = Evidence.SAME_INTERFACE;
            }
        }
        return new Candidate(entry, evidence, GID_BITS);
    }

    private static List<NetworkInterface> ownInterfaces() {
        try {
            return Collections.list(NetworkInterface.getNetworkInterfaces());
        } catch (SocketException noneHasAnAddress) {
            return List.of();
        }
    }
}
