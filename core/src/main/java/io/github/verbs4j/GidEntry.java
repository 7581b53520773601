package io.github.verbs4j;

import io.github.verbs4j.address.Gid;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.internal.gid.LocalGid;
import java.util.Optional;

/** An entry of a port's GID table: {@code struct ibv_gid_entry}. */
public final class GidEntry {
    private final LocalGid entry;
    private final Port port;

    GidEntry(Port port, LocalGid entry) {
        this.port = port;
        this.entry = entry;
    }

    /** Its place in the table, which may differ from host to host. */
    public int index() {
        return entry.index();
    }

    /** The address. */
    public Gid gid() {
        return entry.gid();
    }

    /** What a queue pair or address handle speaks if this is its source. */
    public Transport transport() {
        return entry.transport();
    }

    /** Reads the name of the network interface that it comes from, if it has one. */
    public Optional<String> networkInterface() {
        return port.interfaceName(index());
    }

    @Override
    public String toString() {
        return entry.toString();
    }
}
