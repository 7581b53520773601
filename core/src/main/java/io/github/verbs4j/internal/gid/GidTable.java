package io.github.verbs4j.internal.gid;

import io.github.verbs4j.address.AddressVector;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.support.Errno;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The entries in use of a port's GID table, as they were when it was read. */
public final class GidTable {
    /** The port that a table belongs to. Its {@code toString} names it in messages. */
    public interface Owner {
        int number();

        boolean isEthernet();

        /** Whether every packet needs a GRH, even within a subnet. */
        boolean requiresGlobalRoute();

        /** Reads the name of the network interface that the entry at {@code index} comes from, if it has one. */
        Optional<String> interfaceName(int index);
    }

    final Owner port;

    private final List<LocalGid> entries;
    private volatile @Nullable GidRanking ranking;

    public GidTable(Owner port, List<LocalGid> entries) {
        this.port = port;
        this.entries = List.copyOf(entries);
    }

    public List<LocalGid> entries() {
        return entries;
    }

    public Set<Transport> transports() {
        Set<Transport> transports = EnumSet.noneOf(Transport.class);
        for (LocalGid entry : entries) {
            transports.add(entry.transport());
        }
        return Collections.unmodifiableSet(transports);
    }

    /** Listing the host's interfaces is slow, so it is put off until a GID has to be chosen. */
    public GidRanking ranking() {
        GidRanking known = ranking;
        if (known == null) {
            known = new GidRanking(this);
            ranking = known;
        }
        return known;
    }

    /** The transport of a path that starts at this port. It checks that the port can send along that path. */
    public Transport transportOf(AddressVector path) {
        if (path.isGlobal()) {
            return choose(path.sourceGidIndex(), null).transport();
        }
        if (port.requiresGlobalRoute()) {
            throw new IllegalArgumentException(
                    this + " needs a global route, with the destination's GID, not just " + path);
        }
        return Transport.INFINIBAND;
    }

    /** The entry at {@code index}, or if that is negative the best; of {@code transport}, if one is given. */
    public LocalGid choose(int index, @Nullable Transport transport) {
        if (transport != null && !transports().contains(transport)) {
            throw new UnsupportedVerbException(
                    "ibv_query_gid_table", this + " does not offer " + transport + ". It offers " + transports() + ".");
        }
        if (index < 0) {
            return ranking()
                    .best(transport)
                    .orElseThrow(() -> noGid("the port has no GID. Bring its network interface up, give it an IP "
                            + "address, and see that RoCE is on."));
        }
        for (LocalGid entry : entries) {
            if (entry.index() == index && (transport == null || entry.transport() == transport)) {
                return entry;
            }
        }
        throw new IllegalArgumentException(this + " has no " + (transport == null ? "" : transport + " ")
                + "GID at index " + index + ". Choose one of: " + entries + ".");
    }

    /**
     * Finds in this table an entry of an earlier reading. A RoCE entry keeps its address and may change its index. An
     * InfiniBand entry keeps its index and may change its subnet prefix.
     */
    public Optional<LocalGid> findAgain(LocalGid old) {
        if (entries.contains(old)) {
            return Optional.of(old);
        }
        return old.transport() == Transport.ROCE_V1 || old.transport() == Transport.ROCE_V2
                ? ranking().findAgain(old)
                : entries.stream().filter(entry -> entry.index() == old.index()).findFirst();
    }

    VerbsException noGid(String cause) {
        return Errors.failure(-Errno.EADDRNOTAVAIL.value(), "ibv_query_gid_table", this, cause);
    }

    @Override
    public String toString() {
        return port.toString();
    }
}
