package io.github.verbs4j.blocks.internal.protocol;

import io.github.verbs4j.address.RemoteBuffer;

/**
 * What a ticket says.
 *
 * @param server the identity of the server that made it
 * @param data the range that it stands for, with the export's key
 */
public record TicketFields(long server, Stamp stamp, RemoteBuffer data, boolean writable) {
    public long size() {
        return data.size();
    }

    public TicketFields slice(long offset, long length) {
        return new TicketFields(server, stamp, data.slice(offset, length), writable);
    }

    public void requireWritable() {
        if (!writable) {
            throw new IllegalArgumentException(
                    "Cannot put to " + this + ": its export is read-only. Export it with Access.REMOTE_WRITE.");
        }
    }

    /** Leaves out the keys and the identity, which do not belong in logs. */
    @Override
    public String toString() {
        return "a ticket for " + size() + " bytes at 0x" + Long.toHexString(data.address());
    }
}
