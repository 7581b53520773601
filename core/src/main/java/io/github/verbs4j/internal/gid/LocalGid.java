package io.github.verbs4j.internal.gid;

import io.github.verbs4j.address.Gid;
import io.github.verbs4j.address.Transport;

/** An entry of a port's GID table: {@code struct ibv_gid_entry}. Entries of two readings of a table are never equal. */
public final class LocalGid {
    private final int index;
    private final Gid gid;
    private final Transport transport;
    private final int interfaceIndex;

    public LocalGid(int index, Gid gid, Transport transport, int interfaceIndex) {
        this.index = index;
        this.gid = gid;
        this.transport = transport;
        this.interfaceIndex = interfaceIndex;
    }

    public int index() {
        return index;
    }

    public Gid gid() {
        return gid;
    }

    public Transport transport() {
        return transport;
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
