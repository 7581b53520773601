package io.github.verbs4j.blocks.internal.protocol;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/**
 * The layout of the page that a server keeps for each connection, and that the client writes: a heartbeat, and an entry
 * for each put that is under way.
 *
 * <p>A write cannot be taken back as a read can, so checking the {@link Stamp} afterwards is not enough. The client
 * writes the export's stamp to an entry, and then reads the stamp itself. A server that closes the export erases the
 * stamp and then reads the entries. So either the client sees that it must not write, or the server sees that it may,
 * and ends its connection.
 *
 * <p>A fabric may place writes out of order, and only a read shows that the writes before it have landed. So an entry
 * is cleared only when a read behind the put's data has been answered, and used again only when one behind the clearing
 * has.
 */
public final class SessionPage {
    /** How stamps and heartbeats lie in memory, whatever the processor. */
    public static final ValueLayout.OfLong WORD = JAVA_LONG.withOrder(ByteOrder.LITTLE_ENDIAN);

    public static final int BYTES = 4096;
    public static final int HEARTBEAT = 0;
    public static final int ENTRIES = BYTES / Long.BYTES - 1;

    private SessionPage() {}

    public static int offsetOf(int entry) {
        return (1 + entry) * Long.BYTES;
    }

    public static boolean lists(MemorySegment page, Stamp stamp) {
        for (int entry = 0; entry < ENTRIES; entry++) {
            if (page.get(WORD, offsetOf(entry)) == stamp.value()) {
                return true;
            }
        }
        return false;
    }
}
