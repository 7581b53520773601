package io.github.verbs4j;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.github.verbs4j.address.Gid;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.generated.ibv_gid_entry;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.Sysfs;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** An entry of a port's GID table: {@code struct ibv_gid_entry}. */
public final class GidEntry {
    private final int index;
    private final Gid gid;
    private final Transport transport;
    private final Path interfaceName;

    private GidEntry(int index, Gid gid, Transport transport, Path interfaceName) {
        this.index = index;
        this.gid = gid;
        this.transport = transport;
        this.interfaceName = interfaceName;
    }

    static List<GidEntry> query(Context context, int port, LinkLayer linkLayer, int tableLength) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment table = ibv_gid_entry.allocateArray(
                    Math.max(1L, tableLength) * context.attributes().portCount(), arena);
            long count = Errors.check(Ibv.queryGidTable(context.handle, table), "ibv_query_gid_table", context);
            Path interfaces = Port.sysfs(context, port).resolve("gid_attrs", "ndevs");
            List<GidEntry> entries = new ArrayList<>();
            for (long i = 0; i < count; i++) {
                MemorySegment entry = ibv_gid_entry.asSlice(table, i);
                if (ibv_gid_entry.port_num(entry) == port) {
                    int index = ibv_gid_entry.gid_index(entry);
                    entries.add(new GidEntry(
                            index,
                            Gid.of(ibv_gid_entry.gid(entry).toArray(JAVA_BYTE)),
                            context.device().transport(ibv_gid_entry.gid_type(entry), linkLayer),
                            interfaces.resolve(Integer.toString(index))));
                }
            }
            return List.copyOf(entries);
        }
    }

    /** Its place in the table, which may differ from host to host. */
    public int index() {
        return index;
    }

    /** The address. */
    public Gid gid() {
        return gid;
    }

    /** What a queue pair or address handle speaks if this is its source. */
    public Transport transport() {
        return transport;
    }

    /** Reads the name of the network interface that it comes from, if it has one. */
    public Optional<String> networkInterface() {
        return Sysfs.read(interfaceName);
    }

    /** How good a default it is. */
    int merit() {
        if (transport == Transport.INFINIBAND) {
            return 0;
        }
        return (transport == Transport.ROCE_V2 ? 4 : 0) + (gid.isLinkLocal() ? 0 : 2) + (gid.isIpv4() ? 1 : 0);
    }

    @Override
    public String toString() {
        return index + " (" + gid.toInetAddress().getHostAddress() + ", " + transport + ")";
    }
}
