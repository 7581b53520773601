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
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** An entry of a port's GID table: {@code struct ibv_gid_entry}. */
public final class GidEntry {
    private final int index;
    private final Gid gid;
    private final Transport transport;
    private final int interfaceIndex;
    private final Device device;
    private final int port;

    private GidEntry(Device device, MemorySegment entry, LinkLayer linkLayer) {
        this.device = device;
        port = ibv_gid_entry.port_num(entry);
        index = ibv_gid_entry.gid_index(entry);
        gid = Gid.of(ibv_gid_entry.gid(entry).toArray(JAVA_BYTE));
        transport = device.transport(ibv_gid_entry.gid_type(entry), linkLayer);
        interfaceIndex = ibv_gid_entry.ndev_ifindex(entry);
    }

    static List<GidEntry> query(Context context, int port, LinkLayer linkLayer, int tableLength) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment table = ibv_gid_entry.allocateArray(
                    Math.max(1L, tableLength) * context.attributes().portCount(), arena);
            long count = Errors.check(Ibv.queryGidTable(context.handle, table), "ibv_query_gid_table", context);
            List<GidEntry> entries = new ArrayList<>();
            for (long i = 0; i < count; i++) {
                MemorySegment entry = ibv_gid_entry.asSlice(table, i);
                if (ibv_gid_entry.port_num(entry) == port) {
                    entries.add(new GidEntry(context.device(), entry, linkLayer));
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
        return Sysfs.read(Port.sysfs(device, port).resolve("gid_attrs", "ndevs", Integer.toString(index)));
    }

    /** The number that its interface has in its own network namespace, or 0 if it has none. */
    int interfaceIndex() {
        return interfaceIndex;
    }

    @Override
    public String toString() {
        return index + " (" + gid.toInetAddress().getHostAddress() + ", " + transport + ")";
    }
}
