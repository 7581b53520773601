package io.github.verbs4j.blocks;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/**
 * The layout of the page that a server keeps for each connection, and that the client writes: a heartbeat, and a flag
 * for each export that it is putting to.
 *
 * <p>A write cannot be taken back as a read can, so checking the {@link Stamp} afterwards is not enough. The client
 * raises the export's flag and then reads its stamp. A server that closes the export erases the stamp and then reads
 * the flag. So either the client sees that it must not write, or the server sees that it may, and ends its connection.
 */
final class Board {
    /** How stamps and heartbeats lie in memory, whatever the processor. */
    static final ValueLayout.OfLong WORD = JAVA_LONG.withOrder(ByteOrder.LITTLE_ENDIAN);

    static final int BYTES = 4096;
    static final int HEARTBEAT = 0;
    private static final int FIRST_FLAG = Long.BYTES;

    private Board() {}

    /** The offset of an export's flag, a byte. Exports may share one, which at worst costs a connection. */
    static int flagOf(Stamp stamp) {
        return FIRST_FLAG + Math.floorMod(stamp.value(), BYTES - FIRST_FLAG);
    }
}
